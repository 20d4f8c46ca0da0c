"""Guessing who holds each hidden card from what the pass and the play reveal. Search uses this."""

import numpy as np
import torch
from torch import Tensor, nn

from hearts_env.engine.bits import lowest
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import seat_after
from hearts_env.engine.state import PLAYING
from hearts_env.nn.features.v1_policy import write_belief
from hearts_env.nn.layers import input_sizes

from .features import seats_of
from .rows import Records, for_rows

IGNORED = -100


def belief_features(views: Records, packed: np.ndarray) -> Tensor:
    """The policy's table features, and the observation for the exact cards that they sum up."""
    size = input_sizes(seats_of(packed)).belief
    out = views.words.new_zeros(len(views), size, dtype=torch.float32)
    for_rows(_fill, views, packed, out)
    return out


def belief_loss(logits: Tensor, states: Records, packed: np.ndarray) -> Tensor:
    """Cross-entropy per hidden card, for logits [n, players - 1, 52]."""
    holders = states.words.new_full((len(states), 52), IGNORED)
    for_rows(_write_holders, states, packed, holders)
    total = nn.functional.cross_entropy(logits, holders, ignore_index=IGNORED, reduction="sum")
    return total / (holders != IGNORED).sum().clamp(min=1)


@kernel
def _fill(first: int, stop: int, views: np.ndarray, packed: np.ndarray, out: np.ndarray) -> None:
    for row in range(first, stop):
        write_belief(out[row], views[row], packed[0])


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
