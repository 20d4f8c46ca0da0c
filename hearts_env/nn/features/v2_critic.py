"""What the suit critic is given: the table, and for each suit how the hands meet in it."""

import numpy as np

from hearts_env.engine.bits import CardSet, bit, count, highest, lowest, prefer, suit_cards
from hearts_env.engine.jit import kernel
from hearts_env.engine.ranks import beneath
from hearts_env.engine.state import NONE, PLAYING, PackedRules, Public, State, View
from hearts_env.nn.features import names
from hearts_env.nn.features.names import BOTTOM_CARDS, ROUNDS, TOP_CARDS
from hearts_env.nn.features.v1_critic import coming_hand, put_seat, put_summary
from hearts_env.nn.features.v1_shared import (
    put,
    put_match,
    put_one_hot,
    put_shape,
    put_trick,
    seat_in_slot,
)
from hearts_env.nn.features.v2_playouts import DEALT, HELD, write_playouts

_SUMMARY_FEATURES, _PLAYOUT_FEATURES = len(names.OPEN_SEAT + names.PROSPECTS), len(names.PLAYOUT)
_HOLDING_FEATURES = len(names.HOLDING)


@kernel
def write_suit_critic(
    out: np.ndarray,
    state: State,
    view: View,
    rules: PackedRules,
    scores_shown: bool,
    seats: np.ndarray,
) -> int:
    """The table's row. It readies the scratch `seats` (int64 [3, players]) for `write_suit`."""
    public = view.public
    at = put_match(out, public, rules, scores_shown)
    at = put_trick(out, at, public, rules, count(view.passed))
    playouts_at, stride = at + _SUMMARY_FEATURES, _SUMMARY_FEATURES + _PLAYOUT_FEATURES
    for slot in range(rules.players):
        place = seat_in_slot(slot, rules.players)
        seats[DEALT, place] = hand = coming_hand(state, rules, place)
        at = put_seat(out, at, state, public, rules, place)
        at = put_summary(out, at, public, rules, hand, place) + _PLAYOUT_FEATURES
    if public.phase == PLAYING:
        write_playouts(out, playouts_at, stride, public, rules, seats)
    return at


@kernel
def write_suit(
    out: np.ndarray, public: Public, rules: PackedRules, seats: np.ndarray, suit: int
) -> int:
    live = rules.deck & ~public.played & suit_cards(suit)
    at = put_one_hot(out, 0, suit, 4)
    at = put(out, at, public.trick_size > 0 and bit(public.best_card) & suit_cards(suit) != 0)
    at = put(out, at, live & rules.queens != 0)
    at = put(out, at, count(live) / 8)
    _write_ducking(out, at, rules, seats, live)
    for slot in range(rules.players):
        seat = seat_in_slot(slot, rules.players)
        held = seats[DEALT, seat] & live
        at = put_shape(out, at + 2 * ROUNDS + 2, held, live ^ held, rules.players - 1)
        tops = bottoms = live
        for _ in range(TOP_CARDS):
            at = put(out, at, highest(tops & held) > highest(tops & ~held))
            tops &= bit(max(highest(tops), 0)) - 1
        for _ in range(BOTTOM_CARDS):
            at = put(out, at, held & bottoms & -bottoms != 0)
            bottoms &= bottoms - 1
        losers = 0
        for rival in range(rules.players):
            if rival != seat:
                losers = max(losers, _losers_to(held, seats[DEALT, rival] & live))
        at = put(out, at, min(losers, 2) / 1.5)
        at = put(out, at, held & rules.queens != 0)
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
    out: np.ndarray, at: int, rules: PackedRules, seats: np.ndarray, live: CardSet
) -> None:
    """If the suit were led again and again, and all ducked: who is out, and who wins what."""
    for seat in range(rules.players):
        seats[HELD, seat] = seats[DEALT, seat] & live
    for turn in range(ROUNDS):
        best, winner_at, voids = NONE, NONE, 0
        for slot in range(rules.players):
            held = seats[HELD, seat_in_slot(slot, rules.players)]
            if not held:
                voids += 1
                put(out, at + slot * _HOLDING_FEATURES + turn, 1.0)
            elif lowest(held) > best:
                best, winner_at = lowest(held), at + slot * _HOLDING_FEATURES + ROUNDS
        if voids >= rules.players - 1:
            return
        put(out, winner_at + turn, 1.0)
        out[winner_at + ROUNDS] += voids / 2
        for seat in range(rules.players):
            held = seats[HELD, seat]
            if held:
                under = held & beneath(best)
                card = highest(
                    prefer(prefer(under & rules.queens, under), prefer(held & ~rules.queens, held))
                )
                seats[HELD, seat] = held ^ bit(card)
                if bit(card) & rules.queens:
                    put(out, winner_at + ROUNDS + 1, 1.0)
