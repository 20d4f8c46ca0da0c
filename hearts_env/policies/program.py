"""An outside program as a policy, by the line protocol."""

import contextlib
import numbers
import os
import select
import shlex
import shutil
import signal
import subprocess
import threading
import time
import weakref
from collections.abc import Iterator

import numpy as np

from hearts_env.cards import ACTION_NAMES
from hearts_env.errors import HeartsError, shown
from hearts_env.policies.base import Policy
from hearts_env.policies.protocol import MAX_LINE, parse_answer, view_lines
from hearts_env.rules import Rules

DEFAULT_TIME_LIMIT = 30.0
"""Seconds for one answer. The first answer's include the program's start."""
MAX_TIME_LIMIT = 86_400
SECONDS_TO_EXIT = 1.0
ERROR_TAIL = 2000
"""How many bytes of a failed program's standard error are shown."""


class ProgramError(HeartsError):
    """An outside program broke the protocol. Nothing was played in its place."""


class ProgramPolicy(Policy):
    """Runs `command`, without a shell: one copy for each thread that is asking at the same time.

    Copies start when they are needed, so the policy can be used again after `close`.
    """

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
        self._idle: list[_Process] = []
        self._busy: set[_Process] = set()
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

    def _ask(self, process: "_Process", line: str, legal: int) -> int:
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
    def _borrowed_process(self) -> Iterator["_Process"]:
        with self._lock:
            self._disown_inherited()
            try:
                process = self._idle.pop() if self._idle else _Process(self._arguments)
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


class _Process:
    """One copy of a program, in a process group of its own so that its children die with it."""

    def __init__(self, arguments: list[str]) -> None:
        pipe = subprocess.PIPE
        self._popen = subprocess.Popen(
            arguments, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
        # This also runs if the policy is dropped without `close`, and when Python exits.
        self.end = weakref.finalize(self, _end, self._popen, os.getpid())
        pipes = self._popen.stdin, self._popen.stdout, self._popen.stderr
        self._input, self._output, self._errors = (file.fileno() for file in pipes if file)
        self._poll = select.poll()
        for descriptor in (self._input, self._output, self._errors):
            os.set_blocking(descriptor, False)
        self._poll.register(self._output, select.POLLIN)
        self._poll.register(self._errors, select.POLLIN)
        self._error_tail = b""

    def exchange(self, line: str, time_limit: float) -> bytes:
        """Send a line and return the one line that answers it."""
        deadline = time.monotonic() + time_limit
        if unasked := self._read(0).strip():
            raise _talkative(unasked)
        try:
            os.write(self._input, f"{line}\n".encode())  # Short enough to go whole or not at all.
        except BrokenPipeError:
            raise self._gone() from None
        except BlockingIOError:
            raise ProgramError("does not read its input.") from None
        received = b""
        while b"\n" not in received.lstrip():
            if len(received) > MAX_LINE:
                raise ProgramError(f"flooded its output: no answer in {MAX_LINE:,} bytes.")
            if (left := deadline - time.monotonic()) <= 0:
                raise ProgramError(
                    f"did not answer within the time limit of {time_limit:g} s. "
                    "Does it end each answer with a line break, and flush its output?"
                )
            # A child can keep the pipes open after the program has gone, so look now and then.
            exited = self._popen.returncode is not None
            if not (more := self._read(min(left, 0.1))):
                if exited:
                    raise self._gone()
                self._popen.poll()
            received += more
        answer, _, rest = received.lstrip().partition(b"\n")
        if rest.strip():
            raise _talkative(received)
        return answer

    def exit_status(self, seconds: float) -> int | None:
        """Wait that long for the program to exit; None if it has not."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self._popen.wait(max(seconds, 0))
        return None

    def error_tail(self) -> str:
        """The last of the standard error, indented and without control characters."""
        self._read_errors()
        lines = self._error_tail.decode(errors="replace").strip().splitlines()
        return "\n".join("  " + (line if line.isprintable() else repr(line)) for line in lines)

    def close_input(self) -> None:
        assert self._popen.stdin
        self._popen.stdin.close()

    def kill(self) -> None:
        """Safe from any thread, as it leaves the pipes to the one that is reading them."""
        _kill_group(self._popen)

    def _read(self, seconds: float) -> bytes:
        """Whatever output comes within that time."""
        ready = dict(self._poll.poll(1000 * seconds))
        if self._errors in ready and not self._read_errors():
            self._poll.unregister(self._errors)
        if self._output not in ready:
            return b""
        if not (output := os.read(self._output, MAX_LINE)):
            raise self._gone()
        return output

    def _read_errors(self) -> bytes:
        with contextlib.suppress(BlockingIOError):
            more = os.read(self._errors, MAX_LINE)
            self._error_tail = (self._error_tail + more)[-ERROR_TAIL:]
            return more
        return b""

    def _gone(self) -> ProgramError:
        status = self.exit_status(SECONDS_TO_EXIT)
        if status is None:
            return ProgramError("closed its input or output without answering.")
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        return ProgramError(f"{how} without answering.")


def _talkative(output: bytes) -> ProgramError:
    text = shown(output.decode(errors="replace"), 200)
    return ProgramError(f"wrote more than one line for a view: {text}. Use standard error to log.")


def _kill_group(popen: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):  # Nothing is left alive.
        os.killpg(popen.pid, signal.SIGKILL)


def _end(popen: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:
        with popen:  # Closes the pipes and reaps the process.
            _kill_group(popen)
