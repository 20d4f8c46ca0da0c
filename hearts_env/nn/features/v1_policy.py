"""What the policy and the belief network are given: a seat's view, and each card it may choose.

Everything here is computed from views, so no hidden card can reach either.
"""

import numpy as np

from hearts_env.cards import ACTION_NAMES
from hearts_env.engine.bits import CardSet, bit, count, highest, lowest, suit_cards, suit_of
from hearts_env.engine.encoding.vector import encode
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import points_of
from hearts_env.engine.ranks import above, beneath, unseen
from hearts_env.engine.state import PASSING, PLAYING, PackedRules, Public, View
from hearts_env.nn.features import names
from hearts_env.nn.features.v1_shared import (
    exposure,
    may_shoot,
    moon_losers,
    point_unit,
    put,
    put_cards,
    put_match,
    put_one_hot,
    put_shape_with,
    put_standing,
    put_trick,
    seat_in_slot,
)
from hearts_env.rules import MAX_SEATS

CARD_FEATURES = len(names.CARD)
_HISTORY_FEATURES, _SEAT_FEATURES = len(names.HISTORY), len(names.SEAT)
_OTHER_ACTIONS = len(ACTION_NAMES) - 52
_ALL_ELSEWHERE = np.array(
    [np.cumprod([1] + [1 - 1 / max(holders, 1)] * 52) for holders in range(MAX_SEATS)]
)
"""By how many seats may hold them, the chance that one seat has none of so many cards."""


@kernel
def write_belief(out: np.ndarray, view: View, rules: PackedRules) -> None:
    """The policy's table, then the observation for the exact cards. `out` has just that length."""
    encode(view, rules, out[write_table(out, view, rules, False) :])
    for at in range(len(out) - rules.players - 2, len(out)):  # The match's part is left out.
        out[at] = 0


@kernel
def write_table(out: np.ndarray, view: View, rules: PackedRules, scores_shown: bool) -> int:
    public, hand, rivals = view.public, view.hand, unseen(view.public, rules, view.hand)
    known = view.passed & rivals
    at = put_match(out, public, rules, scores_shown)
    at = put_trick(out, at, public, rules, count(view.passed))
    at = put_cards(out, at, hand)
    at = put_cards(out, at, rivals)
    losers = exposed = 0
    for suit in range(4):
        cards = suit_cards(suit)
        held, others = hand & cards, rivals & cards
        sticks_out, loses = exposure(held, others, rules.players - 1), moon_losers(held, others)
        exposed, losers = exposed + sticks_out, losers + loses
        at = put_shape_with(out, at, held, others, sticks_out, loses)
        at = put(out, at, count(held) >= 3)
        at = put(out, at, count(held) >= 4)
        at = put(out, at, count(held) >= 5)
        at = put(out, at, count(others) / 8)
        at = put(out, at, others == 0)
        at = put(out, at, count(others) < rules.players - 1)
        at = put(out, at, count(known & cards) / 2)
        at = put(out, at, highest(known & cards) > highest(held))
        at = put(
            out, at, count(others & bit(lowest(known & cards)) - 1) / 6 if known & cards else 0
        )
        at = put(out, at, count(view.received & cards) / 2)
        at = put(out, at, (lowest(view.received & cards) % 13 < 7) if view.received & cards else 0)
    at = put(out, at, losers / 4)
    at = put(out, at, losers == 0)
    at = put(out, at, losers <= 1)
    at = put(out, at, exposed / 8)
    at = put(out, at, exposed == 0)
    at = put(out, at, known & rules.queens != 0)
    at = put(out, at, view.received & rules.queens != 0)
    at = put(out, at, known & rules.bonus_cards != 0)

    seats_start = at
    for slot in range(rules.players):
        seat = seat_in_slot(slot, rules.players)
        at = put_standing(out, at, public, rules, seat)
        at = put(out, at, public.pass_offset == seat)
        at = put(out, at, public.pass_offset == rules.players - seat)
        for suit in range(4):
            at = put(out, at, public.voids[seat] & suit_cards(suit) != 0)
        at += 4 * _HISTORY_FEATURES
    _write_history(out, seats_start, public, rules, rivals)
    return at


