"""What the policy network is given: features of a seat's view, and of each card it may choose.

Everything here is computed from views, so no hidden card can reach the policy.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hearts_env.cards import ACTION_NAMES
from hearts_env.engine.bits import CardSet, bit, count, highest, lowest, suit_cards, suit_of
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import points_of
from hearts_env.engine.ranks import above, beneath, tops_of_runs, unseen
from hearts_env.engine.state import PASSING, PLAYING, PUBLIC, VIEW, PackedRules, Public, View
from hearts_env.engine.view import finish_view

from .encoding import (
    MATCH_FEATURES,
    SHAPE_FEATURES,
    STANDING_FEATURES,
    TRICK_FEATURES,
    costly_cards,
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
    seats_of,
)
from .rows import Records, for_rows

FEATURES_VERSION = 2
"""Checkpoints record this. Features never change: version 2 added `suit_features` to those of 1."""

CARD_FEATURES = 80
MAX_CANDIDATES = 17
_SUIT_FEATURES = SHAPE_FEATURES + 11
_HISTORY_FEATURES = 4
_SEAT_FEATURES = STANDING_FEATURES + 2 + 4 * (1 + _HISTORY_FEATURES)
_OTHER_ACTIONS = len(ACTION_NAMES) - 52
_PUBLIC_WORDS = PUBLIC.itemsize // 8


def table_size(players: int) -> int:
    shared = MATCH_FEATURES + TRICK_FEATURES + 2 * 52 + 4 * _SUIT_FEATURES + 8
    return shared + players * _SEAT_FEATURES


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
        counts.new_zeros(len(views), table_size(seats_of(packed)), dtype=torch.float32),
        counts.new_zeros(total, CARD_FEATURES, dtype=torch.float32),
        counts.new_empty(total),
        counts.new_empty(total),
        ends - counts,
        ends,
    )
    for_rows(_fill, views, packed, scores_shown, *features[:-1])
    return features


@kernel
def candidates(public: Public, rules: PackedRules, legal: CardSet) -> CardSet:
    """The legal actions worth telling apart: of cards that touch and cost the same, the highest.

    Two cards touch when no card between them could still matter. Dropping the rest shortens the
    batch, and makes many turns forced.
    """
    if legal >> 52:
        return legal
    live = rules.deck & ~public.played
    if public.trick_size:
        live |= bit(public.best_card)
    kept = tops_of_runs(legal, live, rules)
    # Passing the lowest club is a choice of its own, as it hands over the lead.
    return kept | legal & bit(lowest(rules.deck)) if public.phase == PASSING else kept


@kernel
def spread_over_equals(views: np.ndarray, packed: np.ndarray, chances: np.ndarray) -> None:
    """Share each candidate's entry in `chances` [n, A] with the legal cards that it stands for."""
    for row in range(len(views)):
        legal = views[row].legal
        kept = candidates(views[row].public, packed[0], legal)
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
        counts[row] = count(candidates(views[row].public, packed[0], views[row].legal))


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
    costly = costly_cards(rules)
    for row in range(first, stop):
        view, filled = views[row], starts[row]
        write_table(table[row], view, rules, costly, scores_shown[row])
        choices = candidates(view.public, rules, view.legal)
        while choices:
            owner[filled], action[filled] = row, lowest(choices)
            write_card(cards[filled], view, rules, costly, lowest(choices))
            choices &= choices - 1
            filled += 1


@kernel
def write_table(
    out: np.ndarray, view: View, rules: PackedRules, costly: CardSet, scores_shown: bool
) -> int:
    public, hand, rivals = view.public, view.hand, unseen(view.public, rules, view.hand)
    known = view.passed & rivals
    at = put_match(out, public, rules, scores_shown)
    at = put_trick(out, at, public, rules, costly, count(view.passed))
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
    at = put(out, at, known & costly != 0)
    at = put(out, at, view.received & costly != 0)
    at = put(out, at, known & rules.bonus_cards != 0)

    seats_start = at
    for slot in range(rules.players):
        seat = seat_in_slot(slot, rules.players)
        at = put_standing(out, at, public, rules, costly, seat)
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
def write_card(out: np.ndarray, view: View, rules: PackedRules, costly: CardSet, card: int) -> int:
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
    at = put(out, at, this & costly != 0)
    at = put(out, at, this & rules.bonus_cards != 0)
    at = put(out, at, lower & costly != 0)
    at = put(out, at, higher & costly != 0)
    at = put(out, at, kept & costly != 0)
    at = put(out, at, kept & costly & beneath(card) != 0)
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
    return _put_prospects(out, at, view, rules, costly, card)


@kernel
def _put_prospects(
    out: np.ndarray, at: int, view: View, rules: PackedRules, costly: CardSet, card: int
) -> int:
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
    costly_falls = 0.0
    for seat in range(1, rules.players - public.trick_size):
        void = _chance_of_none(view, rules, seat, rivals & led)
        no_lower = _chance_of_none(view, rules, seat, rivals & beneath(best))
        unbeatable *= _chance_of_none(view, rules, seat, rivals & above(best))
        duckable *= 1 - no_lower + void
        all_follow *= 1 - void
        if rivals & costly:
            costly_falls += void * (1 - _chance_of_none(view, rules, seat, rivals & costly & ~led))
            costly_falls += 1 - _chance_of_none(view, rules, seat, rivals & costly & beneath(best))

    at = put(out, at, leads)
    at = put(out, at, not bit(card) & led)
    at = put(out, at, ahead)
    at = put(out, at, ahead and unbeatable == 1)
    at = put(out, at, ahead * unbeatable)
    at = put(out, at, ahead * duckable)
    at = put(out, at, ahead * duckable * stake)
    at = put(out, at, ahead * duckable * (1 - all_follow))
    at = put(out, at, ahead * duckable * costly_falls * 2)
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
