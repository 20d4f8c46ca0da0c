"""The compiled rule-based players."""

import numpy as np

from hearts_env.engine.chance import random_member
from hearts_env.engine.jit import kernel
from hearts_env.engine.state import PackedRules, View
from hearts_env.policies.base import Policy
from hearts_env.rules import Rules

BASELINES = ("random",)


@kernel
def baseline_action(kind: int, view: View, rules: PackedRules, noise: int) -> int:
    """The action of `BASELINES[kind]`. Kernels may call this to play without leaving Numba."""
    return random_member(noise, view.legal)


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
