"""Asking the processor for memory ahead of its use. It is only a hint, and cannot fault."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from hearts_env.engine.jit import inline_kernel

_CACHE_LINE = 64


def _prefetch(address: int | np.int64) -> None:
    """Nothing in Python; one instruction in a kernel."""


type_callable(_prefetch)(lambda context: lambda address: types.none)


def emit_prefetch(builder: Any, address: Any, to_write: bool) -> None:
    flag, pointer = ir.IntType(32), builder.inttoptr(address, cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [pointer.type, flag, flag, flag])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(hint, [pointer, flag(int(to_write)), flag(3), flag(1)])  # Soon, as data.


@lower_builtin(_prefetch, types.Integer)
def _lower_prefetch(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    emit_prefetch(builder, operands[0], to_write=True)
    return context.get_dummy_value()


@inline_kernel
def prefetch_row(array: np.ndarray, row: int) -> None:
    """Fetch `array[row]` while other work goes on. `row` may be past the end."""
    start = np.int64(array.ctypes.data) + row * array.strides[0]
    for offset in range(0, array.strides[0], _CACHE_LINE):
        _prefetch(start + offset)
