"""Playing a run of deals or matches in every seating, as one batch of tables."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hearts_env.engine.batch import new_tables
from hearts_env.engine.bits import count
from hearts_env.engine.chance import derive, key_from_seed
from hearts_env.engine.deal import start_match
from hearts_env.engine.explain import why_illegal
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import partner_of
from hearts_env.engine.scoring import win_share
from hearts_env.engine.state import (
    NONE,
    RUNNING,
    TRUNCATED,
    VIEW,
    PackedRules,
    State,
    pack,
    record_dtype,
)
from hearts_env.engine.step import DEAL_SCORED, forced_action, is_legal, step
from hearts_env.engine.view import fill_view
from hearts_env.errors import IllegalActionError, shown
from hearts_env.evaluation.seatings import with_partners
from hearts_env.rules import MAX_SEATS, Rules

# Key purposes of their own: no seed makes these the deals that a policy was trained on.
EVALUATION_DEALS, EVALUATION_NOISE = 101, 102

UNIT = 60
"""Tallies count in sixtieths, which makes a mean over 1 to 6 seats a whole number.

So sums are exact, and the same in whatever order they are added.
"""

# One side's sums over all the seatings of a deal or match, in 1/UNIT.
TALLY = record_dtype(
    deals=np.int64,
    wins=np.int64,
    truncated=np.int64,
    points=np.int64,  # From here on, each table adds the mean over the side's seats.
    queens=np.int64,
    moons=np.int64,
    conceded=np.int64,  # Moons shot by the other side.
    places=np.int64,  # Twice the place, as tied seats share theirs.
)

_SEATING = record_dtype(
    a_seats=np.int64,  # A bit set. B has the other seats.
    a_side=np.int64,  # The seats that are tallied as A's: its own, and their partners.
    sample=np.int64,  # Which of the batch's deals or matches this table plays.
    tally=np.int64,  # The row of the tallies that it adds to.
    noise_key=np.int64,
    decisions=np.int64,
    question=np.int64,  # Where in the batch the table's view went, or NONE.
)

Chooser = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Lineup(NamedTuple):
    """Who sits where. Side 0 is A, and side 1 is B."""

    names: tuple[str, str]
    choosers: tuple[Chooser, Chooser]
    seatings: Sequence[int]
    """A's seats at each table of a deal, as bit sets."""
    layouts: Sequence[int]
    """For each seating, the number from which the policies' noise is drawn."""


class Played(NamedTuple):
    samples: range
    """The numbers of the deals or matches."""
    tallies: np.ndarray
    """TALLY [samples, 2 sides]."""
    choices: np.ndarray | None
    """int8 [samples, seatings, decisions]: the unforced actions, padded with NONE, if kept."""
    by_table: np.ndarray | None = None
    """TALLY [samples, seatings, 2 sides], if kept."""

    def part(self, rows: slice) -> "Played":
        kept = (None if array is None else array[rows] for array in (self.choices, self.by_table))
        return Played(self.samples[rows], self.tallies[rows], *kept)


def dealt_tables(seed: int, samples: range) -> np.ndarray:
    """One table, not yet started, for each numbered deal or match of a seed."""
    return new_tables(len(samples), key_from_seed(seed, EVALUATION_DEALS), samples.start)


def play_tables(
    lineup: Lineup,
    rules: Rules,
    seed: int,
    samples: range,
    keep_choices: bool = False,
    keep_tables: bool = False,
) -> Played:
    packed, width = pack(rules), len(lineup.seatings)
    states = np.repeat(dealt_tables(seed, samples), width)
    size = len(states)
    seatings = np.zeros(size, _SEATING)
    seatings["a_seats"] = np.tile(lineup.seatings, len(samples))
    seatings["a_side"] = np.tile([with_partners(s, rules) for s in lineup.seatings], len(samples))
    seatings["sample"] = np.arange(size, dtype=np.int64) // width
    seatings["tally"] = np.arange(size) if keep_tables else seatings["sample"]
    noise_key = key_from_seed(seed, EVALUATION_NOISE)
    _start(states, packed, seatings, np.array(lineup.layouts, np.int64), noise_key, samples.start)

    tallies = np.zeros((size if keep_tables else len(samples), 2), TALLY)
    # A's questions fill these from the front, and B's from the back.
    views, noise = np.zeros(size, VIEW), np.empty(size, np.int64)
    answers, actions = np.empty(size, np.int64), np.full(size, NONE, np.int64)
    rewards, choices = np.zeros(MAX_SEATS), []
    while True:
        for_a, for_b = _advance(states, packed, seatings, actions, tallies, views, noise, rewards)
        if not for_a + for_b:
            break
        for choose, rows in zip(
            lineup.choosers, (slice(for_a), slice(size - for_b, size)), strict=True
        ):
            if len(asked := views[rows]):
                answers[rows] = choose(asked, noise[rows])
        if (table := _hand_out(states, seatings, answers, actions)) != NONE:
            name = lineup.names[_side(seatings[table].a_seats, states[table].turn)]
            reason = why_illegal(states[table], packed, int(actions[table]))
            raise IllegalActionError(f"Policy {shown(name)}: {reason}")
        if keep_choices:
            choices.append(actions.astype(np.int8))
    kept = np.array(choices, np.int8).T.reshape(len(samples), width, len(choices))
    by_table = tallies.reshape(len(samples), width, 2) if keep_tables else None
    if by_table is not None:
        tallies = by_table.view(np.int64).sum(axis=1).view(TALLY)
    return Played(samples, tallies, kept if keep_choices else None, by_table)


