"""Choosing among each decision's candidates, given their logits."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hearts_env.engine.bits import CardSet, count, lowest
from hearts_env.engine.chance import fraction
from hearts_env.engine.jit import kernel

from ..networks.inputs import Inputs

MAX_CANDIDATES = 17


class Draw(NamedTuple):
    action: Tensor
    place: Tensor
    """The action's place among its decision's candidates."""
    probability: Tensor

    def at(self, rows: Tensor) -> "Draw":
        return Draw(*(column[rows] for column in self))


def probabilities(features: Inputs, logits: Tensor) -> Tensor:
    return log_probabilities(features, logits).exp()


def log_probabilities(features: Inputs, logits: Tensor) -> Tensor:
    """The log-softmax [m] over each decision's candidates."""
    padded, places = _padded(features, logits)
    return padded.log_softmax(dim=1).flatten().gather(0, places)


def sample(features: Inputs, logits: Tensor, noise: Tensor, epsilon: float = 0) -> Draw:
    probs = _padded(features, logits)[0].softmax(dim=1)
    if epsilon:
        probs.lerp_(_padded(features, torch.zeros_like(logits))[0].softmax(dim=1), epsilon)
    sums = probs.cumsum(dim=1)
    place = (sums <= (noise >> 10)[:, None].double() * 2.0**-53 * sums[:, -1:]).sum(dim=1)
    return Draw(
        features.action[features.starts + place], place, probs.gather(1, place[:, None])[:, 0]
    )


def best_actions(features: Inputs, logits: Tensor) -> Tensor:
    return features.action[features.starts + _padded(features, logits)[0].argmax(dim=1)]


def _padded(features: Inputs, logits: Tensor) -> tuple[Tensor, Tensor]:
    """A row of logits for each decision, filled up with -inf, and each candidate's flat place."""
    owner, decisions = features.owner, len(features.starts)
    column = torch.arange(len(owner), device=owner.device) - features.starts[owner]
    places = owner * MAX_CANDIDATES + column
    padded = logits.new_full((decisions * MAX_CANDIDATES,), -torch.inf).scatter(0, places, logits)
    return padded.view(decisions, MAX_CANDIDATES), places


@kernel
def draw_one(logits: np.ndarray, moves: CardSet, sharpness: float, noise: int) -> tuple[int, float]:
    """`sample` for kernels: a place among `moves` and its chance. This uses up `logits` [A]."""
    odds, size = logits, count(moves)
    top, total = -math.inf, 0.0
    for place in range(size):
        odds[place] = logits[lowest(moves)] * sharpness
        top, moves = max(top, odds[place]), moves & moves - 1
    for place in range(size):
        odds[place] = math.exp(odds[place] - top)
        total += odds[place]
    chosen, left = 0, fraction(noise) * total
    for place in range(size):
        if left >= 0 and odds[place] > 0:
            chosen = place
        left -= odds[place]
    return chosen, odds[chosen] / total