@kernel
def _write_history(
    out: np.ndarray, seats_start: int, public: Public, rules: PackedRules, rivals: CardSet
) -> None:
    """For each seat and suit, the signs of what it still holds: how it has played that suit."""
    # No processor can predict the cards, so nothing branches on them. These are their slots' bits.
    ones = twos = fours = 0
    for slot in range(rules.players):
        cards = public.played_by[seat_in_slot(slot, rules.players)]
        ones, twos = ones | cards * (slot & 1), twos | cards * (slot >> 1 & 1)
        fours |= cards * (slot >> 2)
    best = place = 0
    for position in range(np.uint64(public.play_count)):
        card = int(public.plays[position])
        slot = (ones >> card & 1) + 2 * (twos >> card & 1) + 4 * (fours >> card & 1)
        at = seats_start + (slot + 1) * _SEAT_FEATURES - (4 - suit_of(card)) * _HISTORY_FEATURES
        leads = place == 0
        best = card if leads else best
        follows = suit_of(card) == suit_of(best)
        ducks = follows & (card < best)
        # A seat ducks as high as it can, and otherwise tends to shed its highest card.
        passed_over = rivals & above(card) & (bit(best) - 1 if ducks else -1)
        best = max(best, card * follows)
        put(out, at, out[np.uint64(at)] + 1 / 3)
        put(out, at + 1, out[np.uint64(at + 1)] + (leads + follows - 1) / 2)
        put(out, at + 2, count(passed_over) / 4)
        put(out, at + 3, count(rivals & beneath(card)) / 4)
        place = 0 if place + 1 == rules.players else place + 1


@kernel
def write_card(out: np.ndarray, view: View, rules: PackedRules, card: int) -> int:
    if card >= 52:
        put_one_hot(out, 0, card - 52, _OTHER_ACTIONS)
        return CARD_FEATURES
    suit, this = suit_cards(suit_of(card)), bit(card)
    held, rivals = view.hand & suit, unseen(view.public, rules, view.hand) & suit
    kept, opponents = held ^ this, rules.players - 1
    lower, higher = rivals & beneath(card), rivals & above(card)
    at = put_one_hot(out, _OTHER_ACTIONS, suit_of(card), 4)
    at = put(out, at, card % 13 / 8)
    at = put(out, at, rules.points[card] * point_unit(rules) / 8)
    at = put(out, at, this & rules.queens != 0)
    at = put(out, at, this & rules.bonus_cards != 0)
    at = put(out, at, lower & rules.queens != 0)
    at = put(out, at, higher & rules.queens != 0)
    at = put(out, at, kept & rules.queens != 0)
    at = put(out, at, kept & rules.queens & beneath(card) != 0)
    at = put(out, at, lower & rules.bonus_cards != 0)
    at = put(out, at, kept & rules.bonus_cards != 0)
    at = put(out, at, card == lowest(rules.deck))
    at = put(out, at, count(rivals) / 8)
    at = put(out, at, count((kept & beneath(card)) >> highest(lower) + 1) / 2)  # Its equals below.
    at = put_one_hot(out, at, count(lower), 5)
    at = put_one_hot(out, at, count(higher), 5)
    at = put(out, at, count(lower) / 5)
    at = put(out, at, count(higher) / 5)
    at = put_one_hot(out, at, count(held & beneath(card)), 4)
    at = put_one_hot(out, at, count(held & above(card)), 3)
    exposed, losers = exposure(kept, rivals, opponents), moon_losers(kept, rivals)
    at = put_shape_with(out, at, kept, rivals, exposed, losers)
    at = put(out, at, count(kept) == 2)
    at = put(out, at, (exposure(held, rivals, opponents) - exposed) / 3)
    at = put(out, at, moon_losers(held, rivals) - losers)
    at = put(out, at, count(view.passed & lower) / 2)
    at = put(out, at, count(view.passed & higher) / 2)
    at = put(out, at, view.received & this != 0)
    at = put(out, at, view.public.phase == PASSING)
    if view.public.phase != PLAYING:
        return CARD_FEATURES
    return _put_prospects(out, at, view, rules, card)


