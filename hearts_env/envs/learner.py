"""Kernels for the arena's tables at which the caller plays one seat, the learner."""

import numpy as np

from hearts_env.arena.loop import CALLER, Table, play
from hearts_env.engine.bits import bit
from hearts_env.engine.chance import TABLE_LUCK, below, derive, fraction
from hearts_env.engine.deal import start_match
from hearts_env.engine.encoding.vector import fill_mask
from hearts_env.engine.jit import inline_kernel, kernel
from hearts_env.engine.jit.prefetch import prefetch_row
from hearts_env.engine.play import seat_after
from hearts_env.engine.state import NONE, RUNNING, TERMINATED, TRUNCATED, PackedRules, State, View
from hearts_env.engine.step import forfeit, is_legal
from hearts_env.engine.view import fill_view
from hearts_env.observations import Tag, encode_as

STEP, DEAL, SEAT, LOOK = range(4)
"""What `advance` does first: take the actions, start new matches, seat those dealt, or nothing."""
ILLEGAL = -1
"""What `step_first_table` may return in place of an ending."""


@inline_kernel
def _show(
    state: State,
    table: Table,
    rules: PackedRules,
    view: View,
    tag: Tag,
    observation: np.ndarray,
    mask: np.ndarray,
    scores: np.ndarray,
) -> None:
    fill_view(state, rules, table.caller, view)
    encode_as(tag, view, rules, observation)
    fill_mask(view.legal, mask)
    for seat in range(rules.players):
        scores[seat] = state.public.scores[seat]


@kernel
def _drawn(totals: np.ndarray, noise: int) -> int:
    number, reach = 0, fraction(noise) * totals[len(totals) - 1]
    while number + 1 < len(totals) and totals[number] <= reach:
        number += 1
    return number


@kernel
def _take_seats(
    state: State, table: Table, rules: PackedRules, lineup: np.ndarray, learner: int
) -> None:
    """Seat the learner (anywhere, if NONE) at a new match, with `lineup` clockwise from it."""
    table.key = derive(derive(state.stream, state.episode), TABLE_LUCK)
    table.caller = below(derive(table.key, 0), rules.players) if learner == NONE else learner
    table.choices, table.question, table.moves, table.forfeited = 1, 0, 0, False
    table.rewards[table.caller] = 0
    table.match += 1
    for place in range(rules.players):
        seat = seat_after(table.caller, place, rules.players)
        noise = derive(table.key, -place)  # The choices count up from 1.
        table.players[seat] = _drawn(lineup[place - 1], noise) if place else CALLER


@kernel
def first_refused(states: np.ndarray, actions: np.ndarray, forfeitable: int) -> int:
    """The first table in play whose action is not legal, nor in `range(forfeitable)`; or NONE."""
    for row in range(len(states)):
        state, action = states[row], actions[row]
        if state.ending == RUNNING and not (0 <= action < forfeitable or is_legal(state, action)):
            return row
    return NONE


@kernel
def advance(
    states: np.ndarray,
    tables: np.ndarray,
    packed: np.ndarray,
    scratch: np.ndarray,
    rows: np.ndarray,
    players: np.ndarray,
    lineup: np.ndarray,
    learner: int,
    task: int,
    actions: np.ndarray,
    tag: Tag,
    out: tuple[np.ndarray, ...],
) -> None:
    """Do the task at `rows`, play up to the learners' turns, and write `out`.

    That is a Sight, the rewards, terminated and truncated. It is written in the same pass, so that
    play hides the wait for its memory, and is out of date at a table that then waits for Python.
    In a STEP an illegal action forfeits, and a finished table starts anew.
    """
    observations, masks, scores, seats, forfeits, rewards, terminated, truncated = out
    rules, view = packed[0], scratch[0]
    for row in rows:
        state, table = states[row], tables[row]
        prefetch_row(observations, row)
        if task == STEP and state.ending == RUNNING:
            table.rewards[table.caller] = 0
            if is_legal(state, actions[row]):
                table.moves = bit(actions[row])
            else:
                forfeit(state, rules, table.rewards)
                table.forfeited = True
        elif task != LOOK:
            if task != SEAT:
                start_match(state, rules)
            _take_seats(state, table, rules, lineup, learner)
        play(state, table, rules, players, view)
        _show(state, table, rules, view, tag, observations[row], masks[row], scores[row])
        seats[row], forfeits[row] = table.caller, table.forfeited
        rewards[row] = table.rewards[table.caller]
        terminated[row], truncated[row] = state.ending == TERMINATED, state.ending == TRUNCATED


@kernel
def fill_masks(states: np.ndarray, masks: np.ndarray) -> None:
    for row in range(len(states)):
        fill_mask(states[row].legal, masks[row])


@kernel
def step_first_table(
    states: np.ndarray,
    tables: np.ndarray,
    packed: np.ndarray,
    scratch: np.ndarray,
    players: np.ndarray,
    action: int,
    tag: Tag,
    observation: np.ndarray,
    mask: np.ndarray,
    scores: np.ndarray,
) -> tuple[int, float]:
    """A whole step in one call, for a table without guests: the ending and the reward.

    An illegal action changes nothing, and gives ILLEGAL for the ending.
    """
    state, table, rules, view = states[0], tables[0], packed[0], scratch[0]
    if not is_legal(state, action):
        return ILLEGAL, 0.0
    table.rewards[table.caller], table.moves = 0, bit(action)
    play(state, table, rules, players, view)
    _show(state, table, rules, view, tag, observation, mask, scores)
    return state.ending, table.rewards[table.caller]
