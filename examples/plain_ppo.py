"""Self-play PPO in plain torch, as a starting point for an algorithm of your own.

pip install torch
python examples/plain_ppo.py --seconds 30
"""

import argparse
import time
from typing import Any

import numpy as np
import torch
from torch import nn

import hearts_env

SETTINGS: dict[str, Any] = {"deals": 1, "dense": True}
TABLES = 128
STEPS = 64
GAE_LAMBDA = 0.9
MINIBATCH = 512


def mlp(inputs: int, outputs: int) -> nn.Module:
    hidden = [nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU()]
    return nn.Sequential(*hidden, nn.Linear(128, outputs))


class Agent(nn.Module):
    """One network plays every seat, since observations are relative to the seat."""

    def __init__(self, tables: hearts_env.Tables) -> None:
        super().__init__()
        self.actor = mlp(tables.observation_size, tables.action_count)
        self.critic = mlp(tables.observation_size, 1)

    def log_probs(self, observations: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        return self.actor(observations).masked_fill(masks == 0, -1e9).log_softmax(-1)

    @torch.no_grad()
    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """With this method, the agent is a policy wherever hearts_env takes one."""
        return self.log_probs(torch.tensor(observations), torch.tensor(masks)).argmax(-1).numpy()


@torch.no_grad()
def collect(
    agent: Agent, tables: hearts_env.Tables, batch: hearts_env.Batch
) -> tuple[dict[str, torch.Tensor], hearts_env.Batch]:
    """Play on from `batch`. Returns tensors [STEPS, TABLES, ...] and the batch to go on from."""
    steps = []
    for _ in range(STEPS):
        observation, mask, seat = map(torch.from_numpy, batch[:3])
        log_probs = agent.log_probs(observation, mask)
        action = torch.multinomial(log_probs.exp(), 1)
        batch = tables.step(action[:, 0].numpy())
        steps.append(
            {
                "observation": observation,
                "mask": mask,
                "seat": seat,
                "action": action,
                "log_prob": log_probs.gather(1, action)[:, 0],
                "value": agent.critic(observation)[:, 0],
                "rewards": torch.from_numpy(batch.rewards),
                "done": torch.from_numpy(batch.terminated | batch.truncated),
            }
        )
    rollout = {key: torch.stack([step[key] for step in steps]) for key in steps[0]}
    rollout["target"], rollout["known"] = targets(rollout)
    return rollout, batch


def targets(rollout: dict[str, torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
    """Undiscounted lambda-returns, each along the mover's own turns, and which are known.

    A seat is paid on other seats' steps too, so every seat keeps its own running return. A seat's
    last turn in the rollout has no known return unless its deal ended.
    """
    returns = torch.zeros_like(rollout["rewards"][0])
    bootstrapped = torch.zeros_like(returns, dtype=torch.bool)
    target, known = torch.empty(STEPS, TABLES), torch.empty(STEPS, TABLES, dtype=torch.bool)
    for step in reversed(range(STEPS)):
        done, value = rollout["done"][step], rollout["value"][step]
        returns[done], bootstrapped[done] = 0, True
        returns += rollout["rewards"][step]
        mover = torch.arange(TABLES), rollout["seat"][step]
        target[step], known[step] = returns[mover], bootstrapped[mover]
        returns[mover] = torch.lerp(value, target[step], GAE_LAMBDA * known[step])
        bootstrapped[mover] = True
    return target, known


def update(
    agent: Agent, optimizer: torch.optim.Optimizer, rollout: dict[str, torch.Tensor]
) -> None:
    """One epoch: fresh deals cost less than a second pass over old ones."""
    rows = {key: tensor[rollout["known"]] for key, tensor in rollout.items()}
    advantage = rows["target"] - rows["value"]
    advantage = (advantage - advantage.mean()) / advantage.std()
    for chosen in torch.randperm(len(advantage)).tensor_split(STEPS * TABLES // MINIBATCH):
        observation = rows["observation"][chosen]
        log_probs = agent.log_probs(observation, rows["mask"][chosen])
        ratio = (log_probs.gather(1, rows["action"][chosen])[:, 0] - rows["log_prob"][chosen]).exp()
        gain = torch.min(ratio * advantage[chosen], ratio.clamp(0.8, 1.2) * advantage[chosen])
        entropy = -(log_probs.exp() * log_probs).sum(-1)
        value_error = (agent.critic(observation)[:, 0] - rows["target"][chosen]).square()
        optimizer.zero_grad()
        (value_error - gain - 0.01 * entropy).mean().backward()
        optimizer.step()


def train(seconds: float, seed: int) -> tuple[Agent, int]:
    torch.manual_seed(seed)
    tables = hearts_env.Tables(TABLES, seed=seed, **SETTINGS)
    agent = Agent(tables)
    optimizer = torch.optim.Adam(agent.parameters(), lr=1e-3)
    batch, steps = tables.reset(), 0
    deadline = time.process_time() + seconds
    while time.process_time() < deadline:
        rollout, batch = collect(agent, tables, batch)
        update(agent, optimizer, rollout)
        steps += STEPS * TABLES
    return agent, steps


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
