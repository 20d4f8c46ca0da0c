"""What the policy network is given: features of a seat's view, and of each card it may choose.

Everything here is computed from views, so no hidden card can reach the policy.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hearts_env.engine.bits import bit, count, lowest
from hearts_env.engine.jit import kernel
from hearts_env.engine.ranks import distinct_moves
from hearts_env.engine.state import PUBLIC, VIEW
from hearts_env.engine.view import finish_view
from hearts_env.nn.features.v1_critic import write_critic
from hearts_env.nn.features.v1_policy import CARD_FEATURES, write_card, write_table
from hearts_env.nn.features.v2_critic import write_suit, write_suit_critic
from hearts_env.nn.features.v2_playouts import TAKEN
from hearts_env.nn.layers import input_sizes

from .rows import Records, for_rows

MAX_CANDIDATES = 17
_PUBLIC_WORDS = PUBLIC.itemsize // 8


def seats_of(packed: np.ndarray) -> int:
    return int(packed["players"][0])


class Features(NamedTuple):
    """A ragged batch: n decisions with m candidate actions in all."""

    table: Tensor
    """float32 [n, table_size(players)]."""
    cards: Tensor
    """float32 [m, CARD_FEATURES]."""
    owner: Tensor
    """int64 [m]: the decision that each candidate belongs to, ascending."""
    action: Tensor
    """int64 [m]: the action that each candidate stands for."""
    starts: Tensor
    """int64 [n]: with `ends`, where each decision's candidates lie."""
    ends: Tensor


def movers_views(states: Records, packed: np.ndarray) -> Records:
    views = Records.empty(len(states), VIEW, states.device)
    # Both records start with PUBLIC, which a GPU kernel would copy byte by byte.
    views.words[:, :_PUBLIC_WORDS] = states.words[:, :_PUBLIC_WORDS]
    for_rows(_finish_views, states, packed, views)
    return views


def featurize(views: Records, packed: np.ndarray, scores_shown: Tensor) -> Features:
    """The features of VIEWs [n]. `scores_shown` (bool [n]) is False to play for the margin."""
    counts = views.words.new_empty(len(views))
    for_rows(_count_candidates, views, packed, counts)
    ends, total = counts.cumsum(0), int(counts.sum())
    features = Features(
        counts.new_zeros(len(views), input_sizes(seats_of(packed)).table, dtype=torch.float32),
        counts.new_zeros(total, CARD_FEATURES, dtype=torch.float32),
        counts.new_empty(total),
        counts.new_empty(total),
        ends - counts,
        ends,
    )
    for_rows(_fill, views, packed, scores_shown, *features[:-1])
    return features


@kernel
def spread_over_equals(views: np.ndarray, packed: np.ndarray, chances: np.ndarray) -> None:
    """Share each candidate's entry in `chances` [n, A] with the legal cards that it stands for."""
    for row in range(len(views)):
        legal = views[row].legal
        kept = distinct_moves(views[row].public, packed[0], legal)
        while kept:
            card = lowest(kept)
            equals = legal & bit(card + 1) - 1
            kept, legal = kept & kept - 1, legal ^ equals
            share = chances[row, card] / count(equals)
            while equals:
                chances[row, lowest(equals)] = share
                equals &= equals - 1


@kernel
def _finish_views(
    first: int, stop: int, states: np.ndarray, packed: np.ndarray, views: np.ndarray
) -> None:
    for row in range(first, stop):
        finish_view(states[row], packed[0], states[row].turn, views[row])


@kernel
def _count_candidates(
    first: int, stop: int, views: np.ndarray, packed: np.ndarray, counts: np.ndarray
) -> None:
    for row in range(first, stop):
        counts[row] = count(distinct_moves(views[row].public, packed[0], views[row].legal))


@kernel
def _fill(
    first: int,
    stop: int,
    views: np.ndarray,
    packed: np.ndarray,
    scores_shown: np.ndarray,
    table: np.ndarray,
    cards: np.ndarray,
    owner: np.ndarray,
    action: np.ndarray,
    starts: np.ndarray,
) -> None:
    rules = packed[0]
    for row in range(first, stop):
        view, filled = views[row], starts[row]
        write_table(table[row], view, rules, scores_shown[row])
        choices = distinct_moves(view.public, rules, view.legal)
        while choices:
            owner[filled], action[filled] = row, lowest(choices)
            write_card(cards[filled], view, rules, lowest(choices))
            choices &= choices - 1
            filled += 1


def critic_features(states: Records, packed: np.ndarray, scores_shown: Tensor) -> Tensor:
    """float32 [n, critic size] for STATEs [n]."""
    size = input_sizes(seats_of(packed)).critic
    out = states.words.new_zeros(len(states), size, dtype=torch.float32)
    for_rows(_fill_critic, states, movers_views(states, packed), packed, scores_shown, out)
    return out


def suit_features(
    states: Records, packed: np.ndarray, scores_shown: Tensor
) -> tuple[Tensor, Tensor]:
    """float32 [n, table size] and [n, 4, suit size] for STATEs [n]."""
    rows, players = len(states), seats_of(packed)
    table = states.words.new_zeros(
        rows, input_sizes(players).suit_critic_table, dtype=torch.float32
    )
    suits = table.new_zeros(rows, 4, input_sizes(players).suit_critic_suit)
    scratch = states.words.new_empty(rows, TAKEN + 1, players)
    views = movers_views(states, packed)
    for_rows(_fill_suits, states, views, packed, scores_shown, scratch, table, suits)
    return table, suits


@kernel
def _fill_critic(
    first: int,
    stop: int,
    states: np.ndarray,
    views: np.ndarray,
    packed: np.ndarray,
    scores_shown: np.ndarray,
    out: np.ndarray,
) -> None:
    for row in range(first, stop):
        write_critic(out[row], states[row], views[row], packed[0], scores_shown[row])


@kernel
def _fill_suits(
    first: int,
    stop: int,
    states: np.ndarray,
    views: np.ndarray,
    packed: np.ndarray,
    scores_shown: np.ndarray,
    scratch: np.ndarray,
    table: np.ndarray,
    suits: np.ndarray,
) -> None:
    rules = packed[0]
    for row in range(first, stop):
        view, seats = views[row], scratch[row]
        write_suit_critic(table[row], states[row], view, rules, scores_shown[row], seats)
        for suit in range(4):
            write_suit(suits[row, suit], view.public, rules, seats, suit)
