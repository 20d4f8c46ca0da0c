"""Choosing among each decision's candidates, given their scores."""

from typing import NamedTuple

import numpy as np

from hearts_env.engine.chance import fraction
from hearts_env.engine.jit import kernel

from .features import Features


class Draw(NamedTuple):
    action: np.ndarray
    place: np.ndarray
    """The action's place among its decision's candidates."""
    probability: np.ndarray


def probabilities(features: Features, scores: np.ndarray) -> np.ndarray:
    """The softmax [m] over each decision's candidates."""
    starts, owner = _starts(features), features.owner
    weights = np.exp(scores - np.maximum.reduceat(scores, starts)[owner])
    return weights / np.add.reduceat(weights, starts)[owner]


def sample(features: Features, scores: np.ndarray, noise: np.ndarray) -> Draw:
    chances, starts = probabilities(features, scores), _starts(features)
    chosen = np.empty_like(starts)
    _draw(chances, starts, noise, chosen)
    return Draw(features.action[chosen], chosen - starts, chances[chosen])


def best_actions(features: Features, scores: np.ndarray) -> np.ndarray:
    chosen = np.empty(len(features.table), np.int64)
    _find_best(scores, features.owner, chosen)
    return features.action[chosen]


def _starts(features: Features) -> np.ndarray:
    return features.owner.searchsorted(np.arange(len(features.table)))


@kernel
def _draw(chances: np.ndarray, starts: np.ndarray, noise: np.ndarray, chosen: np.ndarray) -> None:
    for row in range(len(starts)):
        end = starts[row + 1] if row + 1 < len(starts) else len(chances)
        chosen[row], left = starts[row], fraction(noise[row])
        for candidate in range(starts[row], end):
            if left >= 0 and chances[candidate] > 0:
                chosen[row] = candidate
            left -= chances[candidate]


@kernel
def _find_best(scores: np.ndarray, owner: np.ndarray, chosen: np.ndarray) -> None:
    for candidate in range(len(owner)):
        row = owner[candidate]
        if candidate == 0 or owner[candidate - 1] != row or scores[candidate] > scores[chosen[row]]:
            chosen[row] = candidate
