"""Playing sampled deals on, with one policy in every seat."""

from typing import Any, Protocol

import numpy as np

from hearts_env.engine.bits import count, lowest
from hearts_env.engine.chance import derive
from hearts_env.engine.jit import inline_kernel, kernel
from hearts_env.engine.players import move_at_table
from hearts_env.engine.ranks import distinct_moves
from hearts_env.engine.state import NONE, PASSING, PLAYING, VIEW, PackedRules, State, record_dtype
from hearts_env.engine.step import apply_action, forced_action
from hearts_env.engine.view import fill_view

TO_THE_END = -1
"""In place of a depth."""

_ROLLOUT = record_dtype(
    depth=np.int64,  # Choices still to make, not counting the pass.
    asked=np.int64,
    row=np.int64,
)


class RolloutPolicy(Protocol):
    packed: np.ndarray

    @property
    def compiled_player(self) -> np.ndarray: ...

    def choose_legal(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray: ...


def play_on(
    policy: RolloutPolicy, states: np.ndarray, actions: np.ndarray, depth: int, copies: int = 1
) -> None:
    """Take a legal action at each table (STATE [n]), finish the pass, and make `depth` choices.

    Each run of `copies` tables is of one deal. Forced moves are not asked. The policy's noise comes
    from each table's `stream`, so copies share their luck.
    """
    player, rows = policy.compiled_player, len(states)
    rollouts = np.frombuffer(bytearray(rows * _ROLLOUT.itemsize), _ROLLOUT)
    rollouts["depth"], rollouts["row"] = depth, np.arange(rows)
    batch = 1 if player["on_view"].item() else rows
    views, noise = np.frombuffer(bytearray(batch * VIEW.itemsize), VIEW), np.empty(batch, np.int64)
    tables = states, policy.packed, player, copies
    while rows := _advance(*tables, rollouts[:rows], actions, views, noise):
        actions = policy.choose_legal(views[:rows], noise[:rows])


@kernel
def _advance(
    states: np.ndarray,
    packed: np.ndarray,
    players: np.ndarray,
    copies: int,
    rollouts: np.ndarray,
    actions: np.ndarray,
    views: np.ndarray,
    noise: np.ndarray,
) -> int:
    """Play as far as can be done here. Rollouts that wait for Python move to the front."""
    rules, player, waiting = packed[0], players[0], 0
    # No seat sees another's picks, so the others pass alike in every copy of a deal.
    same_pass = player.on_view and rules.pass_count and not rules.misdeal
    for index in range(len(rollouts)):
        rollout, action = rollouts[index], actions[index]
        state = states[rollout.row]
        while action != NONE:
            apply_action(state, rules, action)
            action = forced_action(state)
            if action != NONE or not state.legal or _is_deep_enough(state, rules, rollout):
                continue
            rollout.asked += 1
            luck = derive(state.stream, rollout.asked)  # Counter 0 keys the redeals.
            if state.public.phase == PASSING and same_pass and state.turn and rollout.row % copies:
                action = lowest(states[rollout.row - 1].passed[state.turn] & state.legal)
            elif player.on_view:
                action = move_at_table(player, state, rules, views[0], luck)
            else:
                fill_view(state, rules, state.turn, views[waiting])
                rollouts[waiting], noise[waiting] = rollout, luck
                waiting += 1
    return waiting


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
