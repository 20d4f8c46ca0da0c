"""Data-parallel training: the processes that share a run, whether torchrun or we started them."""

import contextlib
import datetime
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import torch

# An optimiser imports this on first use, and its default arguments then keep the group of that
# moment alive. Gloo's threads would run on into Python's exit, and now and then abort the process.
import torch.distributed.nn
from torch import Tensor, distributed

from hearts_env import HeartsError

MEETING_SECONDS = 30
"""For processes that have all said that they are ready. Ctrl-C cannot end this wait."""
_READY = b"ready\n"


class ProcessGroup:
    """The ranks of a run. Rank 0 leads: it alone reads and writes the run folder."""

    def __init__(self) -> None:
        joined = distributed.is_available() and distributed.is_initialized()
        self.rank = distributed.get_rank() if joined else 0
        self.size = distributed.get_world_size() if joined else 1

    def share(self, message: Any) -> Any:
        """The leader's `message`, on every rank."""
        box = [message]
        if self.size > 1:
            with _lost_ranks():
                distributed.broadcast_object_list(box, device=torch.device("cpu"))
        return box[0]

    def gather(self, message: Any) -> list[Any]:
        """Every rank's `message`, on every rank."""
        box = [message] * self.size
        if self.size > 1:
            with _lost_ranks():
                distributed.all_gather_object(box, message)
        return box

    def average(self, tensors: Sequence[Tensor]) -> None:
        """Replace each tensor with its mean over the ranks."""
        if self.size > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors])
            with _lost_ranks():
                distributed.all_reduce(flat)
            _unflatten(flat.div_(self.size), tensors)

    def follow_leader(self, tensors: Sequence[Tensor]) -> None:
        """Replace each tensor with the leader's."""
        if self.size > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors])
            with _lost_ranks():
                distributed.broadcast(flat, 0)
            _unflatten(flat, tensors)


@torch.no_grad()
def _unflatten(flat: Tensor, tensors: Sequence[Tensor]) -> None:
    for tensor, part in zip(tensors, flat.split([t.numel() for t in tensors]), strict=True):
        tensor.copy_(part.view_as(tensor))


class LostRankError(HeartsError):
    """Another process of the run has gone."""


@contextlib.contextmanager
def _lost_ranks() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise LostRankError(f"Another process of this run has stopped ({error}).") from None


def under_torchrun() -> bool:
    return "RANK" in os.environ and "WORLD_SIZE" in os.environ


@contextlib.contextmanager
def _meet(meeting: str | None = None, rank: int = 0, size: int = 0) -> Iterator[ProcessGroup]:
    """Meet through the file `meeting` and loopback or, without one, as torchrun arranged."""
    # Gloo carries GPU tensors too, and these networks are too small for NCCL to matter.
    try:
        if meeting is None:
            distributed.init_process_group("gloo")
        else:
            if sys.platform != "win32":
                os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
            store = distributed.FileStore(meeting, size)  # torch does not decode a file:// address.
            store.set_timeout(wait := datetime.timedelta(seconds=MEETING_SECONDS))
            distributed.init_process_group("gloo", None, wait, size, rank, store)
    except (RuntimeError, ValueError, TypeError) as error:
        if not distributed.is_initialized():
            # torch names a group by a count that a failure leaves raised, and new workers start
            # from 0, so this process could never meet any again.
            distributed.distributed_c10d._world.group_count = 0
        raise LostRankError(f"The processes of this run could not meet ({error}).") from None
    try:
        world: Any = distributed.group.WORLD
        world.set_timeout(distributed.default_pg_timeout)  # The leader may be long at its scoring.
        yield ProcessGroup()
    finally:
        distributed.destroy_process_group()


@contextlib.contextmanager
def join_group(workers: int) -> Iterator[ProcessGroup]:
    """Join torchrun's ranks or, without torchrun, lead `workers` processes on this machine."""
    if under_torchrun():
        with _meet() as group:
            yield group
    elif workers == 1:
        yield ProcessGroup()
    else:
        with contextlib.ExitStack() as stack:
            meeting = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "meeting")
            started = [_start_worker(stack, meeting, rank, workers) for rank in range(1, workers)]
            for worker in started:
                if worker.stdout is None or worker.stdout.readline() != _READY:
                    raise LostRankError("A worker process failed to start.")
            yield stack.enter_context(_meet(meeting, 0, workers))


@contextlib.contextmanager
def join_leader(meeting: str, rank: int, workers: int) -> Iterator[ProcessGroup]:
    """The other end of `join_group`, in a process that it started."""
    # On Windows, a DLL such as SciPy's BLAS cannot load while a thread reads standard input.
    lifeline = os.dup(sys.stdin.fileno())
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())

    def end_with_leader() -> None:
        os.read(lifeline, 1)  # Returns only when the pipe closes, even on a hard kill.
        os._exit(1)

    threading.Thread(target=end_with_leader, daemon=True).start()
    os.write(sys.stdout.fileno(), _READY)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Nobody reads that pipe from here on.
    with _meet(meeting, rank, workers) as group:
        yield group


def _start_worker(
    stack: contextlib.ExitStack, meeting: str, rank: int, workers: int
) -> subprocess.Popen[bytes]:
    worker = subprocess.Popen(
        [sys.executable, "-P", "-m", "hearts_training.worker", meeting, str(rank), str(workers)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"LOCAL_RANK": str(rank), "OMP_NUM_THREADS": "1"},
        process_group=0,  # Ctrl-C is for the leader, who saves and then stops everyone.
    )
    stack.enter_context(worker)
    stack.callback(worker.kill)
    return worker
