"""The view: all that one seat knows. Whatever a seat is given is made from its view alone."""

from hearts_env.engine.bits import count
from hearts_env.engine.jit import inline_kernel, kernel
from hearts_env.engine.play import legal_actions, seat_after
from hearts_env.engine.scoring import moon_shooter
from hearts_env.engine.state import (
    CHOOSE_MOON,
    CHOOSING_MOON,
    NAMING_PASS,
    NONE,
    PASSING,
    PLAYING,
    PackedRules,
    State,
    View,
)
from hearts_env.rules import MAX_PASS


@kernel
def _renumbered(seat: int, viewer: int, players: int) -> int:
    return NONE if seat == NONE else seat_after(seat, players - viewer, players)


@inline_kernel
def fill_view(state: State, rules: PackedRules, seat: int, view: View) -> None:
    """Write what `seat` knows, renumbered so that it is seat 0."""
    view.public = state.public
    finish_view(state, rules, seat, view)


@inline_kernel
def finish_view(state: State, rules: PackedRules, seat: int, view: View) -> None:
    """`fill_view`, where `view.public` is already a copy of `state.public`."""
    known, seen, players = state.public, view.public, rules.players
    for place in range(players):
        other = seat_after(seat, place, players)
        seen.scores[place] = known.scores[other]
        seen.played_by[place] = known.played_by[other]
        seen.taken[place] = known.taken[other]
        seen.points[place] = known.points[other]
        seen.voids[place] = known.voids[other]
    seen.dealer = _renumbered(known.dealer, seat, players)
    seen.leader = _renumbered(known.leader, seat, players)
    seen.best_seat = _renumbered(known.best_seat, seat, players)
    view.hand = state.hands[seat]
    view.passed = state.passed[seat]
    view.received = state.received[seat]
    view.legal = state.legal if seat == state.turn else 0


@kernel
def is_decision(view: View, rules: PackedRules) -> bool:
    """Whether a view that came from outside is a turn that these rules can lead to.

    Kernels trust their input, so this guards every policy's public entrance.
    """
    public = view.public
    if not 0 <= public.deal_index < rules.pass_cycle_length:
        return False
    if public.pass_offset != rules.pass_cycle[public.deal_index]:
        return False
    if public.pass_offset == 0 or public.phase == NAMING_PASS:
        right_count = public.pass_count == 0
    elif rules.pass_count:
        right_count = public.pass_count == rules.pass_count
    else:
        right_count = 1 <= public.pass_count <= MAX_PASS
    held = view.hand | public.played_by[0]
    if view.passed & rules.unpassable and held & ~view.received & ~rules.unpassable:
        return False
    if public.phase == NAMING_PASS:
        fits = public.pass_offset != 0 and rules.pass_count == 0
        fits &= not (public.played | view.passed | view.received)
    elif public.phase == PASSING:
        fits = count(view.passed) < public.pass_count and not public.played | view.received
        held ^= view.passed
    else:
        fits = count(view.passed) == count(view.received) == public.pass_count
        fits &= not (view.passed & held or view.received & ~held)
        if public.phase == PLAYING and public.play_count:
            fits &= seat_after(public.leader, public.trick_size, rules.players) == 0
        elif public.phase == CHOOSING_MOON:
            fits &= rules.moon == CHOOSE_MOON and moon_shooter(public, rules) == 0
            fits &= public.tricks_played == rules.hand_size
    return (
        right_count
        and fits
        and count(held) == rules.hand_size
        and not (held | public.played | view.passed) & ~rules.deck
        and not view.hand & public.played
        and view.legal != 0
        and not view.legal & ~legal_actions(public, rules, view.hand)
    )
