"""An outside program as a policy, by the line protocol."""

import contextlib
import numbers
import os
import shlex
import shutil
import threading
import time
from collections.abc import Iterator

import numpy as np

from hearts_env.cards import ACTION_NAMES
from hearts_env.errors import HeartsError, shown
from hearts_env.policies.base import Policy
from hearts_env.policies.external.process import SECONDS_TO_EXIT, Process, ProgramError
from hearts_env.policies.external.protocol import parse_answer, view_lines
from hearts_env.rules import Rules

DEFAULT_TIME_LIMIT = 30.0
"""Seconds for one answer. The first answer's include the program's start."""
MAX_TIME_LIMIT = 86_400


class ProgramPolicy(Policy):
    """Runs `command`, without a shell: one copy for each thread that is asking at the same time.

    Copies start when they are needed, so the policy can be used again after `close`.
    """

    thread_safe = True
    _time_limit: float

    def __init__(
        self,
        command: str,
        rules: Rules,
        seed: int | None = None,
        time_limit: float = DEFAULT_TIME_LIMIT,
    ) -> None:
        super().__init__(rules, seed)
        self.name = shown(f"cmd:{command}", 300)
        self.time_limit = time_limit
        if os.name != "posix":
            raise HeartsError("cmd: policies need Linux, macOS or another POSIX system.")
        try:
            self._arguments = shlex.split(command)
        except ValueError as error:
            raise HeartsError(f"{self.name} is not a command: {error}.") from None
        if not self._arguments:
            raise HeartsError("cmd: needs a command after it, as in 'cmd:python bot.py'.")
        if "\0" in command or not shutil.which(self._arguments[0]):
            program = shown(self._arguments[0], 300)
            raise HeartsError(f"{self.name}: {program} was not found, or is not executable.")
        self._lock = threading.Lock()
        self._idle: list[Process] = []
        self._busy: set[Process] = set()
        self._owner = os.getpid()

    @property
    def time_limit(self) -> float:
        return self._time_limit

    @time_limit.setter
    def time_limit(self, seconds: float) -> None:
        if not (isinstance(seconds, numbers.Real) and 0 < float(seconds) <= MAX_TIME_LIMIT):
            raise HeartsError(
                f"The time limit must be above 0 and at most {MAX_TIME_LIMIT:,} seconds, "
                f"not {shown(seconds)}."
            )
        self._time_limit = float(seconds)

    def choose(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        legal = views["legal"].tolist()
        actions = np.array([choices.bit_length() - 1 for choices in legal], np.int64)
        unforced = [row for row, choices in enumerate(legal) if choices.bit_count() > 1]
        if unforced:
            with self._borrowed_process() as process:
                for row, line in zip(
                    unforced, view_lines(views[unforced], self.rules), strict=True
                ):
                    actions[row] = self._ask(process, line, legal[row])
        return actions

    def close(self) -> None:
        """End every copy. A thread that is waiting for an answer gets an error."""
        with self._lock:
            self._disown_inherited()
            idle, self._idle = self._idle, []
            for process in self._busy:
                process.kill()
            self._busy.clear()
        with contextlib.ExitStack() as stack:
            for process in idle:
                stack.callback(process.end)
                process.close_input()
            deadline = time.monotonic() + SECONDS_TO_EXIT
            for process in idle:
                process.exit_status(deadline - time.monotonic())

    def __reduce__(self) -> tuple[type, tuple[str, Rules, None, float]]:
        """A copy starts processes of its own."""
        return type(self), (shlex.join(self._arguments), self.rules, None, self.time_limit)

    def _ask(self, process: Process, line: str, legal: int) -> int:
        try:
            answer = process.exchange(line, self.time_limit)
            try:
                action = parse_answer(answer)
            except HeartsError as error:
                text = shown(answer.decode(errors="replace"), 200)
                raise ProgramError(f'answered {text}, not {{"action": ...}}. {error}') from None
            if not legal >> action & 1:
                raise ProgramError(f"chose {ACTION_NAMES[action]}, which is illegal.")
        except ProgramError as fault:
            message = f"The program {self.name} {fault}\nThe view it was asked:\n{line}"
            if errors := process.error_tail():
                message += f"\nThe end of its standard error:\n{errors}"
            raise ProgramError(message) from None
        return action

    @contextlib.contextmanager
    def _borrowed_process(self) -> Iterator[Process]:
        with self._lock:
            self._disown_inherited()
            try:
                process = self._idle.pop() if self._idle else Process(self._arguments)
            except OSError as error:
                raise ProgramError(f"{self.name} could not start: {error.strerror}.") from None
            self._busy.add(process)
        usable = False
        try:
            yield process
            usable = True
        finally:
            with self._lock:
                if usable and process in self._busy:
                    self._idle.append(process)
                else:
                    process.end()
                self._busy.discard(process)

    def _disown_inherited(self) -> None:
        """After a fork the running copies are the parent's, and sharing them would mix answers."""
        if self._owner != os.getpid():
            self._owner, self._idle, self._busy = os.getpid(), [], set()
