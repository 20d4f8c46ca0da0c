"""The networks' inputs as tensors, on either device. `nn.features.rows` writes each row.

The policy's and the belief network's are made from views, so no hidden card can reach them.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hearts_env.engine.bits import count, lowest
from hearts_env.engine.jit import kernel
from hearts_env.engine.ranks import distinct_moves
from hearts_env.engine.state import PUBLIC, VIEW
from hearts_env.engine.view import finish_view
from hearts_env.nn.features.rows import (
    belief_row,
    card_row,
    critic_row,
    suit_critic_rows,
    table_row,
)
from hearts_env.nn.features.v2_playouts import TAKEN
from hearts_env.nn.layers import input_sizes

from ..system.structs import StructTensor, launch

_PUBLIC_WORDS = PUBLIC.itemsize // 8


def seats_of(packed: np.ndarray) -> int:
    return int(packed["players"][0])


class Features(NamedTuple):
    """A ragged batch: n decisions with m candidate actions in all."""

    table: Tensor
    """float32 [n, table_size(players)]."""
    cards: Tensor
    """float32 [m, card size]."""
    owner: Tensor
    """int64 [m]: the decision that each candidate belongs to, ascending."""
    action: Tensor
    """int64 [m]: the action that each candidate stands for."""
    starts: Tensor
    """int64 [n]: with `ends`, where each decision's candidates lie."""
    ends: Tensor


def movers_views(states: StructTensor, packed: np.ndarray) -> StructTensor:
    views = StructTensor.empty(len(states), VIEW, states.device)
    # Both records start with PUBLIC, which a GPU kernel would copy byte by byte.
    views.words[:, :_PUBLIC_WORDS] = states.words[:, :_PUBLIC_WORDS]
    launch(_finish_views, states, packed, views)
    return views


def featurize(
    views: StructTensor, packed: np.ndarray, scores_shown: Tensor, any_rules: bool = False
) -> Features:
    """The features of VIEWs [n]. `scores_shown` (bool [n]) is False to play for the margin."""
    counts, sizes = views.words.new_empty(len(views)), input_sizes(seats_of(packed), any_rules)
    launch(_count_candidates, views, packed, counts)
    ends, total = counts.cumsum(0), int(counts.sum())
    features = Features(
        counts.new_zeros(len(views), sizes.table, dtype=torch.float32),
        counts.new_zeros(total, sizes.card, dtype=torch.float32),
        counts.new_empty(total),
        counts.new_empty(total),
        ends - counts,
        ends,
    )
    launch(_fill, views, packed, scores_shown, any_rules, *features[:-1])
    return features


def belief_features(views: StructTensor, packed: np.ndarray, any_rules: bool = False) -> Tensor:
    """float32 [n, belief size] for VIEWs [n]."""
    size = input_sizes(seats_of(packed), any_rules).belief
    out = views.words.new_zeros(len(views), size, dtype=torch.float32)
    launch(_fill_belief, views, packed, any_rules, out)
    return out


@kernel
def _fill_belief(
    first: int, stop: int, views: np.ndarray, packed: np.ndarray, any_rules: bool, out: np.ndarray
) -> None:
    for row in range(first, stop):
        belief_row(out[row], views[row], packed[0], any_rules)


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
    any_rules: bool,
    table: np.ndarray,
    cards: np.ndarray,
    owner: np.ndarray,
    action: np.ndarray,
    starts: np.ndarray,
) -> None:
    rules = packed[0]
    for row in range(first, stop):
        view, filled, shown = views[row], starts[row], scores_shown[row]
        table_row(table[row], view, rules, shown, any_rules)
        choices = distinct_moves(view.public, rules, view.legal)
        while choices:
            owner[filled], action[filled] = row, lowest(choices)
            card_row(cards[filled], view, rules, shown, any_rules, lowest(choices))
            choices &= choices - 1
            filled += 1


def critic_features(
    states: StructTensor, packed: np.ndarray, scores_shown: Tensor, any_rules: bool = False
) -> Tensor:
    """float32 [n, critic size] for STATEs [n]."""
    size = input_sizes(seats_of(packed), any_rules).critic
    out = states.words.new_zeros(len(states), size, dtype=torch.float32)
    launch(_fill_critic, states, movers_views(states, packed), packed, scores_shown, any_rules, out)
    return out


def suit_features(
    states: StructTensor, packed: np.ndarray, scores_shown: Tensor, any_rules: bool = False
) -> tuple[Tensor, Tensor]:
    """float32 [n, table size] and [n, 4, suit size] for STATEs [n]."""
    rows, players = len(states), seats_of(packed)
    sizes = input_sizes(players, any_rules)
    table = states.words.new_zeros(rows, sizes.suit_critic_table, dtype=torch.float32)
    suits = table.new_zeros(rows, 4, sizes.suit_critic_suit)
    scratch = states.words.new_empty(rows, TAKEN + 1, players)
    views = movers_views(states, packed)
    launch(_fill_suits, states, views, packed, scores_shown, any_rules, scratch, table, suits)
    return table, suits


@kernel
def _fill_critic(
    first: int,
    stop: int,
    states: np.ndarray,
    views: np.ndarray,
    packed: np.ndarray,
    scores_shown: np.ndarray,
    any_rules: bool,
    out: np.ndarray,
) -> None:
    for row in range(first, stop):
        critic_row(out[row], states[row], views[row], packed[0], scores_shown[row], any_rules)


@kernel
def _fill_suits(
    first: int,
    stop: int,
    states: np.ndarray,
    views: np.ndarray,
    packed: np.ndarray,
    scores_shown: np.ndarray,
    any_rules: bool,
    scratch: np.ndarray,
    table: np.ndarray,
    suits: np.ndarray,
) -> None:
    for row in range(first, stop):
        state, view, shown, seats = states[row], views[row], scores_shown[row], scratch[row]
        suit_critic_rows(table[row], suits[row], state, view, packed[0], shown, any_rules, seats)