@kernel
def _side(a_seats: int, seat: int) -> int:
    return 1 - (a_seats >> seat & 1)


@kernel
def _start(
    states: np.ndarray,
    packed: np.ndarray,
    seatings: np.ndarray,
    layouts: np.ndarray,
    noise_key: int,
    first_sample: int,
) -> None:
    for table in range(len(states)):
        start_match(states[table], packed[0])
        sample_key = derive(noise_key, first_sample + seatings[table].sample)
        seatings[table].noise_key = derive(sample_key, layouts[table % len(layouts)])


@kernel
def _advance(
    states: np.ndarray,
    packed: np.ndarray,
    seatings: np.ndarray,
    actions: np.ndarray,
    tallies: np.ndarray,
    views: np.ndarray,
    noise: np.ndarray,
    rewards: np.ndarray,
) -> tuple[int, int]:
    """Take each table's action and the forced ones after it, and write the next questions.

    Returns how many there are for A and for B.
    """
    rules, for_a, for_b = packed[0], 0, 0
    for table in range(len(states)):
        state, seating = states[table], seatings[table]
        action = forced_action(state) if actions[table] == NONE else actions[table]
        while action != NONE:
            if step(state, rules, action, rewards) & DEAL_SCORED:
                _tally_deal(state, rules, seating.a_side, tallies[seating.tally])
            if state.ending != RUNNING:
                _tally_match(state, rules, seating.a_side, tallies[seating.tally])
            action = forced_action(state)
        if state.ending != RUNNING:
            seating.question = NONE
            continue
        side = _side(seating.a_seats, state.turn)
        for_a, for_b = for_a + 1 - side, for_b + side
        seating.question = len(views) - for_b if side else for_a - 1
        fill_view(state, rules, state.turn, views[seating.question])
        noise[seating.question] = derive(seating.noise_key, seating.decisions)
        seating.decisions += 1
    return for_a, for_b


@kernel
def _hand_out(
    states: np.ndarray, seatings: np.ndarray, answers: np.ndarray, actions: np.ndarray
) -> int:
    """Give each table its answer. Returns the first table whose answer is illegal, or NONE."""
    for table in range(len(states)):
        question = seatings[table].question
        actions[table] = NONE if question == NONE else answers[question]
        if question != NONE and not is_legal(states[table], actions[table]):
            return table
    return NONE


@kernel
def _weight(rules: PackedRules, a_side: int, side: int) -> int:
    """What one seat counts for in the mean over its side."""
    return UNIT // (rules.players - count(a_side) if side else count(a_side))


@kernel
def _tally_deal(state: State, rules: PackedRules, a_side: int, tallies: np.ndarray) -> None:
    tallies[0].deals += UNIT
    tallies[1].deals += UNIT
    for seat in range(rules.players):
        side = _side(a_side, seat)
        weight = _weight(rules, a_side, side)
        tallies[side].points += weight * state.last_points[seat]
        partner = partner_of(seat, rules)
        if state.last_queen_taker in (seat, partner):
            tallies[side].queens += weight
        if state.last_shooter in (seat, partner):
            tallies[side].moons += weight
        if state.last_shooter == seat:
            tallies[1 - side].conceded += UNIT


@kernel
def _tally_match(state: State, rules: PackedRules, a_side: int, tallies: np.ndarray) -> None:
    scores = state.public.scores
    if state.ending == TRUNCATED:
        tallies[0].truncated += UNIT
        tallies[1].truncated += UNIT
    for seat in range(rules.players):
        side, twice_place = _side(a_side, seat), 1
        for other in range(rules.sides):
            twice_place += 2 * int(scores[other] < scores[seat]) + (scores[other] == scores[seat])
        tallies[side].places += _weight(rules, a_side, side) * twice_place
        if seat < rules.sides:  # A pair's win is one win.
            tallies[side].wins += round(UNIT * win_share(state.public, rules, seat))
