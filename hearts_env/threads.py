"""Running kernels on several cores.

Kernels release the GIL, so plain threads suffice. Numba's own parallel mode would make `fork`
unsafe, and RL libraries fork.
"""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from hearts_env.errors import whole_number

MAX_THREADS = 1024


def thread_count(requested: int | None = None, field: str = "threads") -> int:
    """The number asked for, or by default the cores that this process may use."""
    if requested is not None:
        return whole_number(field, requested, 1, MAX_THREADS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool per process, since threads do not survive a fork."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="hearts")


def split_rows(work: Callable[[slice], None], rows: int, parts: int) -> None:
    """Call `work` on `parts` equal slices of `range(rows)` at once, and wait for them all."""
    slices = [slice(rows * part // parts, rows * (part + 1) // parts) for part in range(parts)]
    others = [_pool(os.getpid()).submit(work, part) for part in slices[1:]]
    try:
        work(slices[0])
    finally:
        for other in others:
            other.result()
