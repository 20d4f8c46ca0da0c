"""Many tables stepped by one kernel call, for self-play."""

from typing import Any, NamedTuple

import numpy as np

from hearts_env.actions import action_array
from hearts_env.engine.batch import (
    MOVER,
    copy_records,
    first_illegal,
    new_scratch,
    new_tables,
    start_matches,
)
from hearts_env.engine.chance import key_from_seed
from hearts_env.engine.deal import start_match
from hearts_env.engine.explain import why_illegal
from hearts_env.engine.full_state import full_states
from hearts_env.engine.jit import Shortcut, kernel
from hearts_env.engine.observation import fill_mask
from hearts_env.engine.prefetch import prefetch_row
from hearts_env.engine.state import NONE, RUNNING, TERMINATED, TRUNCATED, pack
from hearts_env.engine.step import step
from hearts_env.engine.view import fill_view
from hearts_env.errors import HeartsError, IllegalActionError, flag, whole_number
from hearts_env.observations import DTYPES, VECTOR, array_form, encode_by_dtype, row_size
from hearts_env.recycling import Recycler
from hearts_env.rules import RulesLike, resolve_rules
from hearts_env.threads import split_rows, thread_count

MAX_TABLES = 2**21
TABLES_PER_THREAD = 1024
"""With fewer, waking a thread costs more than it saves."""

_FLOAT32, _INT8, _INT64, _BOOL = map(np.dtype, (np.float32, np.int8, np.int64, np.bool_))


@kernel
def _observe_all(
    states: np.ndarray,
    packed: np.ndarray,
    seat: int,
    scratch: np.ndarray,
    observations: np.ndarray,
    masks: np.ndarray,
) -> None:
    rules, view = packed[0], scratch[0]
    for table in range(len(states)):
        state = states[table]
        fill_view(state, rules, state.turn if seat == MOVER else seat, view)
        encode_by_dtype(view, rules, observations[table])
        fill_mask(view.legal, masks[table])


@kernel
def _step_all(
    states: np.ndarray,
    packed: np.ndarray,
    actions: np.ndarray,
    scratch: np.ndarray,
    observations: np.ndarray,
    masks: np.ndarray,
    seats: np.ndarray,
    rewards: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
) -> None:
    """Step each table, start a new match where one ends, and observe for the seats to move."""
    rules, view = packed[0], scratch[0]
    for table in range(len(states)):
        state = states[table]
        for seat in range(rules.players):
            rewards[table, seat] = 0
        step(state, rules, actions[table], rewards[table])
        terminated[table] = state.ending == TERMINATED
        truncated[table] = state.ending == TRUNCATED
        if state.ending != RUNNING:
            start_match(state, rules)
        seats[table] = state.turn
        fill_view(state, rules, state.turn, view)
        prefetch_row(observations, table + 1)
        encode_by_dtype(view, rules, observations[table])
        fill_mask(view.legal, masks[table])


_first_illegal = Shortcut(first_illegal)
_STEPPERS = {form: Shortcut(_step_all) for form in DTYPES}


class Batch(NamedTuple):
    observation: np.ndarray
    """float32 [tables, N], or int32 for tokens, of the seat to move."""
    action_mask: np.ndarray
    """int8 [tables, A]."""
    seat: np.ndarray
    """int64 [tables]: the seat to move."""
    rewards: np.ndarray
    """float32 [tables, players]: what this step paid each seat."""
    terminated: np.ndarray
    """bool [tables]: this step ended the match, and the observation is of the next one."""
    truncated: np.ndarray
    """bool [tables]: likewise, for a match cut off at `max_deals`."""


class Tables:
    """Independent matches in step. Table i plays the same deals however many there are.

    `threads` defaults to all cores. With `reuse_arrays`, each call overwrites the last batch.
    """

    def __init__(
        self,
        tables: int,
        rules: RulesLike = "standard",
        *,
        seed: int | None = None,
        reward: str = "margin",
        dense: bool = False,
        observation: str = VECTOR,
        threads: int | None = None,
        reuse_arrays: bool = False,
        **overrides: Any,
    ) -> None:
        tables = whole_number("The number of tables", tables, 1, MAX_TABLES)
        self.rules = resolve_rules(rules, **overrides)
        self.observation = array_form(observation)
        self.observation_size = row_size(self.observation, self.rules)
        self.action_count = self.rules.action_count
        self.packed = pack(self.rules, reward, dense)
        self.states = new_tables(tables, key_from_seed(seed))
        self._threads = max(1, min(thread_count(threads), tables // TABLES_PER_THREAD))
        self._scratch = new_scratch()
        self._observations = Recycler((tables, self.observation_size), DTYPES[self.observation])
        self._reused = self._new_batch() if flag("reuse_arrays", reuse_arrays) else None
        self._started = False

    def __len__(self) -> int:
        return len(self.states)

    def reset(self, seed: int | None = None) -> Batch:
        """Start a match at every table: the seed's first or, without a seed, the next."""
        if seed is not None:
            self.states = new_tables(len(self), key_from_seed(seed))
        start_matches(self.states, self.packed)
        self._started = True
        batch = self._reused or self._new_batch()
        _observe_all(self.states, self.packed, MOVER, self._scratch, *batch[:2])
        batch.seat[:] = self.states["turn"]
        batch.rewards[:] = batch.terminated[:] = batch.truncated[:] = 0
        return batch

    def step(self, actions: Any) -> Batch:
        """Take one action at each table. If any is illegal, no table changes."""
        states = self._live_states()
        actions = action_array(actions, len(states))
        if (table := _first_illegal.call(states, actions)) != NONE:
            reason = why_illegal(states[table], self.packed, int(actions[table]))
            raise IllegalActionError(f"Table {table}: {reason}")
        batch = self._reused or self._new_batch()
        if self._threads == 1:
            _STEPPERS[self.observation].call(states, self.packed, actions, self._scratch, *batch)
            return batch

        def step_rows(rows: slice) -> None:
            outputs = (array[rows] for array in batch)
            _step_all(states[rows], self.packed, actions[rows], new_scratch(), *outputs)

        split_rows(step_rows, len(states), self._threads)
        return batch

    def observe(self, seat: int) -> tuple[np.ndarray, np.ndarray]:
        """One seat's observations and action masks at every table, whoever is to move."""
        seat = whole_number("seat", seat, 0, self.rules.players - 1)
        observations, masks = self._new_batch()[:2]
        _observe_all(self._live_states(), self.packed, seat, self._scratch, observations, masks)
        return observations, masks

    def state(self) -> np.ndarray:
        """Each table's full hidden state, as the AEC environment's `state()` gives it."""
        return full_states(self._live_states(), self.packed)

    def __setstate__(self, fields: dict[str, Any]) -> None:
        # Ray and joblib unpickle arrays as read-only windows on shared memory.
        vars(self).update(fields, states=copy_records(fields["states"]), _scratch=new_scratch())
        if self._reused:
            self._reused = self._new_batch()

    def _live_states(self) -> np.ndarray:
        if not self._started:
            raise HeartsError("Call reset() first.")
        return self.states

    def _new_batch(self) -> Batch:
        tables = len(self.states)
        arrays = (
            self._observations.empty(),
            np.empty((tables, self.action_count), _INT8),
            np.empty(tables, _INT64),
            np.empty((tables, self.rules.players), _FLOAT32),
            np.empty(tables, _BOOL),
            np.empty(tables, _BOOL),
        )
        return tuple.__new__(Batch, arrays)  # Batch's own constructor is a Python function.
