"""A running program: trading lines with it under a time limit, and ending it."""

import contextlib
import os
import select
import signal
import subprocess
import time
import weakref

from hearts_env.errors import HeartsError, shown
from hearts_env.policies.external.protocol import MAX_LINE

SECONDS_TO_EXIT = 1.0
ERROR_TAIL = 2000
"""How many bytes of a failed program's standard error are shown."""


class ProgramError(HeartsError):
    """An outside program broke the protocol. Nothing was played in its place."""


class Process:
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
