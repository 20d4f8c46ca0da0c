"""The one search: each move is tried on the same sampled deals, played on, and valued."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hearts_env.search.leaves import final_margins
from hearts_env.search.rollouts import TO_THE_END, RolloutPolicy, play_on

TABLES_AT_ONCE = 2048
"""A good batch for a policy in Python, and a bound on memory and on the wait for Ctrl-C."""


class Estimates(NamedTuple):
    """Both are float [A], and NaN for a move that was not tried."""

    values: np.ndarray
    errors: np.ndarray
    """Standard errors, of the sampling alone. NaN after one deal."""


class Search:
    """One decision's evidence so far. Which moves get how many deals is up to the caller.

    `draw(count)` gives further deals, `policy` plays them on for `depth` choices, and
    `value(states, packed)` says what the tables where it stopped are worth to seat 0.
    """

    def __init__(
        self,
        draw: Callable[[int], np.ndarray],
        policy: RolloutPolicy,
        value: Callable[[np.ndarray, np.ndarray], np.ndarray] = final_margins,
        depth: int = TO_THE_END,
    ) -> None:
        self._draw, self._policy, self._value, self._depth = draw, policy, value, depth
        self._results: dict[int, np.ndarray] = {}

    def try_moves(self, moves: Sequence[int], deals: int) -> np.ndarray:
        """Try legal moves on more deals, and return all their results so far: [moves, deals].

        A move that is left out of one call must be left out of all later ones.
        """
        parts = [np.array([self._results[move] for move in moves])] if self._results else []
        at_once = max(1, TABLES_AT_ONCE // len(moves))
        for first in range(0, deals, at_once):
            drawn = self._draw(min(at_once, deals - first))
            states, actions = drawn.repeat(len(moves)), np.array([*moves] * len(drawn), np.int64)
            play_on(self._policy, states, actions, self._depth, len(moves))
            parts.append(self._value(states, self._policy.packed).reshape(-1, len(moves)).T)
        results = np.concatenate(parts, axis=1)
        self._results.update(zip(moves, results, strict=True))
        return results

    def estimates(self, action_count: int, baseline: int | None = None) -> Estimates:
        """Each move's value or, far more exactly, its gain over `baseline` on the same deals."""
        values, errors = np.full((2, action_count), np.nan)
        for move, results in self._results.items():
            if baseline is not None:
                results = results[: len(self._results[baseline])]
                results = results - self._results[baseline][: len(results)]
            values[move] = results.mean()
            if len(results) > 1:
                errors[move] = results.std(ddof=1) / len(results) ** 0.5
        return Estimates(values, errors)
