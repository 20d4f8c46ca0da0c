"""Large fresh arrays, made in the memory of earlier ones that nothing refers to any more.

The allocator hands large blocks back to the operating system, which then faults and zeroes every
page of the next one.
"""

import collections
import math
import weakref
from typing import Any

import numpy as np

SMALLEST_RECYCLED = 2**22
"""In bytes. Below this, keeping track costs more than it is likely to save."""


class Recycler:
    """Makes arrays of one shape and type, as `np.empty` does. It keeps one spare block at most."""

    def __init__(self, shape: tuple[int, ...], dtype: Any) -> None:
        self._shape, self._dtype = shape, np.dtype(dtype)
        self._bytes = math.prod(shape) * self._dtype.itemsize
        self._spare: collections.deque[np.ndarray] = collections.deque(maxlen=1)

    def empty(self) -> np.ndarray:
        if self._bytes < SMALLEST_RECYCLED:
            return np.empty(self._shape, self._dtype)
        block = self._spare.pop() if self._spare else np.empty(self._bytes, np.uint8)
        # NumPy cannot see past a memoryview to the block, so every view keeps `lease` alive.
        lease = np.frombuffer(block.data, self._dtype)
        weakref.finalize(lease, self._spare.append, block)
        return lease.reshape(self._shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._shape, self._dtype)
