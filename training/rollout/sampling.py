"""Choosing among each decision's candidates, given their logits."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hearts_env.engine.bits import CardSet, count, lowest
from hearts_env.engine.chance import fraction
from hearts_env.engine.jit import kernel
from hearts_env.nn.matrix import local_array

from ..networks.inputs import Inputs
from ..system.structs import launch

MAX_CANDIDATES = 17


class Draw(NamedTuple):
    action: Tensor
    place: Tensor
    """The action's place among its decision's candidates."""
    probability: Tensor

    def at(self, rows: Tensor) -> "Draw":
        return Draw(*(column[rows] for column in self))


def probabilities(features: Inputs, logits: Tensor) -> Tensor:
    """The softmax [m] over each decision's candidates."""
    probs = torch.empty_like(logits)
    launch(_softmax, features.starts, features.ends, logits, probs)
    return probs


def log_probabilities(features: Inputs, logits: Tensor) -> Tensor:
    """The log-softmax [m] over each decision's candidates, for gradients to pass through."""
    owner, decisions = features.owner, len(features.starts)
    column = torch.arange(len(owner), device=owner.device) - features.starts[owner]
    places = owner * MAX_CANDIDATES + column
    padded = logits.new_full((decisions * MAX_CANDIDATES,), -torch.inf).scatter(0, places, logits)
    return padded.view(decisions, MAX_CANDIDATES).log_softmax(dim=1).flatten().gather(0, places)


def sample(features: Inputs, logits: Tensor, noise: Tensor, epsilon: float = 0) -> Draw:
    probs, chosen = probabilities(features, logits), torch.empty_like(features.starts)
    if epsilon:
        probs.lerp_(1 / (features.ends - features.starts)[features.owner], epsilon)
    launch(_draw, features.starts, features.ends, probs, noise, chosen)
    return Draw(features.action[chosen], chosen - features.starts, probs[chosen])


def best_actions(features: Inputs, logits: Tensor) -> Tensor:
    actions = torch.empty_like(features.starts)
    launch(_find_best, features.starts, features.ends, logits, features.action, actions)
    return actions


@kernel
def draw_one(
    logits: np.ndarray, moves: CardSet, sharpness: float, noise: int, odds: np.ndarray
) -> tuple[int, float]:
    """For kernels: a place among `moves`, by `logits` [A], and its chance. `odds` is scratch."""
    bounds, luck = local_array(3, np.int64), local_array(1, np.int64)
    bounds[0], bounds[1], luck[0] = 0, count(moves), noise
    for place in range(count(moves)):
        odds[place] = logits[lowest(moves)] * sharpness
        moves &= moves - 1
    _softmax(0, 1, bounds, bounds[1:], odds, odds)
    _draw(0, 1, bounds, bounds[1:], odds, luck, bounds[2:])
    return bounds[2], odds[bounds[2]]


@kernel
def _best(logits: np.ndarray, start: int, end: int) -> int:
    best = start
    for candidate in range(start + 1, end):
        if logits[candidate] > logits[best]:
            best = candidate
    return best


@kernel
def _softmax(
    first: int, stop: int, starts: np.ndarray, ends: np.ndarray, logits: np.ndarray, out: np.ndarray
) -> None:
    for row in range(first, stop):
        top, total = logits[_best(logits, starts[row], ends[row])], 0.0
        for candidate in range(starts[row], ends[row]):
            out[candidate] = math.exp(logits[candidate] - top)
            total += out[candidate]
        for candidate in range(starts[row], ends[row]):
            out[candidate] /= total


@kernel
def _draw(
    first: int,
    stop: int,
    starts: np.ndarray,
    ends: np.ndarray,
    probs: np.ndarray,
    noise: np.ndarray,
    chosen: np.ndarray,
) -> None:
    for row in range(first, stop):
        chosen[row], left = starts[row], fraction(noise[row])
        for candidate in range(starts[row], ends[row]):
            if left >= 0 and probs[candidate] > 0:
                chosen[row] = candidate
            left -= probs[candidate]


@kernel
def _find_best(
    first: int,
    stop: int,
    starts: np.ndarray,
    ends: np.ndarray,
    logits: np.ndarray,
    action: np.ndarray,
    chosen: np.ndarray,
) -> None:
    for row in range(first, stop):
        chosen[row] = action[_best(logits, starts[row], ends[row])]
