"""What a view tells of the hidden cards: who must hold which, and who cannot."""

from typing import Any

import numpy as np

from hearts_env.cards import QUEEN_OF_SPADES
from hearts_env.engine.bits import CardSet, bit, count, lowest, suit_cards
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import clear_plays, legal_actions, note_play, player_of, seat_after
from hearts_env.engine.state import (
    BY_SEAT,
    LEFT_OF_DEALER,
    NONE,
    PLAYING,
    PUBLIC,
    PackedRules,
    Public,
    View,
    record_dtype,
)

Clues = Any

CLUES = record_dtype(
    loose=np.int64,  # The hidden cards whose holder is not known.
    holds=BY_SEAT,  # The cards known to be in each hand.
    may_hold=BY_SEAT,  # The loose cards that each seat's plays leave possible.
    room=BY_SEAT,  # How many loose cards each seat has.
    needy=np.int64,  # Seats (as bits) that need a loose card without a penalty, or it is a misdeal.
    narrow_pass=np.int64,  # Whether cards have been passed, and some might not be.
    unpassable_held=BY_SEAT,  # Scratch: how many of those each seat had after the pass,
    unpassable_given=BY_SEAT,  # and how many it had to give.
    opener=np.int64,  # Who led the first card, or NONE.
    first_card=np.int64,
    before_play=PUBLIC,
)


@kernel
def gather_clues(view: View, rules: PackedRules, clues: Clues) -> bool:
    """Fill `clues` from the view of a seat to move. False if they contradict each other."""
    public = view.public
    in_play = public.phase >= PLAYING
    for seat in range(rules.players):
        clues.holds[seat] = 0
        clues.may_hold[seat] = rules.deck
    clues.holds[0] = view.hand
    if in_play:
        clues.holds[public.pass_offset] |= view.passed
    clues.narrow_pass = in_play and public.pass_count != 0 and rules.unpassable & rules.deck != 0
    clues.opener = NONE
    if public.play_count:
        clues.first_card = public.plays[0]
        clues.opener = player_of(public, rules, clues.first_card)
        if rules.opening != LEFT_OF_DEALER:
            clues.holds[clues.opener] |= bit(lowest(rules.deck))
        elif clues.opener != seat_after(public.dealer, 1, rules.players):
            return False
    if not _read_plays(public, rules, clues):
        return False

    placed = public.played | (0 if in_play else view.passed)
    clues.needy = 0
    for seat in range(rules.players):
        clues.holds[seat] &= ~public.played_by[seat]
        known = clues.holds[seat] | public.played_by[seat]
        clues.room[seat] = rules.hand_size - count(known) if seat else 0
        if clues.holds[seat] & (placed | ~clues.may_hold[seat]) or clues.room[seat] < 0:
            return False
        placed |= clues.holds[seat]
        if in_play and rules.misdeal and not known & ~rules.penalty_cards:
            clues.needy |= bit(seat)
    clues.loose = rules.deck & ~placed
    total_room = 0
    for seat in range(rules.players):
        clues.may_hold[seat] &= clues.loose
        total_room += clues.room[seat]
    return total_room == count(clues.loose) and not clues.needy & 1


@kernel
def _read_plays(public: Public, rules: PackedRules, clues: Clues) -> bool:
    """Replay the deal, and strike out each card that would have made its holder's play illegal."""
    clues.before_play = public
    table, seat = clues.before_play, clues.opener
    table.phase = PLAYING
    clear_plays(table)
    for position in range(public.play_count):
        card: Any = np.int64(public.plays[position])
        if not clues.may_hold[seat] & bit(card):
            return False
        clues.may_hold[seat] = _compatible(table, rules, card, clues.may_hold[seat] & ~table.played)
        seat = note_play(table, rules, seat, card)
    clear_plays(table)
    return True


@kernel
def _compatible(table: Public, rules: PackedRules, card: int, candidates: CardSet) -> CardSet:
    """The candidates that can share a hand from which `card` is a legal play."""
    if legal_actions(table, rules, candidates) & bit(card):
        return candidates
    queen = bit(QUEEN_OF_SPADES)
    hand = bit(card)
    # The rules tell cards apart only by suit, by penalty and by being the queen. One card can make
    # another possible (see `opening_fits`), hence the second round.
    for _ in range(2):
        for suit in range(4):
            cards = candidates & suit_cards(suit)
            others = cards & ~queen
            for kind in (
                cards & queen,
                others & rules.penalty_cards,
                others & ~rules.penalty_cards,
            ):
                if kind and legal_actions(table, rules, hand | kind) & bit(card):
                    hand |= kind
    return hand


@kernel
def opening_fits(public: Public, rules: PackedRules, clues: Clues, hands: np.ndarray) -> bool:
    """Whether the opening lead was legal from these hands.

    It is the one play that a list of impossible cards may not settle: where a heart may be led
    instead of a lone QS, leading QS past a harmless heart is legal only beside another non-heart.
    """
    if clues.opener == NONE:
        return True
    held = hands[clues.opener] | public.played_by[clues.opener]
    return legal_actions(clues.before_play, rules, held) & bit(clues.first_card) != 0
