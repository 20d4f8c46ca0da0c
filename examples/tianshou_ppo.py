"""Tianshou's PPO on the one-seat Gymnasium environment, with the mask applied in the actor.

Tianshou's multi-agent PPO would pay a deal's reward to the last seat alone, so this avoids it.

pip install tianshou
python examples/tianshou_ppo.py --seconds 30
"""

import argparse
import time
from typing import Any

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.utils.net.common import MLP
from tianshou.utils.torch_utils import policy_within_training_step

import hearts_env

SETTINGS: dict[str, Any] = {"deals": 1, "dense": True, "opponents": "heuristic"}
GAE_LAMBDA = 0.9
ENVS = 128
STEPS_PER_UPDATE = 4096


class MaskedActor(MLP):
    def forward(self, obs: Batch, **unused: Any) -> tuple[torch.Tensor, None]:
        illegal = torch.as_tensor(obs.action_mask) == 0
        return super().forward(obs.observation).masked_fill(illegal, -1e9), None

    @torch.no_grad()
    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """With this method, the actor is a policy wherever hearts_env takes one."""
        return self(Batch(observation=observations, action_mask=masks))[0].argmax(-1).numpy()


class Critic(MLP):
    def forward(self, obs: Batch) -> torch.Tensor:
        return super().forward(obs.observation)


def build(seed: int) -> tuple[PPO, Collector]:
    torch.manual_seed(seed)
    np.random.seed(seed)
    envs = DummyVectorEnv([lambda: gymnasium.make("hearts_env/Hearts-v0", **SETTINGS)] * ENVS)
    envs.seed(seed * ENVS)
    actions = envs.action_space[0]
    shape = {"input_dim": envs.observation_space[0]["observation"].shape[0]}
    shape["hidden_sizes"] = [128, 128]
    actor = MaskedActor(output_dim=int(actions.n), **shape)
    algorithm = PPO(
        policy=DiscreteActorPolicy(actor=actor, action_space=actions),
        critic=Critic(output_dim=1, **shape),
        optim=AdamOptimizerFactory(lr=1e-3),
        gamma=1.0,
        gae_lambda=GAE_LAMBDA,
        max_batchsize=STEPS_PER_UPDATE,
    )
    collector = Collector(algorithm, envs, VectorReplayBuffer(STEPS_PER_UPDATE, ENVS))
    collector.reset()
    return algorithm, collector


def train(seconds: float, seed: int) -> tuple[MaskedActor, int]:
    algorithm, collector = build(seed)
    deadline = time.process_time() + seconds
    with policy_within_training_step(algorithm.policy):
        while time.process_time() < deadline:
            collector.collect(n_step=STEPS_PER_UPDATE)
            algorithm.update(collector.buffer, batch_size=256, repeat=2)
            collector.reset_buffer(keep_statistics=True)
    return algorithm.policy.actor, collector.collect_step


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
