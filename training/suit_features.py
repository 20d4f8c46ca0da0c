"""What the suit critic is given: the table, and for each suit how the hands meet in it."""

import numpy as np
import torch
from torch import Tensor

from hearts_env.engine.bits import CardSet, bit, count, highest, lowest, prefer, suit_cards
from hearts_env.engine.jit import kernel
from hearts_env.engine.ranks import beneath
from hearts_env.engine.state import NONE, PLAYING, PackedRules, Public

from .critic_features import SUMMARY_FEATURES, coming_hand, put_seat, put_summary
from .encoding import (
    MATCH_FEATURES,
    SHAPE_FEATURES,
    TRICK_FEATURES,
    costly_cards,
    put,
    put_match,
    put_one_hot,
    put_shape,
    put_trick,
    seat_in_slot,
    seats_of,
)
from .features import movers_views
from .playouts import DEALT, HELD, PLAYOUT_FEATURES, TAKEN, write_playouts
from .rows import Records, for_rows

_SEAT_FEATURES = SUMMARY_FEATURES + PLAYOUT_FEATURES
_SUIT_FEATURES = 7
_ROUNDS, _TOP_CARDS, _BOTTOM_CARDS = 4, 4, 5
_HOLDING_FEATURES = 2 * _ROUNDS + 2 + SHAPE_FEATURES + _TOP_CARDS + _BOTTOM_CARDS + 3


def suit_critic_sizes(players: int) -> tuple[int, int]:
    """The features of the table, and of one suit."""
    table = MATCH_FEATURES + TRICK_FEATURES + players * _SEAT_FEATURES
    return table, _SUIT_FEATURES + players * _HOLDING_FEATURES


def suit_features(
    states: Records, packed: np.ndarray, scores_shown: Tensor
) -> tuple[Tensor, Tensor]:
    """float32 [n, table size] and [n, 4, suit size] for STATEs [n]."""
    rows, players = len(states), seats_of(packed)
    table_size, suit_size = suit_critic_sizes(players)
    table = states.words.new_zeros(rows, table_size, dtype=torch.float32)
    suits = table.new_zeros(rows, 4, suit_size)
    scratch = states.words.new_empty(rows, TAKEN + 1, players)
    views = movers_views(states, packed)
    for_rows(_fill, states, views, packed, scores_shown, scratch, table, suits)
    return table, suits


@kernel
def _fill(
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
    costly = costly_cards(rules)
    for row in range(first, stop):
        state, view, out, seats = states[row], views[row], table[row], scratch[row]
        public = view.public
        at = put_match(out, public, rules, scores_shown[row])
        at = put_trick(out, at, public, rules, costly, count(view.passed))
        playouts_at = at + SUMMARY_FEATURES
        for slot in range(rules.players):
            place = seat_in_slot(slot, rules.players)
            seats[DEALT, place] = hand = coming_hand(state, rules, place)
            at = put_seat(out, at, state, public, rules, costly, place)
            at = put_summary(out, at, public, rules, costly, hand, place) + PLAYOUT_FEATURES
        if public.phase == PLAYING:
            write_playouts(out, playouts_at, _SEAT_FEATURES, public, rules, costly, seats)
        for suit in range(4):
            write_suit(suits[row, suit], public, rules, costly, seats, suit)


@kernel
def write_suit(
    out: np.ndarray,
    public: Public,
    rules: PackedRules,
    costly: CardSet,
    seats: np.ndarray,
    suit: int,
) -> int:
    live = rules.deck & ~public.played & suit_cards(suit)
    at = put_one_hot(out, 0, suit, 4)
    at = put(out, at, public.trick_size > 0 and bit(public.best_card) & suit_cards(suit) != 0)
    at = put(out, at, live & costly != 0)
    at = put(out, at, count(live) / 8)
    _write_ducking(out, at, rules, costly, seats, live)
    for slot in range(rules.players):
        seat = seat_in_slot(slot, rules.players)
        held = seats[DEALT, seat] & live
        at = put_shape(out, at + 2 * _ROUNDS + 2, held, live ^ held, rules.players - 1)
        tops = bottoms = live
        for _ in range(_TOP_CARDS):
            at = put(out, at, highest(tops & held) > highest(tops & ~held))
            tops &= bit(max(highest(tops), 0)) - 1
        for _ in range(_BOTTOM_CARDS):
            at = put(out, at, held & bottoms & -bottoms != 0)
            bottoms &= bottoms - 1
        losers = 0
        for rival in range(rules.players):
            if rival != seat:
                losers = max(losers, _losers_to(held, seats[DEALT, rival] & live))
        at = put(out, at, min(losers, 2) / 1.5)
        at = put(out, at, held & costly != 0)
        at = put(out, at, public.voids[seat] & suit_cards(suit) != 0)
    return at


@kernel
def _losers_to(held: CardSet, rival: CardSet) -> int:
    """The tricks lost by leading a suit from the top, to one rival who has to follow each time."""
    losers = 0
    while held and rival:
        if highest(held) < highest(rival):
            losers += 1
            rival ^= bit(highest(rival))
        else:
            rival &= rival - 1
        held ^= bit(highest(held))
    return losers


@kernel
def _write_ducking(
    out: np.ndarray, at: int, rules: PackedRules, costly: CardSet, seats: np.ndarray, live: CardSet
) -> None:
    """If the suit were led again and again, and all ducked: who is out, and who wins what."""
    for seat in range(rules.players):
        seats[HELD, seat] = seats[DEALT, seat] & live
    for turn in range(_ROUNDS):
        best, winner_at, voids = NONE, NONE, 0
        for slot in range(rules.players):
            held = seats[HELD, seat_in_slot(slot, rules.players)]
            if not held:
                voids += 1
                put(out, at + slot * _HOLDING_FEATURES + turn, 1.0)
            elif lowest(held) > best:
                best, winner_at = lowest(held), at + slot * _HOLDING_FEATURES + _ROUNDS
        if voids >= rules.players - 1:
            return
        put(out, winner_at + turn, 1.0)
        out[winner_at + _ROUNDS] += voids / 2
        for seat in range(rules.players):
            held = seats[HELD, seat]
            if held:
                under = held & beneath(best)
                card = highest(prefer(prefer(under & costly, under), prefer(held & ~costly, held)))
                seats[HELD, seat] = held ^ bit(card)
                if bit(card) & costly:
                    put(out, winner_at + _ROUNDS + 1, 1.0)
