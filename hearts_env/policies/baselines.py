"""The compiled rule-based players."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hearts_env.engine.batch import decode_decisions, new_scratch
from hearts_env.engine.chance import derive, random_member
from hearts_env.engine.jit import kernel
from hearts_env.engine.observation import observation_size
from hearts_env.engine.state import NONE, PackedRules, View
from hearts_env.policies.base import Policy, action_masks, arrays_of
from hearts_env.policies.heuristic import heuristic_action
from hearts_env.policies.shooter import is_shooting, shooting_action
from hearts_env.rules import Rules

BASELINES = ("random", "heuristic", "shooter")
RANDOM, HEURISTIC, SHOOTER = range(len(BASELINES))
_DTYPES = np.dtype(np.float32), np.dtype(np.int8)


@kernel
def baseline_action(kind: int, view: View, rules: PackedRules, noise: int) -> int:
    """The action of `BASELINES[kind]`. Kernels may call this to play without leaving Numba."""
    if kind == RANDOM:
        return random_member(noise, view.legal)
    public = view.public
    seat: Any = np.int64(0)  # For a literal 0, Numba would compile both bots a second time.
    if kind == SHOOTER and is_shooting(public, rules, seat, view.hand, True):
        return shooting_action(public, rules, seat, view.hand, view.legal)
    return heuristic_action(public, rules, seat, view.hand, view.legal)


@kernel
def _choose_all(
    kind: int, views: np.ndarray, packed: np.ndarray, noise: np.ndarray, actions: np.ndarray
) -> None:
    for row in range(len(views)):
        actions[row] = baseline_action(kind, views[row], packed[0], noise[row])


@kernel
def _act_once(
    kind: int,
    observations: np.ndarray,
    masks: np.ndarray,
    packed: np.ndarray,
    views: np.ndarray,
    key: int,
    decision: int,
) -> int:
    if decode_decisions(observations, masks, packed, views) != NONE:
        return NONE
    return baseline_action(kind, views[0], packed[0], derive(key, decision))


class Baseline(Policy):
    """One of `BASELINES`."""

    def __init__(self, name: str, rules: Rules, seed: int | None = None) -> None:
        super().__init__(rules, seed)
        self.kind = BASELINES.index(name)
        self._shapes = (1, observation_size(rules.players)), (1, rules.action_count)

    def __call__(self, observation: Mapping[str, np.ndarray]) -> int:
        # Three kernel calls would cost far more than the decision, so the usual case has just one.
        vector, mask = arrays_of(observation)
        if (vector.shape, mask.shape) == self._shapes and (vector.dtype, mask.dtype) == _DTYPES:
            scratch = new_scratch()
            action = _act_once(
                self.kind, vector, mask, self.packed, scratch, self._key, self._decisions
            )
            if action != NONE:
                self._decisions += 1
                return action
        return super().__call__(observation)

    def preferences(self, views: np.ndarray) -> np.ndarray:
        if self.kind != RANDOM:
            return np.eye(self.rules.action_count)[
                self.choose(views, np.zeros(len(views), np.int64))
            ]
        legal = action_masks(views, self.rules)
        return legal / legal.sum(axis=1, keepdims=True)

    def choose(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        actions = np.empty(len(views), np.int64)
        _choose_all(self.kind, views, self.packed, noise, actions)
        return actions
