"""The networks of `layers`, compiled. Each `network` is a NETWORK."""

import math
from typing import Any

import numpy as np

from hearts_env.engine.bits import CardSet, lowest
from hearts_env.engine.chance import derive, fraction
from hearts_env.engine.jit import kernel
from hearts_env.engine.ranks import distinct_moves
from hearts_env.engine.state import PackedRules, State, View
from hearts_env.engine.view import fill_view
from hearts_env.nn.features.v1_critic import write_critic
from hearts_env.nn.features.v1_policy import write_belief, write_card, write_table
from hearts_env.nn.features.v2_critic import write_suit, write_suit_critic
from hearts_env.nn.features.v2_playouts import TAKEN
from hearts_env.nn.features.v3_rules import (
    write_belief_by_rules,
    write_card_by_rules,
    write_rules,
    write_suit_by_rules,
)
from hearts_env.nn.matrix import local_array, multiply
from hearts_env.rules import MAX_SEATS

PackedNetwork = Any
_MOST_ACTIONS = 64
_FIRST: Any = np.int64(0)  # For a literal 0, Numba would compile a second copy of the callee.


@kernel
def _linear(network: PackedNetwork, layer: int, given: np.ndarray, out: np.ndarray) -> None:
    multiply(network.address[layer], network.inputs[layer], network.outputs[layer], given, out)


@kernel
def _stack(network: PackedNetwork, first: int, last: int, hidden: np.ndarray) -> None:
    """Apply those layers in place, with a ReLU after all but the last."""
    for layer in range(first, last):
        _linear(network, layer, hidden, hidden)
        for unit in range(np.uint64(network.outputs[layer])):
            hidden[unit] = hidden[unit] if hidden[unit] > 0 else np.float32(0)
    _linear(network, last, hidden, hidden)


@kernel
def _reglu(network: PackedNetwork, layer: int, given: np.ndarray, out: np.ndarray) -> int:
    """Returns the width of the result."""
    _linear(network, layer, given, out)
    width = network.outputs[layer] // 2
    values = out[width:]
    for unit in range(np.uint64(width)):
        out[unit] = (out[unit] if out[unit] > 0 else np.float32(0)) * values[unit]
    return width


@kernel
def _clear(network: PackedNetwork, layer: int, row: np.ndarray) -> None:
    """Ready a row for the features that a layer reads."""
    for at in range(np.uint64(network.inputs[layer])):
        row[at] = 0


@kernel
def _add(out: np.ndarray, more: np.ndarray, size: int) -> None:
    for at in range(np.uint64(size)):
        out[at] += more[at]


@kernel
def write_logits(
    network: PackedNetwork, view: View, rules: PackedRules, moves: CardSet, logits: np.ndarray
) -> None:
    """Write the policy's logit for each of `moves` into `logits` [A]."""
    film, card = local_array(network.room, np.float32), local_array(network.room, np.float32)
    width = network.outputs[network.branch + 1]
    _clear(network, _FIRST, film)
    shown = network.scores_shown and rules.deals != 1
    write_table(film, view, rules, shown)
    if network.any_rules:
        write_rules(film, network.inputs[0], view, rules, shown)
    _stack(network, _FIRST, network.branch, film)
    gain = film[width:]
    while moves:
        _clear(network, network.branch + 1, card)
        write_card(card, view, rules, lowest(moves))
        if network.any_rules:
            end = network.inputs[network.branch + 1]
            write_card_by_rules(card, end, view, rules, lowest(moves), shown)
        _linear(network, network.branch + 1, card, card)
        for unit in range(np.uint64(width)):
            mixed = film[unit] + card[unit] * gain[unit]
            card[unit] = mixed if mixed > 0 else np.float32(0)
        _stack(network, network.branch + 2, network.depth - 1, card)
        logits[lowest(moves)] = card[0]
        moves &= moves - 1


@kernel
def best_move(network: PackedNetwork, view: View, rules: PackedRules, noise: int) -> int:
    moves = distinct_moves(view.public, rules, view.legal)
    best = lowest(moves)
    if moves & moves - 1:
        logits = local_array(_MOST_ACTIONS, np.float32)
        write_logits(network, view, rules, moves, logits)
        while moves:
            if network.sampled:  # The highest after Gumbel noise is a draw from the softmax.
                logits[lowest(moves)] -= math.log(-math.log(fraction(derive(noise, lowest(moves)))))
            if logits[lowest(moves)] > logits[best]:
                best = lowest(moves)
            moves &= moves - 1
    return best


@kernel
def fill_logits(
    networks: np.ndarray, views: np.ndarray, packed: np.ndarray, logits: np.ndarray
) -> None:
    """Write `logits` [n, A] at each view's distinct moves, and leave the rest."""
    for row in range(len(views)):
        moves = distinct_moves(views[row].public, packed[0], views[row].legal)
        write_logits(networks[0], views[row], packed[0], moves, logits[row])


@kernel
def fill_holder_logits(
    networks: np.ndarray, views: np.ndarray, packed: np.ndarray, logits: np.ndarray
) -> None:
    """Write the belief network's `logits` [n, (players - 1) * 52] for who holds each card."""
    network = networks[0]
    hidden = local_array(network.room, np.float32)
    for row in range(len(views)):
        _clear(network, _FIRST, hidden)
        if network.any_rules:
            write_belief_by_rules(hidden[: network.inputs[0]], views[row], packed[0])
        else:
            write_belief(hidden[: network.inputs[0]], views[row], packed[0])
        _stack(network, _FIRST, network.depth - 1, hidden)
        for at in range(logits.shape[1]):
            logits[row, at] = hidden[at]


@kernel
def judge(
    network: PackedNetwork, state: State, rules: PackedRules, view: View, out: np.ndarray
) -> None:
    """Write what the critic expects the rest of the deal to bring, in units, by slot.

    `out` needs `network.room` floats, and `view` is scratch.
    """
    fill_view(state, rules, state.turn, view)
    _clear(network, _FIRST, out)
    if network.any_rules:
        write_rules(out, network.inputs[0], view, rules, network.scores_shown)
    if not network.branch:
        write_critic(out, state, view, rules, network.scores_shown)
        _stack(network, _FIRST, network.depth - 1, out)
        return
    seats = local_array((TAKEN + 1, MAX_SEATS), np.int64)
    suits, part = local_array(network.room, np.float32), local_array(network.room, np.float32)
    write_suit_critic(out, state, view, rules, network.scores_shown, seats)
    _linear(network, _FIRST, out, out)
    for suit in range(4):
        _clear(network, network.branch, part)
        write_suit(part, view.public, rules, seats, suit)
        if network.any_rules:
            end = network.inputs[network.branch]
            write_suit_by_rules(part, end, view.public, rules, seats, suit)
        width = _reglu(network, network.branch, part, part)
        for unit in range(width):
            suits[suit * width + unit] = part[unit]
    _linear(network, network.branch + 1, suits, part)
    _add(out, part, network.outputs[0])
    for layer in range(network.branch + 2, network.depth - 1, 2):
        _reglu(network, layer, out, part)
        _linear(network, layer + 1, part, part)
        _add(out, part, network.outputs[0])
    _linear(network, network.depth - 1, out, out)
