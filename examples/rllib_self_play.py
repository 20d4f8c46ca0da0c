"""RLlib's PPO in self-play on the PettingZoo environment, with one module for all four seats.

Ray contacts cloud metadata addresses as it starts, so run this in a network of its own:

pip install "ray[rllib]" torch
examples/offline.sh python examples/rllib_self_play.py --seconds 30
"""

import argparse
import time
from collections.abc import Callable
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

import hearts_env
from hearts_training import CardNetwork

SETTINGS: dict[str, Any] = {"deals": 1, "dense": True}
GAE_LAMBDA = 0.7
LEARNING_RATE = 2e-3


class CardModule(TorchRLModule, ValueFunctionAPI):
    """CardNetwork's logits are already masked."""

    def setup(self) -> None:
        self.network = CardNetwork(hearts_env.env(**SETTINGS).rules)

    def _forward(self, batch: dict[str, Any], **unused: Any) -> dict[str, torch.Tensor]:
        rows = batch[Columns.OBS]["observation"]
        return {Columns.ACTION_DIST_INPUTS: self.network(rows)["logits"]}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return self.network.value(batch[Columns.OBS]["observation"])


def is_offline() -> bool:
    """Whether Linux lists no route to anywhere, as under offline.sh."""
    routes = Path("/proc/net/route")
    return routes.exists() and len(routes.read_text().splitlines()) <= 1


def seeded_env(seed: int, **settings: Any) -> PettingZooEnv:
    env = hearts_env.env(observation="cards", **settings)
    env.reset(seed=seed)
    return PettingZooEnv(env)


def build(seed: int) -> PPO:
    if not ray.is_initialized():
        if not is_offline():
            raise SystemExit("Run this through examples/offline.sh, or call ray.init() yourself.")
        ray.init(num_cpus=1, include_dashboard=False, object_store_memory=2**27)
    # RLlib's own seed would reset each environment to the same deal for every batch.
    torch.manual_seed(seed)
    np.random.seed(seed)
    register_env("hearts", lambda config: seeded_env(np.random.randint(2**31), **config))
    return (
        PPOConfig()
        # RLlib's own check of the environment ignores the mask.
        .environment("hearts", env_config=SETTINGS, disable_env_checking=True)
        .env_runners(num_env_runners=0, num_envs_per_env_runner=16, batch_mode="complete_episodes")
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(module_class=CardModule))
        .training(
            train_batch_size_per_learner=2048,
            minibatch_size=256,
            num_epochs=3,  # Here a step costs far more to play than to learn from.
            lr=LEARNING_RATE,
            gamma=1.0,
            lambda_=GAE_LAMBDA,
            entropy_coeff=0.04,
            vf_loss_coeff=0.02,
            clip_param=0.2,
            use_kl_loss=False,
            vf_clip_param=float("inf"),  # The default suits rewards near 1.
        )
        .build_algo()
    )


def train(seconds: float, seed: int, watch: Callable = lambda _: None) -> tuple[CardNetwork, int]:
    algorithm, steps = build(seed), 0
    learner, deadline = algorithm.learner_group._learner, time.process_time() + seconds
    network = learner.module["shared"].network
    while (left := deadline - time.process_time()) > 0:
        # RLlib's own schedules count steps, and this budget is in seconds.
        learner.get_optimizer("shared").param_groups[0]["lr"] = LEARNING_RATE * left / seconds
        steps = int(algorithm.train()["num_env_steps_sampled_lifetime"])
        watch(network)
    algorithm.stop()
    ray.shutdown()
    return network, steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=30, help="processor time to train for")
    parser.add_argument("--deals", type=int, default=1000, help="deals to evaluate on")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)

    policy, steps = train(options.seconds, options.seed)
    result = hearts_env.evaluate(policy, "heuristic", deals=options.deals, seed=options.seed + 1)
    low, high = result["ci95"]
    print(f"{steps:,} steps; edge over heuristic {result['edge']:+.2f} ({low:+.2f} to {high:+.2f})")


if __name__ == "__main__":
    main()
