"""Self-play PPO in plain torch, as a starting point for an algorithm of your own.

pip install torch
python examples/plain_ppo.py --seconds 30
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import torch

import hearts_env
from hearts_training import CardNetwork

SETTINGS: dict[str, Any] = {"deals": 1, "dense": True}
TABLES = 256
STEPS = 64
GAE_LAMBDA = 0.7
MINIBATCH = 512
LEARNING_RATE = 3e-3
VALUE_WEIGHT = 0.02
ENTROPY = 0.04


@torch.no_grad()
def collect(
    network: CardNetwork, tables: hearts_env.Tables, batch: hearts_env.Batch
) -> tuple[dict[str, torch.Tensor], hearts_env.Batch]:
    """Play on from `batch`. Returns tensors [STEPS, TABLES, ...] and the batch to go on from."""
    steps = []
    for _ in range(STEPS):
        observation, seat = torch.from_numpy(batch.observation), torch.from_numpy(batch.seat)
        outputs = network(observation)
        log_probs = outputs["logits"].log_softmax(-1)
        action = torch.multinomial(log_probs.exp(), 1)
        batch = tables.step(action[:, 0].numpy())
        steps.append(
            {
                "observation": observation,
                "seat": seat,
                "action": action,
                "log_prob": log_probs.gather(1, action)[:, 0],
                "value": outputs["value"],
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
    network: CardNetwork, optimizer: torch.optim.Optimizer, rollout: dict[str, torch.Tensor]
) -> None:
    """One epoch: fresh deals cost less than a second pass over old ones."""
    rows = {key: tensor[rollout["known"]] for key, tensor in rollout.items()}
    advantage = rows["target"] - rows["value"]
    advantage = (advantage - advantage.mean()) / advantage.std()
    for chosen in torch.randperm(len(advantage)).tensor_split(STEPS * TABLES // MINIBATCH):
        outputs = network(rows["observation"].index_select(0, chosen))
        log_probs = outputs["logits"].log_softmax(-1)
        ratio = (log_probs.gather(1, rows["action"][chosen])[:, 0] - rows["log_prob"][chosen]).exp()
        gain = torch.min(ratio * advantage[chosen], ratio.clamp(0.8, 1.2) * advantage[chosen])
        entropy = -(log_probs.exp() * log_probs).sum(-1)
        value_error = (outputs["value"] - rows["target"][chosen]).square()
        optimizer.zero_grad()
        (VALUE_WEIGHT * value_error - gain - ENTROPY * entropy).mean().backward()
        optimizer.step()


def train(seconds: float, seed: int, watch: Callable = lambda _: None) -> tuple[CardNetwork, int]:
    torch.manual_seed(seed)
    tables = hearts_env.Tables(TABLES, seed=seed, observation="cards", **SETTINGS)
    network = CardNetwork(tables.rules)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    batch, steps = tables.reset(), 0
    deadline = time.process_time() + seconds
    while (left := deadline - time.process_time()) > 0:
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * left / seconds
        rollout, batch = collect(network, tables, batch)
        update(network, optimizer, rollout)
        steps += STEPS * TABLES
        watch(network)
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
