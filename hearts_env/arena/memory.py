"""What a policy with memory carries through a match: a row of state for each seat at each table."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from hearts_env.errors import HeartsError, shown

State = np.ndarray | dict[str, np.ndarray]


def map_state(function: Callable[[np.ndarray], np.ndarray], state: State) -> State:
    if isinstance(state, dict):
        return {key: function(array) for key, array in state.items()}
    return function(state)


def checked_state(given: Any, rows: int, source: str, like: State | None = None) -> State:
    """A state from code that is not ours, if it has `rows` rows, each laid out as those `like`."""
    try:
        state = map_state(np.asarray, dict(given) if isinstance(given, Mapping) else given)
    except (TypeError, ValueError, RuntimeError) as error:
        raise HeartsError(f"{source} must give an array or a dict of arrays: {error}") from None
    found, wanted = _arrays(state), _arrays(state if like is None else like)
    if found.keys() == wanted.keys() and all(
        array.shape == (rows, *wanted[key].shape[1:])
        and np.can_cast(array.dtype, wanted[key].dtype, "same_kind")
        for key, array in found.items()
    ):
        return state
    expected = f"{rows} rows, in an array or a dict of them" if like is None else _told(like, rows)
    seen = shown(given) if any(not array.ndim for array in found.values()) else _told(state)
    raise HeartsError(f"{source} must give a state of {expected}, not {seen}.")


def put_rows(state: State, rows: np.ndarray, values: State) -> None:
    for key, array in _arrays(state).items():
        array[rows] = _arrays(values)[key]


class Memory:
    """One policy's states. It is handed copies of just the rows that are in question."""

    def __init__(self, policy: Any, slots: int, name: str) -> None:
        self.policy, self._name = policy, name
        self._states = map_state(np.array, self._initial(slots))
        self._matches = np.zeros(slots, np.int64)

    def recall(self, slots: np.ndarray, matches: np.ndarray) -> State:
        """The states at `slots`. One that is now in another match than before starts afresh."""
        if len(stale := slots[self._matches[slots] != matches]):
            put_rows(self._states, stale, self._initial(len(stale), self._states))
            self._matches[slots] = matches
        return map_state(lambda array: array.take(slots, 0), self._states)

    def keep(self, slots: np.ndarray, state: Any, source: str) -> None:
        state = checked_state(state, len(slots), f"{self._name}: {source}", self._states)
        put_rows(self._states, slots, state)

    def __setstate__(self, fields: dict[str, Any]) -> None:
        # Ray and joblib unpickle arrays as read-only windows on shared memory.
        own = {name: map_state(np.array, fields[name]) for name in ("_states", "_matches")}
        vars(self).update(fields | own)

    def _initial(self, rows: int, like: State | None = None) -> State:
        source = f"{self._name}: initial_state"
        return checked_state(self.policy.initial_state(rows), rows, source, like)


def _arrays(state: State) -> Mapping[str | None, np.ndarray]:
    return state if isinstance(state, dict) else {None: state}  # type: ignore[return-value]


def _told(state: State, rows: int | None = None) -> str:
    if isinstance(state, dict):
        return "{" + ", ".join(f"{key!r}: {_told(each, rows)}" for key, each in state.items()) + "}"
    return f"{state.dtype} {[rows or len(state), *state.shape[1:]]}"
