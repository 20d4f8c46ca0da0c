"""Importance sampling: drawing the decisions that have most to teach, in minibatches."""

import dataclasses
import functools
import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from hearts_env import HeartsError

from ..networks.inputs import Inputs
from ..networks.model import Outputs
from ..rollout.sampling import log_probabilities
from ..rollout.selfplay import Rollout
from ..rollout.targets import belief_labels


class Examples(NamedTuple):
    """What a network learns from some of a rollout's decisions. Each tensor has a row for each."""

    rows: Tensor
    """Of the rollout."""
    weight: Tensor
    labels: tuple[Tensor, ...] = ()
    """Whatever the loss needs."""
    priority: Tensor | None = None
    """How much each has to teach. Without it all are learned from, in this order."""

    def minibatches(self, share: float, count: int) -> list["Examples"]:
        """From about that share of the examples. The weights of each sum to 1."""
        drawn, weight = torch.arange(len(self.rows)).to(self.rows), self.weight
        if self.priority is not None:
            drawn, rarity = draw_rows(self.priority, math.inf if share == 1 else share * len(drawn))
            weight = rarity * weight[drawn]
        return [
            Examples(self.rows[at], part / part.sum(), tuple(label[at] for label in self.labels))
            for at, part in zip(drawn.tensor_split(count), weight.tensor_split(count), strict=True)
        ]


@dataclasses.dataclass
class Minibatch:
    """What an algorithm's loss and `hooks.loss` are given: n decisions, with m candidates."""

    rollout: Rollout
    rows: Tensor
    weight: Tensor
    """float32 [n], with a sum of 1: the importance weights."""
    labels: tuple[Tensor, ...]
    features: Inputs
    policy: nn.Module
    logits: Tensor
    """float32 [m], with their gradient."""
    outputs: Outputs
    progress: float

    @functools.cached_property
    def log_probs(self) -> Tensor:
        return log_probabilities(self.features, self.logits)

    @functools.cached_property
    def entropy(self) -> Tensor:
        return -self.weight[self.features.owner] @ (self.log_probs.exp() * self.log_probs)

    @functools.cached_property
    def holders(self) -> Tensor:
        """int64 [n, 52]: the hidden truth, as `belief_labels` gives it."""
        return belief_labels(self.rollout.states[self.rows], self.rollout.packed)

    def at(self, values: Tensor, place: Tensor) -> Tensor:
        """Of `values` [m], each decision's [n] at that place among its candidates."""
        return values.gather(0, self.features.starts + place)


def draw_rows(priority: Tensor, wanted: float) -> tuple[Tensor, Tensor]:
    """Up to about `wanted` rows, shuffled, each with a chance by its priority.

    With them comes each one's importance weight: the inverse of its chance.
    """
    total = priority.sum()
    if not total.isfinite():  # No row would be drawn, and the run would go on learning nothing.
        raise HeartsError("A network's outputs are not finite. Try a lower training.learning_rate.")
    chance = (priority * (wanted / (total + 1e-8))).clamp(max=1)
    shuffled = torch.randperm(len(priority), device=priority.device)
    rows = shuffled[torch.rand_like(chance) < chance[shuffled]]
    return rows, 1 / chance[rows]
