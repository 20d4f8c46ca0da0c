"""What the plain critic is given: the whole table, hidden cards included, from the mover's seat."""

import numpy as np

from hearts_env.engine.bits import CardSet, count, highest, lowest, suit_cards, suit_of
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import seat_after
from hearts_env.engine.ranks import above, beneath, unseen
from hearts_env.engine.state import PASSING, PackedRules, Public, State, View
from hearts_env.nn.features.v1_shared import (
    exposure,
    may_shoot,
    moon_losers,
    put,
    put_cards,
    put_match,
    put_shape,
    put_standing,
    put_trick,
    seat_in_slot,
)


@kernel
def write_critic(
    out: np.ndarray, state: State, view: View, rules: PackedRules, scores_shown: bool
) -> int:
    public, players = view.public, rules.players
    at = put_match(out, public, rules, scores_shown)
    at = put_trick(out, at, public, rules, count(view.passed))
    for slot in range(players):
        place = seat_in_slot(slot, players)
        hand = coming_hand(state, rules, place)
        at = put_seat(out, at, state, public, rules, place)
        at = put_cards(out, at, hand)
        for suit in range(4):
            held, others = hand & suit_cards(suit), unseen(public, rules, hand) & suit_cards(suit)
            at = put_shape(out, at, held, others, players - 1)
        at = put_summary(out, at, public, rules, hand, place)
    return at


@kernel
def coming_hand(state: State, rules: PackedRules, place: int) -> CardSet:
    """The hand `place` seats from the mover. Cards count for the seat they are on their way to."""
    seat, players = seat_after(state.turn, place, rules.players), rules.players
    if state.public.phase != PASSING:
        return state.hands[seat]
    giver = seat_after(seat, players - state.public.pass_offset, players)
    return state.hands[seat] | state.passed[giver]


@kernel
def put_seat(
    out: np.ndarray, at: int, state: State, public: Public, rules: PackedRules, place: int
) -> int:
    seat = seat_after(state.turn, place, rules.players)
    at = put_standing(out, at, public, rules, place)
    at = put(out, at, public.pass_offset == place)
    at = put(out, at, (public.pass_count - count(state.passed[seat])) / 3)
    return put(out, at, public.phase == PASSING and state.hands[seat] & rules.queens != 0)


@kernel
def put_summary(
    out: np.ndarray, at: int, public: Public, rules: PackedRules, hand: CardSet, place: int
) -> int:
    """A hand's prospects, over all its suits."""
    opponents, rivals = rules.players - 1, unseen(public, rules, hand)
    losers = exposed = exits = 0
    shortest = 13
    for suit in range(4):
        held, others = hand & suit_cards(suit), rivals & suit_cards(suit)
        losers += moon_losers(held, others)
        exposed += exposure(held, others, opponents)
        exits += held != 0 and others != 0 and lowest(held) < lowest(others)
        if others:
            shortest = min(shortest, count(held))
    shooting = may_shoot(public, rules, place)
    at = put(out, at, shooting * 2 / (1 + losers))
    at = put(out, at, shooting and highest(rivals & rules.penalty_cards & ~rules.queens) < 0)
    at = put(out, at, exposed / 8)
    at = put(out, at, exposed == 0)
    at = put(out, at, exits / 2)
    at = put(out, at, 1 / (1 + shortest))

    # Who is likely to end up with the costliest card.
    threat = (hand | rivals) & rules.queens
    guards = count(hand & beneath(lowest(threat))) if threat else 0
    holds, outranks = hand & rules.queens != 0, threat != 0 and hand & above(lowest(threat)) != 0
    at = put(out, at, holds * 2 / (1 + guards))
    at = put(out, at, holds * 1 / (1 + shortest))
    at = put(out, at, (outranks and not holds) * 2 / (1 + guards))
    at = put(out, at, (rivals & rules.queens != 0) * exposed / 8)

    # What the seat can still do about the open trick.
    waiting = public.trick_size > 0 and place < rules.players - public.trick_size
    if not waiting:
        return at + 7
    best = public.best_card
    void = not hand & suit_cards(suit_of(best))
    at = put(out, at, 1.0)
    at = put(out, at, void)
    at = put(out, at, hand & above(best) != 0)
    at = put(out, at, not void and not hand & beneath(best))
    at = put(
        out, at, hand & rules.queens != 0 and (void or hand & rules.queens & beneath(best) != 0)
    )
    at = put(out, at, void and hand & rules.penalty_cards != 0)
    forced_up = not void and not hand & beneath(best)
    return put(out, at, forced_up * lowest(hand & above(best)) % 13 / 8)
