"""Choosing among each decision's candidates, given their scores."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hearts_env.engine.chance import fraction
from hearts_env.engine.jit import kernel

from .features import Features
from .rows import for_rows


class Draw(NamedTuple):
    action: Tensor
    place: Tensor
    """The action's place among its decision's candidates."""
    probability: Tensor


def probabilities(features: Features, scores: Tensor) -> Tensor:
    """The softmax [m] over each decision's candidates."""
    chances = torch.empty_like(scores)
    for_rows(_softmax, features.starts, features.ends, scores, chances)
    return chances


def sample(features: Features, scores: Tensor, noise: Tensor) -> Draw:
    chances, chosen = probabilities(features, scores), torch.empty_like(features.starts)
    for_rows(_draw, features.starts, features.ends, chances, noise, chosen)
    return Draw(features.action[chosen], chosen - features.starts, chances[chosen])


def best_actions(features: Features, scores: Tensor) -> Tensor:
    actions = torch.empty_like(features.starts)
    for_rows(_find_best, features.starts, features.ends, scores, features.action, actions)
    return actions


@kernel
def _best(scores: np.ndarray, start: int, end: int) -> int:
    best = start
    for candidate in range(start + 1, end):
        if scores[candidate] > scores[best]:
            best = candidate
    return best


@kernel
def _softmax(
    first: int, stop: int, starts: np.ndarray, ends: np.ndarray, scores: np.ndarray, out: np.ndarray
) -> None:
    for row in range(first, stop):
        top, total = scores[_best(scores, starts[row], ends[row])], 0.0
        for candidate in range(starts[row], ends[row]):
            out[candidate] = math.exp(scores[candidate] - top)
            total += out[candidate]
        for candidate in range(starts[row], ends[row]):
            out[candidate] /= total


@kernel
def _draw(
    first: int,
    stop: int,
    starts: np.ndarray,
    ends: np.ndarray,
    chances: np.ndarray,
    noise: np.ndarray,
    chosen: np.ndarray,
) -> None:
    for row in range(first, stop):
        chosen[row], left = starts[row], fraction(noise[row])
        for candidate in range(starts[row], ends[row]):
            if left >= 0 and chances[candidate] > 0:
                chosen[row] = candidate
            left -= chances[candidate]


@kernel
def _find_best(
    first: int,
    stop: int,
    starts: np.ndarray,
    ends: np.ndarray,
    scores: np.ndarray,
    action: np.ndarray,
    chosen: np.ndarray,
) -> None:
    for row in range(first, stop):
        chosen[row] = action[_best(scores, starts[row], ends[row])]
