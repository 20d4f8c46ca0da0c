"""Kernels over arrays of tables or views, for callers in Python.

`packed` is the array that `pack` returns. `views` and `scratch` are arrays of VIEW.
"""

from typing import Any

import numpy as np

from hearts_env.engine.chance import derive_range
from hearts_env.engine.deal import start_match
from hearts_env.engine.jit import kernel
from hearts_env.engine.state import NONE, STATE, VIEW
from hearts_env.engine.step import is_legal
from hearts_env.engine.view import fill_view

MOVER = NONE
"""In place of a seat: whichever seat is to move."""


def new_tables(tables: int, key: int, first: int = 0) -> np.ndarray:
    """Unstarted states for tables `first`, `first + 1`, ... of a key, each with its own stream."""
    states = np.zeros(tables, STATE)
    streams = np.empty(tables, np.int64)
    derive_range(key, first, streams)
    states["stream"] = streams
    return states


def copy_records(records: Any, dtype: np.dtype | None = None) -> np.ndarray:
    """A copy of contiguous records, or of their bytes. NumPy's own goes field by field."""
    copied = np.frombuffer(records, np.uint8).copy()
    return np.frombuffer(copied, records.dtype if dtype is None else dtype)


def new_scratch() -> np.ndarray:
    """One zeroed VIEW. `np.zeros` takes several times as long, as it too visits every field."""
    return np.frombuffer(bytearray(VIEW.itemsize), VIEW)


@kernel
def start_matches(states: np.ndarray, packed: np.ndarray) -> None:
    for table in range(len(states)):
        start_match(states[table], packed[0])


@kernel
def first_illegal(states: np.ndarray, actions: np.ndarray) -> int:
    """The first table whose action is not legal, or NONE."""
    for table in range(len(states)):
        if not is_legal(states[table], actions[table]):
            return table
    return NONE


@kernel
def view_tables(states: np.ndarray, packed: np.ndarray, seat: int, views: np.ndarray) -> None:
    for table in range(len(states)):
        state = states[table]
        fill_view(state, packed[0], state.turn if seat == MOVER else seat, views[table])
