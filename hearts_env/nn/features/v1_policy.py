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
    put_shape,
    put_standing,
    put_trick,
    seat_in_slot,
)

CARD_FEATURES = len(names.CARD)
_HISTORY_FEATURES, _SEAT_FEATURES = len(names.HISTORY), len(names.SEAT)
_OTHER_ACTIONS = len(ACTION_NAMES) - 52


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
        losers += moon_losers(held, others)
        exposed += exposure(held, others, rules.players - 1)
        at = put_shape(out, at, held, others, rules.players - 1)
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
    for first in range(0, public.play_count, rules.players):
        best = int(public.plays[first])
        for position in range(first, min(first + rules.players, public.play_count)):
            card = int(public.plays[position])
            slot = 0
            while not public.played_by[seat_in_slot(slot, rules.players)] & bit(card):
                slot += 1
            at = seats_start + (slot + 1) * _SEAT_FEATURES - (4 - suit_of(card)) * _HISTORY_FEATURES
            out[at] += 1 / 3
            if position == first:
                out[at + 1] += 1 / 2
            elif suit_of(card) != suit_of(best):
                out[at + 1] -= 1 / 2
            # A seat ducks as high as it can, and otherwise tends to shed its highest card.
            passed_over = rivals & above(card)
            if above(card) & bit(best):
                passed_over &= beneath(best)
            elif suit_of(card) == suit_of(best):
                best = card
            out[at + 2] = count(passed_over) / 4
            out[at + 3] = count(rivals & beneath(card)) / 4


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
    at = put_shape(out, at, kept, rivals, opponents)
    at = put(out, at, count(kept) == 2)
    at = put(out, at, (exposure(held, rivals, opponents) - exposure(kept, rivals, opponents)) / 3)
    at = put(out, at, moon_losers(held, rivals) - moon_losers(kept, rivals))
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
    for seat in range(1, rules.players - public.trick_size):
        void = _chance_of_none(view, rules, seat, rivals & led)
        no_lower = _chance_of_none(view, rules, seat, rivals & beneath(best))
        unbeatable *= _chance_of_none(view, rules, seat, rivals & above(best))
        duckable *= 1 - no_lower + void
        all_follow *= 1 - void
        if rivals & rules.queens:
            queen_falls += void * (
                1 - _chance_of_none(view, rules, seat, rivals & rules.queens & ~led)
            )
            queen_falls += 1 - _chance_of_none(
                view, rules, seat, rivals & rules.queens & beneath(best)
            )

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
def _chance_of_none(view: View, rules: PackedRules, seat: int, cards: CardSet) -> float:
    """Roughly how likely `seat` is to hold none of these rivals' cards, all of one suit."""
    if seat == view.public.pass_offset and cards & view.passed:
        return 0.0
    unplaced = cards & ~view.passed & ~view.public.voids[seat]
    if not unplaced:
        return 1.0
    chance, elsewhere = 1.0, 1 - 1 / _holders(view.public, rules, lowest(unplaced))
    for _ in range(count(unplaced)):
        chance *= elsewhere
    return chance
