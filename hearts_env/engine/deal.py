"""Everything before the first card is led: the shuffle, the pass and misdeals."""

from hearts_env.engine.bits import bit, count, lowest
from hearts_env.engine.chance import below, derive
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import clear_plays, legal_actions, seat_after
from hearts_env.engine.state import (
    LEFT_OF_DEALER,
    NAMING_PASS,
    NONE,
    OVER,
    PASSING,
    PLAYING,
    RUNNING,
    TRUNCATED,
    PackedRules,
    State,
)

MAX_REDEALS = 10_000
"""Seats could pass so as to misdeal for ever. After this many in a row the match is truncated."""


@kernel
def start_match(state: State, rules: PackedRules) -> None:
    """Begin the next match of the table's stream."""
    public = state.public
    state.episode += 1
    key = derive(derive(state.stream, state.episode), 0)
    public.dealer = below(derive(key, 0), rules.players)
    # Matches of one deal would otherwise all pass the same way.
    public.deal_index = below(derive(key, 1), rules.pass_cycle_length) if rules.deals == 1 else 0
    public.deals_played = state.redeals = 0
    for seat in range(rules.players):
        public.scores[seat] = state.last_points[seat] = 0
    state.last_shooter = state.last_queen_taker = NONE
    state.ending = RUNNING
    deal(state, rules)


@kernel
def deal(state: State, rules: PackedRules) -> None:
    """Shuffle and open the deal, again and again if it is a misdeal as dealt."""
    while True:
        _shuffle(state, rules)
        if open_deal(state, rules):
            return
        state.redeals += 1


@kernel
def _shuffle(state: State, rules: PackedRules) -> None:
    match_key = derive(state.stream, state.episode)
    key = derive(derive(match_key, state.public.deals_played + 1), state.redeals)
    pile = state.public.plays  # Free between deals, and kernels cannot allocate.
    size, cards = 0, rules.deck
    while cards:
        pile[size] = lowest(cards)
        cards &= cards - 1
        size += 1
    for seat in range(rules.players):
        hand = 0
        for _ in range(rules.hand_size):
            drawn = below(derive(key, size), size)
            size -= 1
            hand |= bit(pile[drawn])
            pile[drawn] = pile[size]
        state.hands[seat] = hand


@kernel
def open_deal(state: State, rules: PackedRules) -> bool:
    """Start the deal with the cards in `state.hands`. False if they are a misdeal already."""
    public = state.public
    clear_plays(public)
    for seat in range(rules.players):
        state.passed[seat] = state.received[seat] = state.paid[seat] = 0
    public.pass_offset = rules.pass_cycle[public.deal_index]
    if public.pass_offset == 0:
        public.pass_count = 0
        return _open_play(state, rules)
    public.pass_count = rules.pass_count
    public.phase = PASSING if rules.pass_count else NAMING_PASS
    state.turn = 0 if rules.pass_count else public.dealer
    state.legal = legal_actions(public, rules, state.hands[state.turn])
    return True


@kernel
def pick_to_pass(state: State, rules: PackedRules, card: int) -> bool:
    """Set a card aside, and exchange once all seats have chosen. True if that was a misdeal."""
    public = state.public
    state.hands[state.turn] ^= bit(card)
    state.passed[state.turn] |= bit(card)
    if count(state.passed[state.turn]) < public.pass_count:
        return False
    if state.turn + 1 < rules.players:
        state.turn += 1
        return False

    for giver in range(rules.players):
        taker = seat_after(giver, public.pass_offset, rules.players)
        state.received[taker] = state.passed[giver]
        state.hands[taker] |= state.passed[giver]
    if _open_play(state, rules):
        return False
    state.redeals += 1
    deal(state, rules)
    if state.redeals >= MAX_REDEALS:
        public.phase = OVER
        state.ending = TRUNCATED
    return True


@kernel
def _open_play(state: State, rules: PackedRules) -> bool:
    """Give the lead to the opener. False if the hands are a misdeal."""
    state.turn = seat_after(state.public.dealer, 1, rules.players)
    for seat in range(rules.players):
        if rules.misdeal and not state.hands[seat] & ~rules.penalty_cards:
            return False
        if rules.opening != LEFT_OF_DEALER and state.hands[seat] & bit(lowest(rules.deck)):
            state.turn = seat
    state.public.phase = PLAYING
    state.legal = legal_actions(state.public, rules, state.hands[state.turn])
    return True
