"""Drawing deals that fit a view, each with the same probability unless odds are given.

The loose cards are dealt in a fixed order. How much room each seat has left then says which card
is next, so one table, indexed by those rooms, counts the ways to finish the deal. Giving each card
to a seat in proportion to those counts is uniform, and never meets a dead end. With odds, each way
counts for the product of its cards' odds. Cards that may not be passed weigh on it too, as
`sampling_passes` explains.
"""

import math
from typing import Any

import numpy as np

from hearts_env.engine.bits import CardSet, bit, count, lowest
from hearts_env.engine.chance import below, derive, fraction
from hearts_env.engine.jit import inline_kernel, kernel
from hearts_env.engine.sampling.clues import CLUES, gather_clues, opening_fits
from hearts_env.engine.sampling.passes import draw_passes, weigh_passes
from hearts_env.engine.state import (
    BY_SEAT,
    NONE,
    RUNNING,
    PackedRules,
    State,
    View,
    record_dtype,
)
from hearts_env.rules import MAX_SEATS, Rules

Plan = Any

PLAN = record_dtype(
    clues=CLUES,
    pile=(np.int64, 52),  # The loose cards. The last is dealt first.
    unconstrained=np.int64,  # The first so many of the pile may go anywhere.
    late=np.int64,  # The first so many are dealt after the cards that `_check_rooms` judges.
    stride=(np.int64, MAX_SEATS + 1),  # What a unit of each seat's room adds to an index of `ways`.
    room=BY_SEAT,  # Scratch.
    odds=(np.float64, (MAX_SEATS, 52)),
    even=np.int64,  # All cards, or with odds none: those that a plain shuffle may place.
)

MAX_TRIES = 100_000
"""For the rare rules under which a draw can be refused. Far more than they need."""


