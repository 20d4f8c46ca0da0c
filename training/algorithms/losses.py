"""What each network minimises over a minibatch."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from hearts_env.engine.bits import lowest
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import seat_after
from hearts_env.engine.state import PLAYING
from hearts_env.nn.layers import POINTS_PER_LOGIT

from ..networks.inputs import Inputs
from ..rollout.sampling import Draw, log_probabilities
from ..rollout.selfplay import Rollout
from ..system.structs import StructTensor, launch
from .minibatches import Weighted

IGNORED = -100

Loss = tuple[Tensor, dict[str, Tensor]]
"""A loss, and figures to watch."""


class Examples(NamedTuple):
    """What the policy learns from: a move at each of some decisions, and how good it was."""

    rows: Tensor
    """Of the rollout."""
    place: Tensor
    """The move's, among the decision's candidates."""
    advantage: Tensor
    weight: Tensor

    def take(self, drawn: Weighted) -> "Examples":
        at = drawn.rows
        return Examples(self.rows[at], self.place[at], self.advantage[at], drawn.weight)


class Minibatch(NamedTuple):
    rollout: Rollout
    features: Inputs
    made: Draw
    examples: Examples
    """Their weights sum to 1."""


def ppo_loss(logits: Tensor, batch: Minibatch, clip: float, entropy_bonus: float) -> Loss:
    features, (_, place, advantage, weight) = batch.features, batch.examples
    log_probs = log_probabilities(features, logits)
    log_ratio = log_probs.gather(0, features.starts + place) - batch.made.probability.log()
    ratio = log_ratio.exp()
    clipped = ratio.clamp(1 - clip, 1 + clip)
    gain = weight @ torch.minimum(ratio * advantage, clipped * advantage)
    entropy = -weight[features.owner] @ (log_probs.exp() * log_probs)
    return -gain - entropy_bonus * entropy, {
        "kl": weight @ (ratio - 1 - log_ratio),
        "clip_fraction": weight @ (ratio != clipped).float(),
        "entropy": entropy,
        "entropy_bonus": torch.tensor(entropy_bonus),
    }


def gap_loss(logits: Tensor, batch: Minibatch) -> Loss:
    """The gap between an alternative's logit and that of the move made learns its advantage."""
    features, (_, place, advantage, weight) = batch.features, batch.examples
    alternative = logits.gather(0, features.starts + place)
    made = logits.gather(0, features.starts + batch.made.place)
    error = weight @ (POINTS_PER_LOGIT * (alternative - made) - advantage).square()
    log_probs = log_probabilities(features, logits.detach())
    entropy = -(log_probs.exp() @ log_probs) / max(len(place), 1)
    return error, {"gap_loss": error, "entropy": entropy}


def critic_loss(values: Tensor, targets: Tensor, weight: Tensor) -> Tensor:
    return weight @ (values - targets).square().mean(dim=1)


def belief_loss(logits: Tensor, holders: Tensor) -> Tensor:
    """Cross-entropy per hidden card, for logits [n, players - 1, 52]."""
    total = nn.functional.cross_entropy(logits, holders, ignore_index=IGNORED, reduction="sum")
    return total / (holders != IGNORED).sum().clamp(min=1)


def belief_labels(states: StructTensor, packed: np.ndarray) -> Tensor:
    """Who holds each card, int64 [n, 52]: 0 is the mover's left. IGNORED if it is not hidden."""
    holders = states.words.new_full((len(states), 52), IGNORED)
    launch(_write_holders, states, packed, holders)
    return holders


@kernel
def _write_holders(
    first: int, stop: int, states: np.ndarray, packed: np.ndarray, holders: np.ndarray
) -> None:
    players = packed[0].players
    for row in range(first, stop):
        state = states[row]
        if state.public.phase == PLAYING:
            for place in range(1, players):
                cards = state.hands[seat_after(state.turn, place, players)]
                cards &= ~state.passed[state.turn]
                while cards:
                    holders[row, lowest(cards)] = place - 1
                    cards &= cards - 1
