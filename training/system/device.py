"""Choosing the device and the number format."""

import contextlib
import ctypes
import dataclasses
import functools
import importlib.util
import logging
import os
import platform
from collections.abc import Iterator

import torch

from hearts_env.errors import HeartsError


@dataclasses.dataclass(frozen=True)
class Hardware:
    device: torch.device
    bfloat16: bool
    float32_policy: bool = False
    """Whether the policy keeps to float32 even so."""

    @property
    def dtype(self) -> torch.dtype:
        return torch.bfloat16 if self.bfloat16 else torch.float32

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)

    def policy_autocast(self) -> torch.autocast:
        enabled = self.bfloat16 and not self.float32_policy
        return torch.autocast(self.device.type, torch.bfloat16, enabled=enabled)

    def batches(self, rows: int) -> Iterator[slice]:
        """Parts that stay in a CPU's cache, or that fill a GPU."""
        size = 2048 if self.device.type == "cpu" else 2**18
        return (slice(first, first + size) for first in range(0, rows, size))


def gpu_is_usable(required: bool) -> bool:
    if not torch.cuda.is_available():
        if required:
            raise HeartsError("device is 'cuda', but torch finds no GPU. Use 'auto' or 'cpu'.")
        return False
    if importlib.util.find_spec("numba_cuda"):
        return True
    problem = "Training on the GPU needs numba-cuda, which is in hearts-env's cuda extra."
    if required:
        raise HeartsError(problem)
    _notice_once(f"{problem} Using the CPU.")
    return False


@functools.cache
def _notice_once(message: str) -> None:
    logging.getLogger("hearts_env").warning(message)


def choose_hardware(device: str = "auto", precision: str = "auto", raw: bool = False) -> Hardware:
    """A policy on `raw` observations may use attention or recurrent layers, which on a CPU can be
    many times slower in bfloat16.
    """
    if device != "cpu" and gpu_is_usable(required=device == "cuda"):
        index = int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count()
        chosen = torch.device("cuda", index)
        torch.cuda.set_device(chosen)  # Else each rank would also start a context on the first.
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # Emulated bfloat16 is far slower than float32. Asking the processor, rather than timing
        # both, makes the same choice in every run.
        abilities = torch.cpu.get_capabilities()
        chosen = torch.device("cpu")
        native = torch.backends.mkldnn.is_available() and any(
            abilities.get(name) for name in ("bf16", "avx512_bf16", "amx_bf16")
        )
    if precision != "auto":
        return Hardware(chosen, precision == "bfloat16")
    return Hardware(chosen, native, float32_policy=raw and chosen.type == "cpu")


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """These networks are too small to gain from torch's threads, which also hang after a fork."""
    with contextlib.ExitStack() as stack:
        if (threads := torch.get_num_threads()) != 1:
            stack.callback(torch.set_num_threads, threads)
            torch.set_num_threads(1)
        if openmp := _arms_openmp():
            stack.callback(openmp.omp_set_max_active_levels, openmp.omp_get_max_active_levels())
            openmp.omp_set_max_active_levels(0)
        yield


@functools.cache
def _arms_openmp() -> ctypes.CDLL | None:
    """Arm's library for layers asks OpenMP for as many threads as there were when torch loaded."""
    library = ctypes.CDLL(torch._C.__file__) if platform.machine() == "aarch64" else None
    return library if hasattr(library, "omp_set_max_active_levels") else None
