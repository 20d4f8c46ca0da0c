"""TorchRL's PPO on the native vector environment, against three heuristic seats.

pip install torchrl
python examples/torchrl_ppo.py --seconds 30
"""

import argparse
import time
from typing import Any

import gymnasium
import numpy as np
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import hearts_env

SETTINGS: dict[str, Any] = {"deals": 1, "dense": True, "opponents": "heuristic"}
GAE_LAMBDA = 0.9
ENVS = 256
STEPS_PER_UPDATE = 8192


class Scorer(MLP):
    """Logits for every action, and the mask as the booleans that MaskedCategorical needs."""

    def forward(self, observation: torch.Tensor, mask: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return super().forward(observation), mask.bool()

    @torch.no_grad()
    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """With this method, the network is a policy wherever hearts_env takes one."""
        logits, legal = self(torch.tensor(observations), torch.tensor(masks))
        return logits.masked_fill(~legal, -torch.inf).argmax(-1).numpy()


def build(seed: int) -> tuple[Scorer, Collector, GAE, ClipPPOLoss]:
    torch.manual_seed(seed)
    # TorchRL resets finished tables itself.
    envs = gymnasium.make_vec("hearts_env/Hearts-v0", ENVS, autoreset_mode="disabled", **SETTINGS)
    env = GymWrapper(envs, categorical_action_encoding=True)
    env.set_seed(seed)
    size = envs.single_observation_space["observation"].shape[0]
    shape = {"in_features": size, "num_cells": [128, 128], "activation_class": torch.nn.ReLU}
    scorer = Scorer(out_features=int(envs.single_action_space.n), **shape)
    actor = ProbabilisticActor(
        TensorDictModule(scorer, ["observation", "action_mask"], ["logits", "mask"]),
        in_keys=["logits", "mask"],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(out_features=1, **shape), in_keys=["observation"])
    collector = Collector(
        env, actor, frames_per_batch=STEPS_PER_UPDATE, auto_register_policy_transforms=False
    )
    advantage = GAE(gamma=1.0, lmbda=GAE_LAMBDA, value_network=critic)
    return scorer, collector, advantage, ClipPPOLoss(actor, critic, normalize_advantage=True)


def train(seconds: float, seed: int) -> tuple[Scorer, int]:
    scorer, collector, advantage, ppo = build(seed)
    optimizer = torch.optim.Adam(ppo.parameters(), lr=1e-3)
    deadline, steps = time.process_time() + seconds, 0
    for rollout in collector:
        with torch.no_grad():
            rows = advantage(rollout).exclude("next").reshape(-1)
        for chosen in torch.randperm(len(rows)).split(512):
            losses = ppo(rows[chosen])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()
        collector.update_policy_weights_()
        steps += len(rows)
        if time.process_time() > deadline:
            break
    collector.shutdown()
    return scorer, steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=30, help="processor time to train for")
    parser.add_argument("--deals", type=int, default=1000, help="deals to evaluate on")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)

    policy, steps = train(options.seconds, options.seed)
    result = hearts_env.evaluate(policy, "random", deals=options.deals, seed=options.seed + 1)
    low, high = result["ci95"]
    print(f"{steps:,} steps; edge over random {result['edge']:+.2f} ({low:+.2f} to {high:+.2f})")


if __name__ == "__main__":
    main()
