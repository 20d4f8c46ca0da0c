"""Pieces that the policy's and the critic's features share.

Features are written left to right over zeros: a writer takes a position and returns the next.
Points are scaled so that a deal holds 26, and seats come last, so that a network trained under one
set of rules is a good start for another.
"""

import math

import numpy as np

from hearts_env.engine.bits import CardSet, bit, count, highest, lowest, suit_of
from hearts_env.engine.encoding.vector import spread_cards
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import points_of
from hearts_env.engine.ranks import above, beneath
from hearts_env.engine.state import PASSING, PLAYING, PackedRules, Public
from hearts_env.nn.features import names

MATCH_FEATURES, SHAPE_FEATURES, TRICK_FEATURES = map(len, (names.MATCH, names.SHAPE, names.TRICK))


@kernel
def put(out: np.ndarray, at: int, value: float) -> int:
    out[np.uint64(at)] = value
    return at + 1


@kernel
def put_one_hot(out: np.ndarray, at: int, index: int, size: int) -> int:
    """The last entry also stands for anything larger."""
    out[np.uint64(at + min(index, size - 1))] = 1
    return at + size


@kernel
def put_cards(out: np.ndarray, at: int, cards: CardSet) -> int:
    spread_cards(out, at, cards)
    return at + 52


@kernel
def point_unit(rules: PackedRules) -> float:
    return 26 / rules.penalty_total


@kernel
def seat_in_slot(slot: int, players: int) -> int:
    """Slots are self, left, right, then the rest, so they mean the same at every table size."""
    if slot < 2:
        return slot
    return players - 1 if slot == 2 else slot - 1


@kernel
def may_shoot(public: Public, rules: PackedRules, seat: int) -> bool:
    """Whether no other seat has taken a penalty card."""
    return not public.played & ~public.trick & ~public.taken[seat] & rules.penalty_cards


@kernel
def moon_alive(public: Public, rules: PackedRules) -> bool:
    alive = False
    for seat in range(rules.players):
        alive |= may_shoot(public, rules, seat)
    return alive


@kernel
def moon_losers(held: CardSet, rivals: CardSet) -> int:
    """How many cards of one suit would lose if led from the top while rivals kept their best."""
    losers = 0
    while held and rivals:
        loses = int(held < rivals)  # They share no card, so the highest decides.
        losers += loses
        rivals ^= bit(highest(rivals)) * loses
        held ^= bit(highest(held))
        rivals &= rivals - 1
    return losers


@kernel
def exposure(held: CardSet, rivals: CardSet, opponents: int) -> int:
    """How far one suit's cards stick out above the rivals', round by round from the bottom."""
    worst = allowance = 0
    while held and allowance < count(rivals):
        worst = max(worst, count(rivals & bit(lowest(held)) - 1) - allowance)
        allowance += opponents
        held &= held - 1
    return worst


@kernel
def put_shape(out: np.ndarray, at: int, held: CardSet, rivals: CardSet, opponents: int) -> int:
    """How a holding in one suit stands against the other live cards of that suit."""
    exposed, losers = exposure(held, rivals, opponents), moon_losers(held, rivals)
    return put_shape_with(out, at, held, rivals, exposed, losers)


@kernel
def put_shape_with(
    out: np.ndarray, at: int, held: CardSet, rivals: CardSet, exposed: int, losers: int
) -> int:
    """`put_shape`, for a caller that has the two slow parts already."""
    if not held:
        put(out, at, 1.0)
        return at + SHAPE_FEATURES
    second_low = held & held - 1
    second_high = held ^ bit(highest(held))
    at = put(out, at + 1, count(held) / 4)
    at = put(out, at, count(held) == 1)
    at = put(out, at, _closeness(count(rivals & bit(lowest(held)) - 1)))
    at = put(out, at, _closeness(count(rivals & bit(lowest(second_low)) - 1)) if second_low else 0)
    at = put(out, at, _closeness(count(rivals >> highest(held))))
    at = put(out, at, _closeness(count(rivals >> highest(second_high))) if second_high else 0)
    at = put(out, at, exposed / 4)
    return put(out, at, losers / 2)


