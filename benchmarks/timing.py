"""How a speed is measured, and the figure that it becomes."""

import dataclasses
import statistics
import time
from collections.abc import Callable

WINDOWS = 3

Work = Callable[[], int]
"""Does some of the work, and returns how many units that was."""


@dataclasses.dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    peer: "Figure | None" = None
    short_name: str | None = None
    """What to call it where it is the peer."""

    @property
    def ratio(self) -> float:
        assert self.peer is not None
        return self.value / self.peer.value


@dataclasses.dataclass(frozen=True)
class Stopwatch:
    seconds: float
    """How long to spend on each figure."""

    def rate(self, work: Work, clock: Callable[[], float] = time.process_time) -> float:
        """Units a second: the median of a few windows, after one call to warm up.

        The clock is processor time by default, which other programs disturb least.
        """
        work()
        return statistics.median(self._window(work, clock) for _ in range(WINDOWS))

    def _window(self, work: Work, clock: Callable[[], float]) -> float:
        started, units = clock(), work()
        while (spent := clock() - started) <= self.seconds / WINDOWS:
            units += work()
        return units / spent


def repeated(call: Callable[[], object], times: int, units: int = 1) -> Work:
    """`call` as work. Repeating a quick one keeps the clock's own cost out of the figure."""

    def work() -> int:
        for _ in range(times):
            call()
        return times * units

    return work
