"""Data-parallel training: the processes that share a run, whether torchrun or we started them."""

import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

# An optimiser imports this on first use, and its default arguments then keep the group of that
# moment alive. Gloo's threads would run on into Python's exit, and now and then abort the process.
import torch.distributed.nn
from torch import Tensor, distributed

from hearts_env import HeartsError

SLOT_BYTES = 2**21


class LostRankError(HeartsError):
    """Another process of the run has gone."""


@contextlib.contextmanager
def _lost_ranks(*kinds: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kinds as error:
        raise LostRankError(f"Another process of this run has stopped ({error}).") from None


class ProcessGroup:
    """The ranks of a run, here just one. Rank 0 leads: it alone reads and writes the run folder."""

    rank, size = 0, 1

    def gather(self, message: Any) -> list[Any]:
        """Every rank's `message`, on every rank."""
        return [message]

    def share(self, message: Any) -> Any:
        """The leader's `message`, on every rank."""
        return self.gather(None if self.rank else message)[0]

    def add_up(self, tensor: Tensor) -> Tensor:
        """Replace a vector with its sum over the ranks."""
        return tensor


class TorchrunGroup(ProcessGroup):
    """Gloo carries GPU tensors too, and these networks are too small for NCCL to matter."""

    def __init__(self) -> None:
        try:
            distributed.init_process_group("gloo")
        except (RuntimeError, ValueError) as error:
            raise LostRankError(f"The processes of this run could not meet ({error}).") from None
        self.rank, self.size = distributed.get_rank(), distributed.get_world_size()

    @_lost_ranks(RuntimeError)
    def gather(self, message: Any) -> list[Any]:
        distributed.all_gather_object(messages := [None] * self.size, message)
        return messages

    @_lost_ranks(RuntimeError)
    def add_up(self, tensor: Tensor) -> Tensor:
        distributed.all_reduce(tensor)
        return tensor


class LocalGroup(ProcessGroup):
    """Messages go by pipes, and sums through shared memory, in a tenth of gloo's time.

    The leader has a pair of `pipes`, to read and to write, for each worker; a worker has one pair.
    """

    def __init__(self, rank: int, size: int, pipes: list[tuple[Any, Any]]) -> None:
        self.rank, self.size, self._pipes = rank, size, pipes
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            if not rank:  # Written out, or a full disk would show only as a crash.
                Path(folder, "slots").write_bytes(bytes((size + 1) * SLOT_BYTES))
            slots = np.memmap(Path(self.share(folder), "slots"), shape=(size + 1, SLOT_BYTES))
            self._slots = torch.from_numpy(slots)
            self.gather(None)

    @_lost_ranks(OSError, EOFError, pickle.UnpicklingError)
    def gather(self, message: Any) -> list[Any]:
        if not self.rank:
            message = [message, *(pickle.load(reader) for reader, _ in self._pipes)]
        content = pickle.dumps(message)
        for _, writer in self._pipes:
            writer.write(content)
            writer.flush()
        return pickle.load(self._pipes[0][0]) if self.rank else message

    def add_up(self, tensor: Tensor) -> Tensor:
        """Each rank fills its own slot, and then adds up its own stretch of all in the last."""
        for part in tensor.split(SLOT_BYTES // tensor.itemsize):
            slots = self._slots.view(tensor.dtype)[:, : len(part)]
            slots[self.rank] = part
            self.gather(None)
            stretch = slots.tensor_split(self.size, dim=1)[self.rank]
            torch.sum(stretch[:-1], dim=0, out=stretch[-1])
            self.gather(None)
            part.copy_(slots[-1])
        return tensor


def under_torchrun() -> bool:
    return "RANK" in os.environ and "WORLD_SIZE" in os.environ


@contextlib.contextmanager
def join_group(workers: int) -> Iterator[ProcessGroup]:
    """Join torchrun's ranks or, without torchrun, lead `workers` processes on this machine."""
    with contextlib.ExitStack() as stack:
        if under_torchrun():
            group: ProcessGroup = TorchrunGroup()
            stack.callback(distributed.destroy_process_group)
        else:
            pipes = [_start_worker(stack, rank, workers) for rank in range(1, workers)]
            group = LocalGroup(0, workers, pipes) if pipes else ProcessGroup()
        yield group


def join_leader(rank: int, workers: int) -> ProcessGroup:
    """The other end of `join_group`, in a process that it started."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # A user's code may read, or print.
    os.dup2(2, 1)
    return LocalGroup(rank, workers, [pipes])


def _start_worker(stack: contextlib.ExitStack, rank: int, workers: int) -> tuple[Any, Any]:
    worker = subprocess.Popen(
        [sys.executable, "-P", "-m", "hearts_training.worker", str(rank), str(workers)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"LOCAL_RANK": str(rank), "OMP_NUM_THREADS": "1"},
        process_group=0,  # Ctrl-C is for the leader, who saves and then stops everyone.
    )
    stack.callback(worker.communicate)
    stack.callback(worker.kill)
    return worker.stdout, worker.stdin
