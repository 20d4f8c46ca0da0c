"""The one costly operation of a forward pass, for one position at a time.

Most features and most hidden units are zero. So a matrix is stored by input, and only the rows of
the other inputs are read, into a panel of sums that stays in the processor's registers.
"""

import ctypes
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable
from numba.np.arrayobj import populate_array

from hearts_env.engine.jit import kernel
from hearts_env.engine.jit.prefetch import emit_prefetch

PANEL = 32
"""Outputs are padded to a multiple of this."""
_ALIGNMENT = 64
_AHEAD = 4
"""No processor can guess which rows come next, so they are fetched this many early."""


def panels(weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """A weight [outputs, inputs] and its bias as float32 [panels, inputs + 1, PANEL]."""
    rows = np.pad(np.vstack([weight.T, bias]), ((0, 0), (0, -len(bias) % PANEL)))
    return rows.reshape(len(rows), -1, PANEL).swapaxes(0, 1).astype(np.float32)


def aligned(array: np.ndarray) -> np.ndarray:
    """A contiguous copy of float32 that starts on a cache line, as `multiply` needs."""
    spare = np.empty(array.size + _ALIGNMENT, np.float32)
    copy = spare[-spare.ctypes.data % _ALIGNMENT // 4 :][: array.size].reshape(array.shape)
    copy[:] = array
    return copy


@kernel
def multiply(address: int, inputs: int, outputs: int, given: np.ndarray, out: np.ndarray) -> None:
    """Apply the `panels` at `address`. `out` needs room for the padding, and may be `given`."""
    rows = local_array(inputs + 1 + _AHEAD, np.uint32)
    factors = local_array(inputs + 1, np.float32)
    used = np.uint64(0)
    for row in range(np.uint64(inputs)):  # Without a branch, which no processor could predict.
        rows[used], factors[used] = row, given[row]
        used += np.uint64(given[row] != 0)
    factors[used] = 1
    for ahead in range(np.uint64(1 + _AHEAD)):
        rows[used + np.uint64(ahead)] = inputs  # The bias.
    stride, first = 4 * PANEL * (inputs + 1), 0
    while outputs - first > PANEL:
        _sum_two_panels(address, stride, rows, factors, np.int64(used) + 1, out[first:])
        address, first = address + 2 * stride, first + 2 * PANEL
    if first < outputs:
        _sum_one_panel(address, stride, rows, factors, np.int64(used) + 1, out[first:])


def local_array(shape: int | tuple[int, ...], dtype: Any) -> np.ndarray:
    """As `np.empty`. In a kernel it is on the stack, so it must not outlive its function."""
    return np.empty(shape, dtype)


@type_callable(local_array)
def _type_local_array(typing: Any) -> Any:
    return lambda shape, dtype: types.Array(dtype.dtype, getattr(shape, "count", 1), "C")


@lower_builtin(local_array, types.Any, types.NumberClass)
def _emit_local_array(target: Any, builder: Any, signature: Any, operands: Any) -> Any:
    kind, given = signature.return_type, operands[0]
    shape = [given] if kind.ndim == 1 else cgutils.unpack_tuple(builder, given)
    item = target.get_data_type(kind.dtype)
    size = cgutils.intp_t(1)
    strides: list[Any] = []
    item_size = cgutils.intp_t(target.get_abi_sizeof(item))
    for length in reversed(shape):
        size, strides = builder.mul(size, length), [builder.mul(size, item_size), *strides]
    array = target.make_array(kind)(target, builder)
    populate_array(array, builder.alloca(item, size), shape, strides, item_size, None)
    return array._getvalue()


def _row_summer(count: int) -> Any:
    """A function that writes the weighted sum of some rows of `count` panels, side by side."""

    def sum_rows(
        address: int, stride: int, rows: np.ndarray, factors: np.ndarray, used: int, out: np.ndarray
    ) -> None:
        memory = (ctypes.c_char * (count * int(stride))).from_address(int(address))
        stored = np.frombuffer(memoryview(memory), np.float32).reshape(count, -1, PANEL)
        out[: count * PANEL] = (factors[:used] @ stored[:, rows[:used]]).ravel()

    type_callable(sum_rows)(
        lambda typing: lambda address, stride, rows, factors, used, out: types.none
    )

    # Numba's loops would keep the sums in memory. LLVM splits these vectors to fit any processor.
    @lower_builtin(
        sum_rows, types.int64, types.int64, types.Array, types.Array, types.int64, types.Array
    )
    def emit(target: Any, builder: Any, signature: Any, operands: Any) -> Any:
        address, stride, _, _, used, _ = operands
        rows, factors, out = (
            target.make_array(signature.args[at])(target, builder, operands[at]).data
            for at in (2, 3, 5)
        )
        vector, lanes = (ir.VectorType(kind, PANEL) for kind in (ir.FloatType(), ir.IntType(32)))
        starts = [builder.add(address, builder.mul(stride, stride.type(n))) for n in range(count)]
        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in starts]
        with cgutils.for_range(builder, used) as loop:
            places = loop.index, builder.add(loop.index, used.type(_AHEAD))
            row, coming = (
                builder.zext(builder.load(builder.gep(rows, [at])), used.type) for at in places
            )
            factor = builder.load(builder.gep(factors, [loop.index]))
            first_lane = builder.insert_element(vector(None), factor, lanes.element(0))
            spread = builder.shuffle_vector(first_lane, first_lane, lanes(None))
            for start, total in zip(starts, sums, strict=True):
                panel = builder.inttoptr(start, vector.as_pointer())
                soon = builder.ptrtoint(builder.gep(panel, [coming]), start.type)
                for line in range(0, 4 * PANEL, _ALIGNMENT):
                    emit_prefetch(builder, builder.add(soon, soon.type(line)), to_write=False)
                weights = builder.load(builder.gep(panel, [row]), align=_ALIGNMENT)
                term = builder.fmul(weights, spread, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for index, total in enumerate(sums):
            place = builder.gep(builder.bitcast(out, vector.as_pointer()), [used.type(index)])
            builder.store(builder.load(total), place, align=4)
        return target.get_dummy_value()

    return sum_rows


_sum_one_panel, _sum_two_panels = _row_summer(1), _row_summer(2)