@kernel
def _closeness(cards_between: int) -> float:
    return 2 / (2 + cards_between)


@kernel
def put_trick(out: np.ndarray, at: int, public: Public, rules: PackedRules, picks: int) -> int:
    """The stage of the deal and the open trick. `picks` counts the mover's cards set aside."""
    end, unit = at + TRICK_FEATURES, point_unit(rules)
    live = rules.deck & ~public.played
    at = put(out, at, public.phase == PASSING)
    at = put(out, at, public.pass_count / 3)
    if public.phase == PASSING:
        put_one_hot(out, at, public.pass_count - picks - 1, 3)
    at += 3
    if public.phase != PLAYING:
        return end
    to_follow = rules.players - 1 - public.trick_size
    at = put_one_hot(out, at, 3 if public.trick_size == 0 else min(to_follow, 2), 4)
    at = put(out, at, public.tricks_played == 0)
    at = put(out, at, public.tricks_played / rules.hand_size * 2)
    at = put(out, at, _closeness(rules.hand_size - public.tricks_played - 2))
    at = put(out, at, public.hearts_broken or not rules.must_break_hearts)
    at = put(out, at, live & rules.queens != 0)
    at = put(out, at, live & rules.bonus_cards != 0)
    at = put(out, at, points_of(live & rules.penalty_cards & ~rules.queens, rules) * unit / 8)
    at = put(out, at, not public.played & ~public.trick & rules.penalty_cards)
    at = put(out, at, moon_alive(public, rules))
    if public.trick_size:
        at = put_one_hot(out, at, suit_of(public.best_card), 4)
        at = put(out, at, public.best_card % 13 / 8)
        at = put(out, at, _closeness(count(live & above(public.best_card))))
        at = put(out, at, _closeness(count(live & beneath(public.best_card))))
        at = put(out, at, points_of(public.trick, rules) * unit / 8)
        at = put(out, at, public.trick & rules.penalty_cards != 0)
        put(out, at, public.trick & rules.queens != 0)
    return end


@kernel
def put_standing(out: np.ndarray, at: int, public: Public, rules: PackedRules, seat: int) -> int:
    """What one seat has taken, and its place in the open trick."""
    penalties = public.taken[seat] & rules.penalty_cards
    shooting = penalties != 0 and may_shoot(public, rules, seat)
    at = put(out, at, public.points[seat] * point_unit(rules) / 13)
    at = put(out, at, penalties != 0)
    at = put(out, at, shooting)
    at = put(out, at, shooting * count(penalties) / 6)
    at = put(out, at, penalties & rules.queens != 0)
    at = put(out, at, count(public.taken[seat]) / 16)
    at = put(out, at, public.best_seat == seat)
    return put(out, at, public.leader == seat)


@kernel
def put_match(out: np.ndarray, public: Public, rules: PackedRules, shown: bool) -> int:
    """The match scores, at the very start of a row; all zeros when playing for the margin."""
    if shown:
        deal = rules.penalty_total
        best = worst = public.scores[0]
        for seat in range(rules.players):
            best, worst = min(best, public.scores[seat]), max(worst, public.scores[seat])
        deals_left = (rules.target - worst) / deal * 3
        if rules.deals:
            deals_left = rules.deals - public.deals_played
        nearness = 2 / (1 + max(deals_left, 1))
        at = put(out, put(out, 0, 1.0), nearness)
        for slot in range(rules.players):
            score = public.scores[seat_in_slot(slot, rules.players)]
            behind = (score - best) / deal
            at = put(out, at, math.tanh(behind / 2))
            at = put(out, at, math.exp(-2 * behind * (1 + nearness)))
            at = put(out, at, 0 if rules.deals else max(0, 1 - (rules.target - score) / deal / 1.5))
    return MATCH_FEATURES
