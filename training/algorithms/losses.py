"""What the critic and the belief network learn, which is the same under every algorithm."""

import math

import torch
from torch import Tensor, nn

from ..networks.features import movers_views
from ..rollout.selfplay import Rollout
from ..rollout.targets import IGNORED, Targets, belief_labels
from .minibatches import Examples

LEAST_ERROR = 0.05
"""So that the states which the critic gets right are drawn too."""
BELIEF_SHARE = 0.06
"""The share of decisions that the belief network trains on."""
MINIBATCHES_PER_BELIEF_STEP = 10


def critic_minibatches(
    rollout: Rollout, targets: Targets, share: float, steps: int
) -> list[Examples]:
    """A deal's states are much alike, so it is enough to see some: most often those got wrong."""
    errors = targets.advantages.norm(dim=1) + LEAST_ERROR
    examples = Examples(rollout, rollout.rows, torch.ones_like(errors), (targets.to_come,), errors)
    return examples.minibatches(share, steps)


def critic_loss(critic: nn.Module, examples: Examples) -> Tensor:
    rollout, rows, weight, (to_come,), _ = examples
    with rollout.episodes.hardware.autocast():
        values = critic(rollout.states[rows], rollout.packed, rollout.in_match[rows])
    return weight @ (values - to_come).square().mean(dim=1)


def belief_minibatches(rollout: Rollout, steps: int) -> list[Examples]:
    """Fewer than the `steps` that the other networks take."""
    rows = torch.randperm(len(rollout), device=rollout.rows.device)
    rows = rows[: round(len(rollout) * BELIEF_SHARE)]
    count = math.ceil(steps / MINIBATCHES_PER_BELIEF_STEP)
    return Examples(rollout, rows, torch.ones_like(rows)).minibatches(1, count)


def belief_loss(belief: nn.Module, examples: Examples) -> Tensor:
    """Cross-entropy per hidden card."""
    states, packed = examples.rollout.states[examples.rows], examples.rollout.packed
    with examples.rollout.episodes.hardware.autocast():
        logits = belief(movers_views(states, packed), packed)
    holders = belief_labels(states, packed)
    total = nn.functional.cross_entropy(logits, holders, ignore_index=IGNORED, reduction="sum")
    return total / (holders != IGNORED).sum().clamp(min=1)
