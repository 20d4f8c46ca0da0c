"""What the critic and the belief network learn, which is the same under every algorithm."""

import math

import torch
from torch import Tensor, nn

from ..networks.features import movers_views
from ..networks.modules import Belief, Critic
from ..rollout.selfplay import Rollout
from ..rollout.targets import IGNORED, Targets, belief_labels
from ..system.device import Hardware
from .minibatches import Examples

LEAST_ERROR = 0.05
"""So that the states which the critic gets right are drawn too."""
BELIEF_SHARE = 0.06
"""The share of decisions that the belief network trains on."""
MINIBATCHES_PER_BELIEF_STEP = 10


def critic_examples(targets: Targets) -> Examples:
    """States of one deal are much alike, so the critic loses little by seeing only some, and least
    if those are the ones that it gets wrong.
    """
    errors = targets.advantages.norm(dim=1) + LEAST_ERROR
    rows = torch.arange(len(errors), device=errors.device)
    return Examples(rows, torch.ones_like(errors), (targets.to_come,), errors)


def critic_loss(critic: Critic, rollout: Rollout, examples: Examples, hardware: Hardware) -> Tensor:
    rows, weight, (to_come,), _ = examples
    with hardware.autocast():
        values = critic(rollout.states[rows], rollout.packed, rollout.in_match[rows])
    return weight @ (values - to_come).square().mean(dim=1)


def belief_minibatches(rollout: Rollout, steps: int) -> list[Examples]:
    """Fewer than the `steps` that the other networks take."""
    rows = torch.randperm(len(rollout), device=rollout.table.device)
    rows = rows[: round(len(rollout) * BELIEF_SHARE)]
    count = math.ceil(steps / MINIBATCHES_PER_BELIEF_STEP)
    return Examples(rows, torch.ones_like(rows)).minibatches(1, count)


def belief_loss(belief: Belief, rollout: Rollout, examples: Examples, hardware: Hardware) -> Tensor:
    """Cross-entropy per hidden card."""
    states, packed = rollout.states[examples.rows], rollout.packed
    with hardware.autocast():
        logits = belief(movers_views(states, packed), packed)
    holders = belief_labels(states, packed)
    total = nn.functional.cross_entropy(logits, holders, ignore_index=IGNORED, reduction="sum")
    return total / (holders != IGNORED).sum().clamp(min=1)
