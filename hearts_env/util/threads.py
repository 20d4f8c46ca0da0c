"""Running kernels on several cores.

Kernels release the GIL, so plain threads suffice. Numba's own parallel mode would make `fork`
unsafe, and RL libraries fork.
"""

import collections
import functools
import itertools
import os
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from hearts_env.errors import whole_number

MAX_THREADS = 1024

Job = TypeVar("Job")
Result = TypeVar("Result")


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


def map_in_order(
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    threads: int,
    stop: Callable[[], None],
    patience: float = 0,
) -> Generator[Result, None, None]:
    """`map(work, jobs)` on several threads, never more than a few jobs ahead of the reader.

    An error in any job is raised once the jobs before it have given their results, or have had
    `patience` seconds more to do so. If the results are not all read, `stop` is called until the
    running jobs have given up, so no thread outlives the generator.
    """
    waiting = iter(jobs)
    started: collections.deque[Future[Result]] = collections.deque()
    with ThreadPoolExecutor(threads, thread_name_prefix="hearts") as pool:
        try:
            while True:
                for job in itertools.islice(waiting, 3 * threads - len(started)):
                    started.append(pool.submit(work, job))
                if not started:
                    return
                running = set(started)
                while started[0] in running:
                    finished, running = wait(running, return_when=FIRST_COMPLETED)
                    if failed := next((f for f in finished if f.exception()), None):
                        earlier = list(started)[: started.index(failed)]
                        wait(earlier, patience)
                        yield from (f.result() for f in itertools.takewhile(Future.done, earlier))
                        failed.result()
                yield started.popleft().result()
        finally:
            running = {future for future in started if not future.cancel()}
            while running:
                stop()
                running = wait(running, timeout=0.05).not_done