def new_workspace(rules: Rules, odds: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """One PLAN, and its table of `ways`. Each thread needs its own.

    `odds` [players - 1, 52], all above 0, say how likely each other seat is to hold each card.
    """
    plans = np.zeros(1, PLAN)
    plans["odds"][0, 1 : rules.players] = 1 if odds is None else odds
    plans["even"] = -1 if odds is None else 0
    return plans, np.empty((rules.hand_size + 1) ** (rules.players - 1))


@kernel
def prepare(view: View, rules: PackedRules, plan: Plan, ways: np.ndarray) -> bool:
    """Get ready to `draw` for the view of a seat to move. False if no deal fits it."""
    clues = plan.clues
    if not gather_clues(view, rules, clues):
        return False
    anywhere = clues.loose & plan.even
    plan.stride[1] = 1
    for seat in range(1, rules.players):
        anywhere &= clues.may_hold[seat]
        plan.stride[seat + 1] = plan.stride[seat] * (clues.room[seat] + 1)
    # Dealing the harmless cards first lets one test, when they run out, rule out every misdeal.
    # Cards that may not be passed need that place more, and `draw` then refuses the misdeals.
    early = clues.loose & ~rules.penalty_cards if clues.needy else 0
    if clues.narrow_pass:
        early = clues.loose & rules.unpassable
    anywhere &= ~early
    plan.unconstrained = _stack(plan, 0, anywhere)
    plan.late = _stack(plan, plan.unconstrained, clues.loose & ~anywhere & ~early)
    size = _stack(plan, plan.late, early)
    if size == plan.unconstrained and not clues.needy and not clues.narrow_pass:
        return True
    _count_ways(view, rules, plan, ways)
    return ways[plan.stride[rules.players] - 1] > 0


@kernel
def _stack(plan: Plan, size: int, cards: CardSet) -> int:
    while cards:
        plan.pile[size] = lowest(cards)
        cards &= cards - 1
        size += 1
    return size


@inline_kernel
def _share(plan: Plan, ways: np.ndarray, index: int, card: int, seat: int) -> float:
    """The ways to finish that give the next card to `seat`."""
    if plan.room[seat] and plan.clues.may_hold[seat] & bit(card):
        return ways[index - plan.stride[seat]] * plan.odds[seat, card]
    return 0.0


@inline_kernel
def _ways_on(rules: PackedRules, plan: Plan, ways: np.ndarray, index: int, left: int) -> float:
    total, card = 0.0, plan.pile[left - 1]
    for seat in range(1, rules.players):
        total += _share(plan, ways, index, card, seat)
    return total


@kernel
def _count_ways(view: View, rules: PackedRules, plan: Plan, ways: np.ndarray) -> None:
    clues, room, left = plan.clues, plan.room, 0
    judged = plan.late if clues.needy or clues.narrow_pass else NONE
    for seat in range(rules.players):
        room[seat] = 0
    for index in range(plan.stride[rules.players]):
        total = _ways_on(rules, plan, ways, index, left) if left else 1.0
        if left == judged and total:
            total *= _check_rooms(view, rules, plan)
        ways[index] = total
        for seat in range(1, rules.players):  # On to the next rooms, as an odometer turns.
            if room[seat] < clues.room[seat]:
                room[seat] += 1
                left += 1
                break
            left -= room[seat]
            room[seat] = 0


@kernel
def _check_rooms(view: View, rules: PackedRules, plan: Plan) -> float:
    """The weight of dealing the early cards so as to leave `plan.room`; 0 if no deal does."""
    clues = plan.clues
    if clues.narrow_pass:
        for seat in range(1, rules.players):
            known = count((clues.holds[seat] | view.public.played_by[seat]) & rules.unpassable)
            clues.unpassable_held[seat] = known + clues.room[seat] - plan.room[seat]
        weight = weigh_passes(view, rules, clues, math.inf)
        # Odds already say where such cards tend to be.
        return weight if plan.even or not weight else 1.0
    for seat in range(1, rules.players):
        if clues.needy & bit(seat) and plan.room[seat] == clues.room[seat]:
            return 0.0
    return 1.0


@kernel
def _is_misdeal(rules: PackedRules, plan: Plan, hands: np.ndarray) -> bool:
    for seat in range(1, rules.players):
        if plan.clues.needy & bit(seat) and not hands[seat] & ~rules.penalty_cards:
            return True
    return False


@kernel
def draw(
    view: View, rules: PackedRules, plan: Plan, ways: np.ndarray, noise: int, state: State
) -> bool:
    """Write a table that fits the prepared view, with the viewer as seat 0. False if none does."""
    for attempt in range(MAX_TRIES):
        _deal_loose_cards(rules, plan, ways, derive(noise, attempt + 2), state.hands)
        if plan.clues.needy and _is_misdeal(rules, plan, state.hands):
            continue
        if opening_fits(view.public, rules, plan.clues, state.hands):
            state.public = view.public
            state.turn = 0
            state.legal = view.legal
            state.ending = RUNNING
            state.last_shooter = state.last_queen_taker = NONE
            state.stream = derive(noise, 0)
            state.episode = state.redeals = 0
            for seat in range(rules.players):
                state.paid[seat] = state.last_points[seat] = 0
            draw_passes(view, rules, plan.clues, derive(noise, 1), state)
            return True
    return False


@kernel
def _deal_loose_cards(
    rules: PackedRules, plan: Plan, ways: np.ndarray, key: int, hands: np.ndarray
) -> None:
    clues, room = plan.clues, plan.room
    for seat in range(rules.players):
        hands[seat] = clues.holds[seat]
        room[seat] = clues.room[seat]
    index = plan.stride[rules.players] - 1
    weighted = plan.late if clues.narrow_pass else NONE  # There `ways` has a weight in it.
    for left in range(count(clues.loose), 0, -1):
        card, noise, taker = plan.pile[left - 1], derive(key, left), 1
        if left > plan.unconstrained:
            total = ways[index]
            if left == weighted:
                total = _ways_on(rules, plan, ways, index, left)
            mark = fraction(noise) * total
            for seat in range(1, rules.players):
                share = _share(plan, ways, index, card, seat)
                if share and mark >= 0:
                    taker = seat
                mark -= share
            index -= plan.stride[taker]
        else:
            place = below(noise, left)
            for seat in range(1, rules.players - 1):
                place -= room[seat]
                taker += place >= 0
        hands[taker] |= bit(card)
        room[taker] -= 1


@kernel
def sample_views(
    views: np.ndarray,
    packed: np.ndarray,
    noise: np.ndarray,
    plans: np.ndarray,
    ways: np.ndarray,
    first: int,
    states: np.ndarray,
) -> int:
    """Fill `states` [n, count]. Returns the first row that no deal fits, or NONE.

    One view's draws may go on from `first`, in the workspace that the earlier ones left.
    """
    rules, plan = packed[0], plans[0]
    for row in range(len(views)):
        if not first and not prepare(views[row], rules, plan, ways):
            return row
        for sample in range(states.shape[1]):
            state = states[row, sample]
            if not draw(views[row], rules, plan, ways, derive(noise[row], first + sample), state):
                return row
    return NONE
