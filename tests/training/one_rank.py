"""One rank of a test under torchrun: it learns, and saves its own weights."""

import sys
from pathlib import Path

import safetensors.torch
import torch

from hearts_training.hardware import choose_hardware
from hearts_training.model import Networks
from hearts_training.ppo import PPO
from hearts_training.team import Team, join_team
from tests.training.tiny import tiny

if __name__ == "__main__":
    # With the leader's weights never copied over, only equal gradients keep the ranks equal.
    Team.follow_leader = lambda self, tensors: None
    with join_team(0) as team:
        torch.manual_seed(0)
        ppo = PPO(tiny(), Networks(tiny().network, 4), choose_hardware("cpu"), team)
        entropy = [ppo.update(number, 0)["entropy"] for number in (1, 2, 3)]
    saved = ppo.networks.state_dict() | {"entropy": torch.tensor(entropy)}
    safetensors.torch.save_file(saved, Path(sys.argv[1], f"{team.rank}.safetensors"))
