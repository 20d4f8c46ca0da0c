"""Kernels for tables at which one seat, the learner, plays against opponents.

`seatings` is an array of SEATING beside `states`, and `rows` (int64) picks the tables to work on.
An opponent is a number: a place in `players`, an array of PLAYER. A compiled one plays here, and
any other is a guest, whom Python must ask.
"""

import numpy as np

from hearts_env.arena.players import move_at_table
from hearts_env.engine.chance import below, derive
from hearts_env.engine.deal import start_match
from hearts_env.engine.encoding.vector import fill_mask
from hearts_env.engine.jit import inline_kernel, kernel
from hearts_env.engine.jit.prefetch import prefetch_row
from hearts_env.engine.play import seat_after
from hearts_env.engine.state import (
    BY_SEAT,
    NONE,
    RUNNING,
    TERMINATED,
    TRUNCATED,
    PackedRules,
    State,
    View,
    record_dtype,
)
from hearts_env.engine.step import forced_action, forfeit, is_legal, step
from hearts_env.engine.view import fill_view
from hearts_env.observations import encode_by_dtype
from hearts_env.rules import MAX_SEATS

ILLEGAL = -1
"""What `step_first_table` may return in place of an ending."""

SEATING = record_dtype(
    learner=np.int64,
    opponents=BY_SEAT,  # By seat, with NONE for the learner.
    key=np.int64,  # Of this episode's seat and its opponents' noise.
    choices=np.int64,  # How many the opponents have made in this episode.
    rewards=(np.float64, MAX_SEATS),  # Paid since the learner last acted.
    forfeited=np.bool_,
)
Seating = State


@inline_kernel
def _next_noise(seating: Seating) -> int:
    seating.choices += 1
    return derive(seating.key, seating.choices)


@kernel
def _play_on(
    state: State, seating: Seating, rules: PackedRules, players: np.ndarray, view: View
) -> None:
    """Play until the learner is to move, a guest has a choice, or the match ends."""
    while state.ending == RUNNING and state.turn != seating.learner:
        action = forced_action(state)
        if action == NONE:
            opponent = players[np.uint64(seating.opponents[np.uint64(state.turn)])]
            if not opponent.on_view:
                return
            action = move_at_table(opponent, state, rules, view, _next_noise(seating))
        step(state, rules, action, seating.rewards)


@kernel
def _act(
    state: State, seating: Seating, rules: PackedRules, players: np.ndarray, view: View, action: int
) -> None:
    seating.rewards[seating.learner] = 0
    if is_legal(state, action):
        step(state, rules, action, seating.rewards)
        _play_on(state, seating, rules, players, view)
    else:
        forfeit(state, rules, seating.rewards)
        seating.forfeited = True


@inline_kernel
def _show_learner(
    state: State,
    seating: Seating,
    rules: PackedRules,
    view: View,
    observation: np.ndarray,
    mask: np.ndarray,
    scores: np.ndarray,
) -> None:
    fill_view(state, rules, seating.learner, view)
    encode_by_dtype(view, rules, observation)
    fill_mask(view.legal, mask)
    for seat in range(rules.players):
        scores[seat] = state.public.scores[seat]


@inline_kernel
def _outcome(state: State, seating: Seating) -> tuple[float, bool, bool]:
    """What the last step brought the learner: the reward, terminated and truncated."""
    return seating.rewards[seating.learner], state.ending == TERMINATED, state.ending == TRUNCATED


@kernel
def _take_seats(
    state: State, seating: Seating, rules: PackedRules, lineup: np.ndarray, learner: int
) -> None:
    """Seat the learner (anywhere, if NONE) at a new match, with `lineup` clockwise from it."""
    # The dealer counts up from 0 on the match's key, so this stream is not one of its own.
    seating.key = derive(derive(state.stream, state.episode), -2)
    seating.choices, seating.forfeited = 0, False
    seating.learner = below(derive(seating.key, 0), rules.players) if learner == NONE else learner
    seating.rewards[seating.learner] = 0
    for place in range(rules.players):
        seat = seat_after(seating.learner, place, rules.players)
        seating.opponents[seat] = lineup[place - 1] if place else NONE


@kernel
def start_episodes(
    states: np.ndarray,
    seatings: np.ndarray,
    packed: np.ndarray,
    scratch: np.ndarray,
    rows: np.ndarray,
    players: np.ndarray,
    lineup: np.ndarray,
    learner: int,
    already_dealt: bool,
) -> None:
    """Start the next match at each of `rows`, and play up to the learner's first turn."""
    rules = packed[0]
    for row in rows:
        if not already_dealt:
            start_match(states[row], rules)
        _take_seats(states[row], seatings[row], rules, lineup, learner)
        _play_on(states[row], seatings[row], rules, players, scratch[0])


