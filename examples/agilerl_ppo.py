"""AgileRL's PPO on the native vector environment, against three heuristic seats.

pip install agilerl==2.58.0 peft
python examples/agilerl_ppo.py --seconds 30
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
import torch
from agilerl.algorithms import PPO
from agilerl.modules import EvolvableModule
from agilerl.modules.dummy import DummyEvolvable
from agilerl.networks import StochasticActor, ValueNetwork
from agilerl.rollouts import collect_rollouts

import hearts_env
from hearts_training import CardNetwork

SETTINGS: dict[str, Any] = {"deals": 1, "dense": True, "opponents": "heuristic"}
GAE_LAMBDA = 0.7
LEARNING_RATE = 3e-3
ENVS = 256
STEPS_PER_UPDATE = 8192


class Encoder(EvolvableModule):
    """A CardNetwork's logits or, with one output, its value."""

    def __init__(self, rules: hearts_env.Rules, num_outputs: int) -> None:
        super().__init__("cpu")
        self.rules, self.num_outputs, self.network = rules, num_outputs, CardNetwork(rules)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        if self.num_outputs == 1:
            return self.network.value(rows)[:, None]
        return self.network(rows)["logits"]


class Actor(StochasticActor):
    def create_mlp(self, **unused: Any) -> EvolvableModule:
        """AgileRL's own head would mix the actions' logits."""
        return DummyEvolvable("cpu", torch.nn.Identity())


class Critic(ValueNetwork):
    create_mlp = Actor.create_mlp


def build(seed: int) -> tuple[PPO, gymnasium.vector.VectorEnv]:
    torch.manual_seed(seed)
    np.random.seed(seed)
    # AgileRL takes the mask from info["action_mask"], so the observation can be flat.
    settings = SETTINGS | {"observation": "cards", "flat": True, "autoreset_mode": "same_step"}
    envs = gymnasium.make_vec("hearts_env/Hearts-v0", ENVS, **settings)
    envs.reset(seed=seed)
    rows, actions = envs.single_observation_space, envs.single_action_space
    agent = PPO(
        rows,
        actions,
        actor_network=Actor(rows, actions, encoder=Encoder(envs.rules, int(actions.n))),
        critic_network=Critic(rows, encoder=Encoder(envs.rules, 1)),
        share_encoders=False,
        num_envs=ENVS,
        learn_step=STEPS_PER_UPDATE,
        batch_size=512,
        update_epochs=1,
        ent_coef=0.04,
        max_grad_norm=50,  # The default suits rewards near 1.
        gamma=1.0,
        gae_lambda=GAE_LAMBDA,
    )
    return agent, envs


def collect(agent: PPO, envs: gymnasium.vector.VectorEnv, resume: dict[str, Any]) -> dict[str, Any]:
    """Fill the agent's buffer. Pass the result back in to go on from where this stopped."""
    _, observations, done, scores, info = collect_rollouts(agent, envs, **resume)
    # AgileRL 2.58 stores "this step ended an episode" but reads "this step began one", which keeps
    # a deal's last reward from all earlier moves. Shift the flags and compute the returns again.
    rollout = agent.rollout_buffer
    rollout.buffer["dones"] = rollout.buffer["dones"].roll(1, dims=0)
    rollout.compute_returns_and_advantages(agent.get_action(observations)[3], done)
    return {"last_obs": observations, "last_done": done, "last_scores": scores, "last_info": info}


def train(seconds: float, seed: int, watch: Callable = lambda _: None) -> tuple[CardNetwork, int]:
    agent, envs = build(seed)
    deadline, steps = time.process_time() + seconds, 0
    resume: dict[str, Any] = {}
    while (left := deadline - time.process_time()) > 0:
        for group in agent.optimizer.param_groups:
            group["lr"] = LEARNING_RATE * left / seconds
        resume = collect(agent, envs, resume)
        agent.learn()
        steps += STEPS_PER_UPDATE
        watch(agent.actor.encoder.network)
    return agent.actor.encoder.network, steps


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
