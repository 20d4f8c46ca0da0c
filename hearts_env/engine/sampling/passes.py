"""The passes behind a sampled deal, and what cards that may not be passed tell of the hands.

Such a card stays where it was dealt, so it is as likely to be with the seat whose hand the viewer
has partly filled as with any other. And a seat that passed one has kept no other kind. Both follow
from weighing a deal by its chance of arising, were every seat to pick any legal pass at random.
"""

import math

from hearts_env.engine.bits import bit, count
from hearts_env.engine.chance import PASSES_DRAWN, derive, fraction, random_member
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import seat_after
from hearts_env.engine.sampling.clues import Clues
from hearts_env.engine.state import PLAYING, PackedRules, State, View
from hearts_env.rules import MAX_SEATS


@kernel
def weigh_passes(view: View, rules: PackedRules, clues: Clues, mark: float) -> float:
    """The weight of hands with `clues.unpassable_held`, over all the passes that lead to them.

    It stops once the sum is past `mark`, with `clues.unpassable_given` as in those passes.
    """
    public, given = view.public, clues.unpassable_given
    viewers_giver = rules.players - public.pass_offset
    for seat in range(rules.players):
        given[seat] = 0
    given[0] = count(view.passed & rules.unpassable)
    given[viewers_giver] = count(view.received & rules.unpassable)
    total = 0.0
    while True:
        total += _weight(view, rules, clues)
        if total > mark:
            return total
        for seat in range(1, rules.players):  # On to the next numbers, as an odometer turns.
            stuck = clues.unpassable_held[seat] >= rules.hand_size - public.pass_count
            if seat != viewers_giver and stuck:
                if given[seat] < public.pass_count:
                    given[seat] += 1
                    break
                given[seat] = 0
        else:
            return total


@kernel
def _weight(view: View, rules: PackedRules, clues: Clues) -> float:
    size, picks, offset = rules.hand_size, view.public.pass_count, view.public.pass_offset
    weight = 1.0
    for seat in range(1, rules.players):
        giver = seat_after(seat, rules.players - offset, rules.players)
        held, given = clues.unpassable_held[seat], clues.unpassable_given[seat]
        got = clues.unpassable_given[giver]
        kept = held - got
        if not 0 <= kept <= size - picks or (given and kept < size - picks):
            return 0.0
        if giver != 0:
            weight *= _choices(held, got) * _choices(size - held, picks - got)
        weight /= _choices(kept + given, given) if given else _choices(size - kept, picks)
    return weight


@kernel
def _choices(cards: int, picks: int) -> float:
    ways = 1.0
    for pick in range(picks):
        ways = ways * (cards - pick) / (pick + 1)
    return ways


@kernel
def draw_passes(view: View, rules: PackedRules, clues: Clues, key: int, state: State) -> None:
    """Say which cards each hand received. Before the exchange, the others pick afresh."""
    public = view.public
    for seat in range(rules.players):
        state.passed[seat] = state.received[seat] = clues.unpassable_given[seat] = 0
    state.passed[0] = view.passed
    if public.phase < PLAYING:
        return
    if clues.narrow_pass:
        for seat in range(rules.players):
            held = state.hands[seat] | public.played_by[seat]
            clues.unpassable_held[seat] = count(held & rules.unpassable)
        total = weigh_passes(view, rules, clues, math.inf)
        weigh_passes(view, rules, clues, fraction(derive(key, PASSES_DRAWN)) * total)
    for giver in range(rules.players):
        taker = seat_after(giver, public.pass_offset, rules.players)
        if taker == 0:
            state.passed[giver] = view.received
        elif giver != 0:
            held = state.hands[taker] | public.played_by[taker]
            passed, forced = 0, clues.unpassable_given[giver]
            for pick in range(public.pass_count):
                kind = rules.unpassable if pick < forced else ~rules.unpassable
                noise = derive(key, MAX_SEATS * pick + giver)
                passed |= bit(random_member(noise, held & kind & ~passed))
            state.passed[giver] = passed
        state.received[taker] = state.passed[giver]
