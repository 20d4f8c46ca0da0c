"""Drawing the decisions that have most to teach, with weights that undo the preference."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from hearts_env import HeartsError


class Weighted(NamedTuple):
    rows: Tensor
    weight: Tensor

    def split(self, parts: int) -> list["Weighted"]:
        """Minibatches, each with weights that sum to 1."""
        pairs = zip(self.rows.tensor_split(parts), self.weight.tensor_split(parts), strict=True)
        return [Weighted(rows, weight / weight.sum()) for rows, weight in pairs]


def draw_rows(priority: Tensor, wanted: float) -> Weighted:
    """Up to about `wanted` rows, shuffled, each with a chance by its priority.

    A weight is the inverse of the chance, which keeps the gradient's mean as it was.
    """
    total = priority.sum()
    if not total.isfinite():  # No row would be drawn, and the run would go on learning nothing.
        raise HeartsError("A network's outputs are not finite. Try a lower ppo.learning_rate.")
    chance = (priority * (wanted / (total + 1e-8))).clamp(max=1)
    shuffled = torch.randperm(len(priority), device=priority.device)
    rows = shuffled[torch.rand_like(chance) < chance[shuffled]]
    return Weighted(rows, 1 / chance[rows])


def draw_share(priority: Tensor, share: float) -> Weighted:
    """As `draw_rows`, but a share of 1 takes every row."""
    return draw_rows(priority, math.inf if share == 1 else share * len(priority))
