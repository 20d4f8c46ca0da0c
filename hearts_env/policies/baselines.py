"""The compiled rule-based players."""

import numpy as np

from hearts_env.engine.chance import random_member
from hearts_env.engine.jit import kernel
from hearts_env.engine.state import PASSING, PLAYING, PackedRules, View
from hearts_env.policies.base import Policy
from hearts_env.policies.heuristic import heuristic_action
from hearts_env.policies.shooter import is_shooting, shooting_pass, shooting_play
from hearts_env.rules import Rules

BASELINES = ("random", "heuristic", "shooter")
RANDOM, HEURISTIC, SHOOTER = range(len(BASELINES))


@kernel
def baseline_action(kind: int, view: View, rules: PackedRules, noise: int) -> int:
    """The action of `BASELINES[kind]`. Kernels may call this to play without leaving Numba."""
    if kind == RANDOM:
        return random_member(noise, view.legal)
    public = view.public
    if kind == SHOOTER and is_shooting(public, rules, 0, view.hand, True):
        if public.phase == PASSING:
            return shooting_pass(public, rules, view.hand, view.legal)
        if public.phase == PLAYING:
            return shooting_play(public, rules, 0, view.hand, view.legal)
    return heuristic_action(public, rules, 0, view.hand, view.legal)


@kernel
def _choose_all(
    kind: int, views: np.ndarray, packed: np.ndarray, noise: np.ndarray, actions: np.ndarray
) -> None:
    for row in range(len(views)):
        actions[row] = baseline_action(kind, views[row], packed[0], noise[row])


class Baseline(Policy):
    def __init__(self, name: str, rules: Rules, seed: int | None = None) -> None:
        super().__init__(rules, seed)
        self.kind = BASELINES.index(name)

    def choose(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        actions = np.empty(len(views), np.int64)
        _choose_all(self.kind, views, self.packed, noise, actions)
        return actions
