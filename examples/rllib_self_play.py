"""RLlib's PPO in self-play on the PettingZoo environment, with one module for all four seats.

Ray contacts cloud metadata addresses as it starts, so run this in a network of its own:

pip install "ray[rllib]" torch
examples/offline.sh python examples/rllib_self_play.py --seconds 30
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
import ray
import torch
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env import PettingZooEnv
from ray.tune import register_env
from torch import nn

import hearts_env

SETTINGS: dict[str, Any] = {"deals": 1, "dense": True}
GAE_LAMBDA = 0.8


def mlp(inputs: int, outputs: int) -> nn.Module:
    hidden = [nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU()]
    return nn.Sequential(*hidden, nn.Linear(128, outputs))


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    def setup(self) -> None:
        size = self.observation_space["observation"].shape[0]
        self.actor, self.critic = mlp(size, int(self.action_space.n)), mlp(size, 1)

    def logits(self, observations: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        return self.actor(observations).masked_fill(masks == 0, -1e9)

    def _forward(self, batch: dict[str, Any], **unused: Any) -> dict[str, torch.Tensor]:
        seen = batch[Columns.OBS]
        return {Columns.ACTION_DIST_INPUTS: self.logits(seen["observation"], seen["action_mask"])}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return self.critic(batch[Columns.OBS]["observation"])[:, 0]

    @torch.no_grad()
    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """With this method, the module is a policy wherever hearts_env takes one."""
        return self.logits(torch.tensor(observations), torch.tensor(masks)).argmax(-1).numpy()


def is_offline() -> bool:
    """Whether Linux lists no route to anywhere, as under offline.sh."""
    routes = Path("/proc/net/route")
    return routes.exists() and len(routes.read_text().splitlines()) <= 1


def build(seed: int) -> PPO:
    if not ray.is_initialized():
        if not is_offline():
            raise SystemExit("Run this through examples/offline.sh, or call ray.init() yourself.")
        ray.init(num_cpus=1, include_dashboard=False, object_store_memory=2**27)
    register_env("hearts", lambda config: PettingZooEnv(hearts_env.env(**config)))
    return (
        PPOConfig()
        # RLlib's own check of the environment ignores the mask.
        .environment("hearts", env_config=SETTINGS, disable_env_checking=True)
        .env_runners(num_env_runners=0, num_envs_per_env_runner=16, batch_mode="complete_episodes")
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
        .training(
            train_batch_size_per_learner=2048,
            minibatch_size=256,
            num_epochs=2,
            lr=1e-3,
            gamma=1.0,
            lambda_=GAE_LAMBDA,
            entropy_coeff=0.01,
            clip_param=0.2,
            use_kl_loss=False,
            vf_clip_param=float("inf"),  # The default suits rewards near 1.
        )
        .debugging(seed=seed)
        .build_algo()
    )


def train(seconds: float, seed: int) -> tuple[MaskedModule, int]:
    algorithm, steps = build(seed), 0
    deadline = time.process_time() + seconds
    while time.process_time() < deadline:
        steps = int(algorithm.train()["num_env_steps_sampled_lifetime"])
    module = algorithm.get_module("shared")
    algorithm.stop()
    ray.shutdown()
    return module, steps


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
