"""Self-play PPO in plain torch through PettingZoo's own interface, with one network for all seats.

pip install torch
python examples/pettingzoo_self_play.py --seconds 30
"""

import argparse
import collections
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

import hearts_env
from hearts_training import CardNetwork

SETTINGS: dict[str, Any] = {"deals": 1, "dense": True}
ENVS = 256
GAE_LAMBDA = 0.7
MINIBATCH = 512
LEARNING_RATE = 3e-3
VALUE_WEIGHT = 0.02
ENTROPY = 0.04

Turn = dict[str, Any]


@torch.no_grad()
def play(network: CardNetwork, envs: list[hearts_env.HeartsEnv]) -> dict[tuple, list[Turn]]:
    """An episode in each environment, side by side: the turns of each (environment, agent)."""
    histories = collections.defaultdict(list)
    for env in envs:
        env.reset()
    while envs := [env for env in envs if env.agents]:
        waiting = {}
        for env in envs:
            seen, reward, terminated, truncated, _ = env.last()
            if turns := histories[env, env.agent_selection]:
                turns[-1]["reward"] = reward  # All that the agent was paid since that turn.
            if terminated or truncated:
                env.step(None)
            else:
                turns.append(waiting.setdefault(env, {"observation": seen["observation"]}))
        if waiting:
            outputs = network(torch.from_numpy(column(waiting.values(), "observation")))
            choice = torch.distributions.Categorical(logits=outputs["logits"])
            actions = choice.sample()
            answers = actions.tolist(), choice.log_prob(actions).tolist(), outputs["value"].tolist()
            for (env, turn), action, log_prob, value in zip(waiting.items(), *answers, strict=True):
                turn.update(action=action, log_prob=log_prob, value=value)
                env.step(action)
    return histories


def column(turns: Any, key: str) -> np.ndarray:
    return np.array([turn[key] for turn in turns], np.int64 if key == "action" else np.float32)


def credit(turns: list[Turn]) -> list[Turn]:
    """Give one agent's turns their undiscounted lambda-returns and advantages."""
    later = 0.0
    for turn in reversed(turns):
        turn["target"] = turn["reward"] + later
        turn["advantage"] = turn["target"] - turn["value"]
        later = turn["value"] + GAE_LAMBDA * turn["advantage"]
    return turns


def update(network: CardNetwork, optimizer: torch.optim.Optimizer, turns: list[Turn]) -> None:
    """One epoch: fresh deals cost less than a second pass over old ones."""
    for chosen in torch.randperm(len(turns)).tensor_split(len(turns) // MINIBATCH + 1):
        some = [turns[index] for index in chosen.tolist()]
        rows = {key: torch.from_numpy(column(some, key)) for key in some[0]}
        outputs = network(rows["observation"])
        choice = torch.distributions.Categorical(logits=outputs["logits"])
        ratio = (choice.log_prob(rows["action"]) - rows["log_prob"]).exp()
        advantage = (rows["advantage"] - rows["advantage"].mean()) / rows["advantage"].std()
        gain = torch.min(ratio * advantage, ratio.clamp(0.8, 1.2) * advantage)
        value_error = (outputs["value"] - rows["target"]).square()
        optimizer.zero_grad()
        (VALUE_WEIGHT * value_error - gain - ENTROPY * choice.entropy()).mean().backward()
        optimizer.step()


def train(seconds: float, seed: int, watch: Callable = lambda _: None) -> tuple[CardNetwork, int]:
    torch.manual_seed(seed)
    envs = [hearts_env.env(observation="cards", **SETTINGS) for _ in range(ENVS)]
    for number, env in enumerate(envs):
        env.reset(seed=seed * ENVS + number)
    network, steps = CardNetwork(envs[0].rules), 0
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    deadline = time.process_time() + seconds
    while (left := deadline - time.process_time()) > 0:
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * left / seconds
        turns = [turn for own in play(network, envs).values() for turn in credit(own)]
        update(network, optimizer, turns)
        steps += len(turns)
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
