"""A game's memory: all that a step or a look needs, in one bytearray, quick to copy and pass."""

import struct
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import lower_builtin, type_callable

from hearts_env.engine.state import PACKED_RULES, STATE, VIEW, record_dtype
from hearts_env.rules import MAX_SEATS

MEMORY = record_dtype(state=STATE, rewards=(np.float64, MAX_SEATS), rules=PACKED_RULES, seen=VIEW)
REWARDS_AT, VIEW_AT = STATE.itemsize, MEMORY.itemsize - VIEW.itemsize
NO_REWARDS = bytes(8 * MAX_SEATS)


def new_memory(states: np.ndarray, packed: np.ndarray) -> bytearray:
    return bytearray().join([states.tobytes(), NO_REWARDS, packed.tobytes(), bytes(VIEW.itemsize)])


def record_in(memory: bytearray) -> Any:
    """The bytes as a MEMORY, in place. It works in kernels too."""
    return np.frombuffer(memory, MEMORY)[0]


type_callable(record_in)(lambda typing: lambda memory: numba.from_dtype(MEMORY))


@lower_builtin(record_in, types.ByteArray)
def _emit_record_in(target: Any, builder: Any, signature: Any, operands: Any) -> Any:
    start = target.make_array(signature.args[0])(target, builder, operands[0]).data
    return builder.bitcast(start, target.get_value_type(signature.return_type))


def _reader(dtype: Any, name: str, count: int = 1) -> Callable[[bytearray], tuple[int, ...]]:
    return struct.Struct(f"{dtype.fields[name][1]}x{count}q").unpack_from


# STATE comes first in MEMORY, and PUBLIC in STATE. NumPy takes many times as long to read a field.
read_legal, read_ending = _reader(STATE, "legal"), _reader(STATE, "ending")
read_phase = _reader(STATE["public"], "phase")
read_scores = _reader(STATE["public"], "scores", MAX_SEATS)