@kernel
def first_refused(states: np.ndarray, actions: np.ndarray, forfeitable: int) -> int:
    """The first table in play whose action is not legal, nor in `range(forfeitable)`; or NONE."""
    for row in range(len(states)):
        state, action = states[row], actions[row]
        if state.ending == RUNNING and not (0 <= action < forfeitable or is_legal(state, action)):
            return row
    return NONE


@kernel
def step_learners(
    states: np.ndarray,
    seatings: np.ndarray,
    packed: np.ndarray,
    scratch: np.ndarray,
    rows: np.ndarray,
    players: np.ndarray,
    lineup: np.ndarray,
    learner: int,
    actions: np.ndarray,
    rewards: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    observations: np.ndarray,
    masks: np.ndarray,
    scores: np.ndarray,
    seats: np.ndarray,
    forfeits: np.ndarray,
) -> None:
    """Take each action, or forfeit if it is illegal; a finished table starts anew instead.

    The outcome and the sight are written in the same pass, so that play hides the wait for their
    memory. They are out of date at a table that then waits for a guest.
    """
    rules, view = packed[0], scratch[0]
    for row in rows:
        state, seating = states[row], seatings[row]
        prefetch_row(observations, row)
        if state.ending == RUNNING:
            _act(state, seating, rules, players, view, actions[row])
        else:
            start_match(state, rules)
            _take_seats(state, seating, rules, lineup, learner)
            _play_on(state, seating, rules, players, view)
        rewards[row], terminated[row], truncated[row] = _outcome(state, seating)
        _show_learner(state, seating, rules, view, observations[row], masks[row], scores[row])
        seats[row], forfeits[row] = seating.learner, seating.forfeited


@kernel
def collect_outcomes(
    states: np.ndarray,
    seatings: np.ndarray,
    rewards: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
) -> None:
    for row in range(len(states)):
        rewards[row], terminated[row], truncated[row] = _outcome(states[row], seatings[row])


@kernel
def observe_learners(
    states: np.ndarray,
    seatings: np.ndarray,
    packed: np.ndarray,
    scratch: np.ndarray,
    rows: np.ndarray,
    observations: np.ndarray,
    masks: np.ndarray,
    scores: np.ndarray,
    seats: np.ndarray,
    forfeits: np.ndarray,
) -> None:
    rules, view = packed[0], scratch[0]
    for row in rows:
        state, seating = states[row], seatings[row]
        _show_learner(state, seating, rules, view, observations[row], masks[row], scores[row])
        seats[row], forfeits[row] = seating.learner, seating.forfeited


@kernel
def fill_masks(states: np.ndarray, masks: np.ndarray) -> None:
    for row in range(len(states)):
        fill_mask(states[row].legal, masks[row])


@kernel
def step_first_table(
    states: np.ndarray,
    seatings: np.ndarray,
    packed: np.ndarray,
    scratch: np.ndarray,
    players: np.ndarray,
    action: int,
    observation: np.ndarray,
    mask: np.ndarray,
    scores: np.ndarray,
) -> tuple[int, float]:
    """A whole step in one call, for a table without guests: the ending and the reward.

    An illegal action changes nothing, and gives ILLEGAL for the ending.
    """
    state, seating, rules, view = states[0], seatings[0], packed[0], scratch[0]
    if not is_legal(state, action):
        return ILLEGAL, 0.0
    _act(state, seating, rules, players, view, action)
    _show_learner(state, seating, rules, view, observation, mask, scores)
    return state.ending, seating.rewards[seating.learner]


@kernel
def gather_questions(
    states: np.ndarray,
    seatings: np.ndarray,
    packed: np.ndarray,
    guest: int,
    rows: np.ndarray,
    views: np.ndarray,
    noise: np.ndarray,
) -> int:
    """Fill the start of `rows`, `views` and `noise` with the guest's turns; return how many."""
    found = 0
    for row in range(len(states)):
        state, seating = states[row], seatings[row]
        if state.ending == RUNNING and seating.opponents[state.turn] == guest:
            rows[found], noise[found] = row, _next_noise(seating)
            fill_view(state, packed[0], state.turn, views[found])
            found += 1
    return found


@kernel
def play_answers(
    states: np.ndarray,
    seatings: np.ndarray,
    packed: np.ndarray,
    scratch: np.ndarray,
    players: np.ndarray,
    rows: np.ndarray,
    actions: np.ndarray,
) -> int:
    """Take a guest's actions and play on. Returns the index of an illegal one, or NONE."""
    for index, row in enumerate(rows):
        if not is_legal(states[row], actions[index]):
            return index
        step(states[row], packed[0], actions[index], seatings[row].rewards)
        _play_on(states[row], seatings[row], packed[0], players, scratch[0])
    return NONE