@kernel
def _put_prospects(out: np.ndarray, at: int, view: View, rules: PackedRules, card: int) -> int:
    """What playing the card would do to the trick."""
    public, rivals = view.public, unseen(view.public, rules, view.hand)
    leads = public.trick_size == 0
    best = card if leads or above(public.best_card) & bit(card) else public.best_card
    ahead, led = best == card, suit_cards(suit_of(best))
    winner = 0 if ahead else public.best_seat
    trick = public.trick | bit(card)
    stake = points_of(trick, rules) * point_unit(rules) / 8

    # Chances that the best card so far holds, if the seats still to play want the trick or not.
    unbeatable = duckable = all_follow = 1.0
    queen_falls = 0.0
    queens = rivals & rules.queens
    holders = _holders(public, rules, best)
    for seat in range(1, rules.players - public.trick_size):
        void = _chance_of_none(view, seat, rivals & led, holders)
        no_lower = _chance_of_none(view, seat, rivals & beneath(best), holders)
        unbeatable *= _chance_of_none(view, seat, rivals & above(best), holders)
        duckable *= 1 - no_lower + void
        all_follow *= 1 - void
        if queens:
            unplaced = queens & ~led & ~view.passed & ~public.voids[seat]
            theirs = _holders(public, rules, lowest(unplaced)) if unplaced else 0
            queen_falls += void * (1 - _chance_of_none(view, seat, queens & ~led, theirs))
            queen_falls += 1 - _chance_of_none(view, seat, queens & beneath(best), holders)

    at = put(out, at, leads)
    at = put(out, at, not bit(card) & led)
    at = put(out, at, ahead)
    at = put(out, at, ahead and unbeatable == 1)
    at = put(out, at, ahead * unbeatable)
    at = put(out, at, ahead * duckable)
    at = put(out, at, ahead * duckable * stake)
    at = put(out, at, ahead * duckable * (1 - all_follow))
    at = put(out, at, ahead * duckable * queen_falls * 2)
    at = put(out, at, ahead and trick & rules.penalty_cards != 0)
    at = put(out, at, ahead and public.trick_size == rules.players - 1)
    at = put(out, at, (not ahead) * stake)
    at = put(out, at, (not ahead) * duckable * (bit(card) & rules.penalty_cards != 0))
    at = put(out, at, 1 - all_follow)
    rival_shooting = winner_shooting = False
    for seat in range(1, rules.players):
        if public.taken[seat] & rules.penalty_cards and may_shoot(public, rules, seat):
            rival_shooting, winner_shooting = True, seat == winner
    at = put(out, at, rival_shooting and ahead)
    at = put(out, at, rival_shooting and not winner_shooting and trick & rules.penalty_cards != 0)
    at = put(out, at, winner_shooting and bit(card) & rules.penalty_cards != 0)
    at = put(out, at, may_shoot(public, rules, 0) * (ahead * unbeatable))
    at = put(
        out, at, may_shoot(public, rules, 0) and not ahead and trick & rules.penalty_cards != 0
    )
    at = put(out, at, public.voids[1] & bit(card) != 0)
    at = put(out, at, public.voids[rules.players - 1] & bit(card) != 0)
    return put(out, at, _holders(public, rules, card) / 3)


@kernel
def _holders(public: Public, rules: PackedRules, card: int) -> int:
    """How many other seats have not shown out of the card's suit."""
    holders = 0
    for seat in range(1, rules.players):
        holders += not public.voids[seat] & bit(card)
    return holders


@kernel
def _chance_of_none(view: View, seat: int, cards: CardSet, holders: int) -> float:
    """Roughly how likely `seat` is to hold none of these rivals' cards, as one of `holders`."""
    if seat == view.public.pass_offset and cards & view.passed:
        return 0.0
    unplaced = cards & ~view.passed & ~view.public.voids[seat]
    return _ALL_ELSEWHERE[np.uint64(holders), np.uint64(count(unplaced))]
