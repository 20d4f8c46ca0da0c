"""Tianshou's PPO on the one-seat Gymnasium environment, against three heuristic seats.

Tianshou's multi-agent PPO would pay a deal's reward to the last seat alone, so this avoids it.

pip install tianshou
python examples/tianshou_ppo.py --seconds 30
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.utils.torch_utils import policy_within_training_step

import hearts_env
from hearts_training import CardNetwork

NAME = "hearts_env/Hearts-v0"
SETTINGS: dict[str, Any] = {"deals": 1, "dense": True, "opponents": "heuristic"}
GAE_LAMBDA = 0.7
LEARNING_RATE = 3e-3
ENVS = 128
STEPS_PER_UPDATE = 4096


class Actor(torch.nn.Module):
    """CardNetwork's logits are already masked, which Tianshou's PPO would not do."""

    def __init__(self, network: CardNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, obs: np.ndarray, **unused: Any) -> tuple[torch.Tensor, None]:
        return self.network(torch.as_tensor(obs))["logits"], None


class Critic(Actor):
    def forward(self, obs: np.ndarray) -> torch.Tensor:
        return self.network.value(torch.as_tensor(obs))


class WithoutInfo(gymnasium.Wrapper):
    """Tianshou would spend much of its time stacking the infos."""

    def step(self, action: int) -> tuple[Any, ...]:
        return *self.env.step(action)[:4], {}

    def reset(self, **keywords: Any) -> tuple[Any, ...]:
        return self.env.reset(**keywords)[0], {}


def build(seed: int) -> tuple[PPO, Collector]:
    torch.manual_seed(seed)
    np.random.seed(seed)
    settings = SETTINGS | {"observation": "cards", "flat": True}
    envs = DummyVectorEnv([lambda: WithoutInfo(gymnasium.make(NAME, **settings))] * ENVS)
    envs.seed(seed * ENVS)
    network = CardNetwork(envs.get_env_attr("unwrapped", 0)[0].rules)
    algorithm = PPO(
        policy=DiscreteActorPolicy(actor=Actor(network), action_space=envs.action_space[0]),
        critic=Critic(network),
        optim=AdamOptimizerFactory(lr=LEARNING_RATE),
        ent_coef=0.04,
        vf_coef=0.02,  # The default suits rewards near 1.
        gamma=1.0,
        gae_lambda=GAE_LAMBDA,
        max_batchsize=STEPS_PER_UPDATE,
    )
    collector = Collector(algorithm, envs, VectorReplayBuffer(STEPS_PER_UPDATE, ENVS))
    collector.reset()
    return algorithm, collector


def train(seconds: float, seed: int, watch: Callable = lambda _: None) -> tuple[CardNetwork, int]:
    algorithm, collector = build(seed)
    network, deadline = algorithm.critic.network, time.process_time() + seconds
    with policy_within_training_step(algorithm.policy):
        while (left := deadline - time.process_time()) > 0:
            algorithm.optim._optim.param_groups[0]["lr"] = LEARNING_RATE * left / seconds
            collector.collect(n_step=STEPS_PER_UPDATE)
            algorithm.update(collector.buffer, batch_size=256, repeat=1)
            collector.reset_buffer(keep_statistics=True)
            watch(network)
    return network, collector.collect_step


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
