"""A random player's loop for each interface. Choosing the actions is part of the time."""

import itertools
from collections.abc import Callable
from random import random
from typing import Any

import numpy as np

from benchmarks.timing import Work, repeated
from hearts_env import Rules, Tables
from hearts_env.engine.batch import new_tables
from hearts_env.engine.bits import wrapping_product
from hearts_env.engine.chance import derive, random_member
from hearts_env.engine.deal import start_match
from hearts_env.engine.jit import kernel
from hearts_env.engine.state import SCORED, pack
from hearts_env.engine.step import apply_action

Chooser = Callable[[np.ndarray], np.ndarray]

_BYTES_TO_BITS = 0x0102040810204080
"""Eight bytes of 0 or 1, times this, leave their eight bits in the top byte."""


@kernel
def _choose_at_random(masks: np.ndarray, key: int, actions: np.ndarray) -> None:
    for row in range(len(masks)):
        legal, words = 0, masks[row, :48].view(np.int64)
        for word in range(6):
            legal |= (wrapping_product(words[word], _BYTES_TO_BITS) >> 56 & 255) << 8 * word
        for action in range(48, masks.shape[1]):
            legal |= int(masks[row, action] != 0) << action
        actions[row] = random_member(derive(key, row), legal) if legal else 0


def random_chooser(tables: int) -> Chooser:
    """Masks to random legal actions, compiled: NumPy would take longer than the step."""
    actions, keys = np.empty(tables, np.int64), itertools.count(step=2**32)

    def choose(masks: np.ndarray) -> np.ndarray:
        _choose_at_random(masks, next(keys), actions)
        return actions

    return choose


def aec_loop(env: Any) -> Work:
    env.reset(seed=0)

    def episode() -> int:
        env.reset()
        steps = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, info = env.last()
            if terminated or truncated:
                env.step(None)
                continue
            # Shimmy keeps the mask in the info.
            mask = (observation if type(observation) is dict else info)["action_mask"]
            legal = mask.nonzero()[0].tolist()
            env.step(legal[int(random() * len(legal))])
            steps += 1
        return steps

    return episode


def gymnasium_loop(env: Any) -> Work:
    env.reset(seed=0)

    def episode() -> int:
        observation, _ = env.reset()
        steps, terminated, truncated = 0, False, False
        while not (terminated or truncated):
            legal = observation["action_mask"].nonzero()[0].tolist()
            observation, _, terminated, truncated, _ = env.step(legal[int(random() * len(legal))])
            steps += 1
        return steps

    return episode


def batch_loop(masks: np.ndarray, step: Callable[[np.ndarray], np.ndarray]) -> Work:
    """Steps of any batched interface: `step` takes the actions and returns the next masks."""
    choose = random_chooser(len(masks))

    def one_step() -> None:
        nonlocal masks
        masks = step(choose(masks))

    # The cost of a step changes through a deal, so even the largest batch covers part of one.
    return repeated(one_step, 64 if len(masks) <= 8192 else 16, len(masks))


def tables_loop(tables: Tables) -> Work:
    return batch_loop(tables.reset().action_mask, lambda actions: tables.step(actions).action_mask)


def vector_loop(envs: Any) -> Work:
    """Counts only the steps that play a card, and so not those spent on a next-step reset."""
    masks, idle = envs.reset(seed=0)[1]["action_mask"], 0

    def step(actions: np.ndarray) -> np.ndarray:
        nonlocal idle
        _, _, terminated, _, infos = envs.step(actions)
        if "final_obs" not in infos:
            idle += int(np.count_nonzero(terminated))
        return infos["action_mask"]

    steps = batch_loop(masks, step)

    def work() -> int:
        nonlocal idle
        idle = 0
        return steps() - idle

    return work


def sb3_loop(envs: Any) -> Work:
    envs.reset()

    def step(actions: np.ndarray) -> np.ndarray:
        envs.step(actions)
        return np.stack(envs.env_method("action_masks"))  # As MaskablePPO asks for them.

    return batch_loop(envs.action_masks(), step)


@kernel
def _play_random_deals(states: np.ndarray, packed: np.ndarray, deals: int) -> int:
    state, rules, steps = states[0], packed[0], 0
    for _ in range(deals):
        start_match(state, rules)
        key = derive(state.episode, 0)
        while state.public.phase != SCORED:
            apply_action(state, rules, random_member(derive(key, steps), state.legal))
            steps += 1
    return deals


def engine_loop() -> Work:
    """Whole deals, shuffle and pass included, without leaving compiled code."""
    states, packed = new_tables(1, 0), pack(Rules(deals=1))
    return lambda: _play_random_deals(states, packed, 2000)
