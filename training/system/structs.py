"""Running the engine's kind of kernel over tensors, on the CPU or on a GPU.

A row kernel takes `(first, stop, *arrays)` and treats each row in that range on its own. On the CPU
one call covers all the rows. On a GPU the same source is compiled by numba-cuda, a thread to a row.
"""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

CPU = torch.device("cpu")
THREADS_PER_BLOCK = 128


class StructTensor:
    """An array of the engine's records, held in a tensor, since torch has no record types."""

    def __init__(self, words: Tensor, dtype: np.dtype) -> None:
        self.words, self.dtype, self.device = words, dtype, words.device

    @classmethod
    def of(cls, records: np.ndarray, device: torch.device = CPU) -> "StructTensor":
        """On the CPU, this shares the memory of a contiguous and writeable array."""
        words = np.require(records[:, None].view(np.int64), requirements=["C", "W"])
        return cls(torch.from_numpy(words).to(device), records.dtype)

    @classmethod
    def empty(cls, rows: int, dtype: np.dtype, device: torch.device) -> "StructTensor":
        return cls(torch.empty(rows, dtype.itemsize // 8, dtype=torch.int64, device=device), dtype)

    def __len__(self) -> int:
        return self.words.shape[0]

    def __getitem__(self, rows: slice | Tensor) -> "StructTensor":
        taken = self.words[rows] if isinstance(rows, slice) else self.words.index_select(0, rows)
        return StructTensor(taken, self.dtype)

    def field(self, *path: str) -> Tensor:
        """One int64 field [n], in place."""
        return self.array(*path)[:, 0]

    def array(self, *path: str) -> Tensor:
        """A field of k int64s [n, k], in place."""
        dtype: Any = self.dtype
        offset = 0
        for name in path:
            dtype, offset = dtype[name], offset + dtype.fields[name][1]
        return self.words[:, offset // 8 : (offset + dtype.itemsize) // 8]

    def numpy(self) -> np.ndarray:
        return self.words.cpu().numpy().reshape(-1).view(self.dtype)


def launch(kernel: Callable[..., None], leading: StructTensor | Tensor, *others: Any) -> None:
    """Run a row kernel over the rows of `leading`, on its device.

    The other arguments are tensors and StructTensors on that device, numbers, and small NumPy
    arrays that the kernel only reads.
    """
    if not (rows := len(leading)):
        return
    if leading.device.type == "cpu":
        kernel(0, rows, *map(_for_cpu, (leading, *others)))
        return
    with (
        torch.cuda.device(leading.device),
        warnings.catch_warnings(),
    ):  # Numba follows torch.
        arguments = tuple(map(_for_gpu, (leading, *others)))
        warnings.filterwarnings("ignore", ".*Grid size")  # The last tables to finish are few.
        gpu_kernel(kernel)[-(-rows // THREADS_PER_BLOCK), THREADS_PER_BLOCK](rows, arguments)


@functools.cache
def gpu_kernel(kernel: Callable[..., None]) -> Any:
    cuda = _cuda()

    def one_row(rows: int, arguments: tuple[Any, ...]) -> None:
        row = cuda.grid(1)
        if row < rows:
            kernel(row, row + 1, *arguments)

    return cuda.jit(one_row)


def _cuda() -> Any:
    from numba import cuda

    return cuda


def _for_cpu(argument: Any) -> Any:
    return argument.numpy() if isinstance(argument, Tensor | StructTensor) else argument


def _for_gpu(argument: Any) -> Any:
    if isinstance(argument, StructTensor):
        return _for_gpu(argument.words.view(-1)).view(argument.dtype)
    if isinstance(argument, np.ndarray):
        return _uploaded(
            argument.tobytes(), argument.dtype, argument.shape, torch.cuda.current_device()
        )
    return _cuda().as_cuda_array(argument) if isinstance(argument, Tensor) else argument


@functools.lru_cache(maxsize=16)
def _uploaded(content: bytes, dtype: np.dtype, shape: tuple[int, ...], gpu: int) -> Any:
    return _cuda().to_device(np.frombuffer(bytearray(content), dtype).reshape(shape))
