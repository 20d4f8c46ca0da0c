"""Why no deal leads to a view, in words that name the card or the trick at fault."""

import numpy as np

from hearts_env.cards import CARD_NAMES, SUIT_NAMES, set_names
from hearts_env.engine.batch import new_tables
from hearts_env.engine.explain import broken_rule
from hearts_env.engine.play import clear_plays, legal_actions, note_play, player_of
from hearts_env.engine.sampling.clues import CLUES, gather_clues
from hearts_env.engine.state import PLAYING, PackedRules, View, pack
from hearts_env.rules import Rules


def contradiction(view: View, rules: Rules) -> str | None:
    """The first fault found in a view whose plays are in turn, worded for the viewer."""
    packed = pack(rules)[0]
    return _misplaced(view, packed) or _illegal_play(view, packed) or _unfit_hand(view, packed)


def seat_name(place: int, players: int) -> str:
    """Another seat, as the viewer would call it."""
    if 2 * place == players:
        return "the seat across"
    side, distance = ("left", place) if 2 * place < players else ("right", players - place)
    return f"the seat on your {side}" if distance == 1 else f"the second seat on your {side}"


def _named(cards: int) -> str:
    return " ".join(set_names(cards))


def _misplaced(view: View, rules: PackedRules) -> str | None:
    public, held = view.public, view.hand | view.public.played_by[0]
    if cards := (held | public.played | view.passed | view.received) & ~rules.deck:
        return f"{_named(cards)} is not in this deck."
    if cards := view.hand & public.played:
        return f"{_named(cards)} is in the hand, but has been played."
    if cards := view.passed & held:
        return f"{_named(cards)} was passed, and so cannot be yours."
    if cards := view.received & ~held:
        return f"{_named(cards)} was received, but is neither in your hand nor among your plays."
    if cards := view.passed & public.played & ~public.played_by[public.pass_offset]:
        taker = seat_name(public.pass_offset, rules.players)
        return f"{_named(cards)} was passed to {taker}, but another seat played it."
    return None


def _illegal_play(view: View, rules: PackedRules) -> str | None:
    """A play that the viewer's own hand forbade, or that any hand would have."""
    public, table = view.public, new_tables(1, 0)[0]
    table.public = public
    table.public.phase = PLAYING
    clear_plays(table.public)
    for position, card in enumerate(public.plays[: public.play_count].tolist()):
        table.turn = seat = player_of(public, rules, card)
        known = public.played_by[seat] | (0 if seat else view.hand)
        table.hands[seat] = known & ~table.public.played
        # Another seat's opening lead can be made legal by a card that it has yet to show.
        hand = 1 << card if seat and not position else table.hands[seat]
        if not legal_actions(table.public, rules, hand) >> card & 1:
            who = seat_name(seat, rules.players) if seat else "you"
            return (
                f"Trick {position // rules.players + 1}: {who} cannot have played "
                f"{CARD_NAMES[card]}, as {broken_rule(table, rules, card)}."
            )
        note_play(table.public, rules, seat, card)
    return None


def _unfit_hand(view: View, rules: PackedRules) -> str | None:
    public, clues = view.public, np.zeros(1, CLUES)[0]
    fits = gather_clues(view, rules, clues)
    for seat in () if fits else range(1, rules.players):
        if cards := clues.holds[seat] & ~clues.may_hold[seat] & ~public.played:
            who = seat_name(seat, rules.players)
            return f"{_named(cards)} must be with {who}, whose plays show that it is not."
    if fits and (cards := clues.loose & ~np.bitwise_or.reduce(clues.may_hold[1 : rules.players])):
        return f"Nobody can hold {_named(cards)}: every other seat's plays rule that out."
    for seat in range(1, rules.players) if fits else ():
        if int(clues.may_hold[seat]).bit_count() < clues.room[seat]:
            voids = [
                name for suit, name in enumerate(SUIT_NAMES) if public.voids[seat] >> 13 * suit & 1
            ]
            who = seat_name(seat, rules.players)
            return f"Too few cards are left for {who}, which has shown no {' or '.join(voids)}."
    return None
