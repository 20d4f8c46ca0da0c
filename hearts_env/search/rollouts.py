"""Playing sampled deals on, with one policy in every seat."""

from typing import Any, Protocol

import numpy as np

from hearts_env.arena.players import move_at_table
from hearts_env.engine.bits import bit, count, lowest
from hearts_env.engine.chance import derive
from hearts_env.engine.jit import inline_kernel, kernel
from hearts_env.engine.ranks import distinct_moves
from hearts_env.engine.state import PASSING, PLAYING, VIEW, PackedRules, State, record_dtype
from hearts_env.engine.step import apply_action
from hearts_env.engine.view import fill_view

TO_THE_END = -1
"""In place of a depth."""

_ROLLOUT = record_dtype(
    row=np.int64,
    depth=np.int64,  # Choices still to make, not counting the pass.
    move=np.int64,  # The actions that are to come first, as a bit set.
)


class RolloutPolicy(Protocol):
    packed: np.ndarray

    @property
    def compiled_player(self) -> np.ndarray: ...

    def seated_at(self, rules: Any) -> Any: ...

    def choose_legal(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray: ...


def play_on(
    policy: RolloutPolicy, states: np.ndarray, moves: Any, depth: int, copies: int = 1
) -> None:
    """Make a move at each table (STATE [n]), finish the pass, and make `depth` choices.

    A move is a bit set: a legal action, the cards of a pass, or nothing. Each run of `copies`
    tables is of one deal. Forced moves are not asked. The policy's noise comes from each table's
    `stream`, so copies share their luck.
    """
    player, rows = policy.compiled_player, len(states)
    rollouts = np.frombuffer(bytearray(rows * _ROLLOUT.itemsize), _ROLLOUT)
    rollouts["row"], rollouts["depth"], rollouts["move"] = np.arange(rows), depth, moves
    batch = 1 if player["on_view"].item() else rows
    views, noise = np.frombuffer(bytearray(batch * VIEW.itemsize), VIEW), np.empty(batch, np.int64)
    while rows := _advance(states, policy.packed, player, copies, rollouts[:rows], views, noise):
        rollouts["move"][:rows] = 1 << policy.choose_legal(views[:rows], noise[:rows])


@kernel
def _advance(
    states: np.ndarray,
    packed: np.ndarray,
    players: np.ndarray,
    copies: int,
    rollouts: np.ndarray,
    views: np.ndarray,
    noise: np.ndarray,
) -> int:
    """Play as far as can be done here. Rollouts that wait for Python move to the front."""
    rules, player, waiting = packed[0], players[0], 0
    # No seat sees another's picks, so the others pass alike in every copy of a deal.
    same_pass = player.on_view and rules.pass_count and not rules.misdeal
    for index in range(len(rollouts)):
        rollout = rollouts[index]
        state, move = states[rollout.row], rollout.move
        while state.legal:
            if move & state.legal:
                action = lowest(move & state.legal)
                move ^= bit(action)
            elif not state.legal & state.legal - 1:
                action = lowest(state.legal)
            elif _is_deep_enough(state, rules, rollout):
                break
            elif (
                state.public.phase == PASSING and same_pass and state.turn and rollout.row % copies
            ):
                action = lowest(states[rollout.row - 1].passed[state.turn] & state.legal)
            elif player.on_view:
                action = move_at_table(player, state, rules, views[0], _luck(state))
            else:
                fill_view(state, rules, state.turn, views[waiting])
                rollouts[waiting], noise[waiting] = rollout, _luck(state)
                waiting += 1
                break
            apply_action(state, rules, action)
    return waiting


@inline_kernel
def _luck(state: State) -> int:
    """No two decisions of a deal share a counter, and 0 is left for the redeals."""
    stage = (
        state.public.play_count
        if state.public.phase >= PLAYING
        else count(state.passed[state.turn])
    )
    return derive(state.stream, 1 + state.turn + 8 * state.public.phase + 64 * stage)


@inline_kernel
def _is_deep_enough(state: State, rules: PackedRules, rollout: Any) -> bool:
    """If it is not, a choice between distinct moves in play is counted."""
    if rollout.depth == TO_THE_END or state.public.phase < PLAYING:
        return False
    if count(distinct_moves(state.public, rules, state.legal)) == 1:
        return False
    if rollout.depth == 0:
        return True
    rollout.depth -= 1
    return False
