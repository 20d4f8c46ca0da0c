"""One rank of a test under torchrun: it learns, and saves its own weights."""

import sys
from pathlib import Path

import safetensors.torch
import torch

from hearts_training.system.distributed import join_group
from tests.training.tiny import new_learner, tiny

if __name__ == "__main__":
    with join_group(0) as group:
        torch.manual_seed(0)
        learner = new_learner(tiny(), group=group)
        entropy = [learner.update(number, 0)["entropy"] for number in (1, 2, 3)]
    threads = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
    assert not any("gloo" in name for name in threads), "They could abort the process as it exits."
    saved = learner.networks.state_dict() | {"entropy": torch.tensor(entropy)}
    safetensors.torch.save_file(saved, Path(sys.argv[1], f"{group.rank}.safetensors"))
