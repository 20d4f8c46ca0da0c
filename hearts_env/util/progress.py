"""A progress bar on standard error, or an occasional plain line where that is no terminal."""

import sys
import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from hearts_env.errors import flag

SECONDS_BETWEEN_LINES = 5


class ProgressBar:
    def __init__(self, unit: str, total: int | None, visible: bool) -> None:
        console, visible = Console(stderr=True), flag("progress", visible)
        self._unit = unit
        self._plain = visible and not console.is_interactive
        self._next_line = 0.0
        self._bar = None
        if visible and not self._plain:
            columns = TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
            self._bar = Progress(*columns, TimeRemainingColumn(), console=console, transient=True)
            self._task = self._bar.add_task(f"0 {unit}", total=total)

    def update(self, done: float, total: int | None) -> None:
        text = f"{int(done):,}{f' of {total:,}' if total else ''} {self._unit}"
        if self._bar:
            self._bar.update(self._task, completed=done, total=total, description=text)
        elif self._plain and time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + SECONDS_BETWEEN_LINES
            print(text, file=sys.stderr, flush=True)

    def __enter__(self) -> Self:
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar:
            self._bar.stop()
