"""A run's progress: a live panel on a terminal, and plain lines elsewhere."""

import datetime
import time
from collections.abc import Mapping
from typing import Any, Self

from rich.console import Console, Group
from rich.live import Live
from rich.panel import Panel
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from hearts_env.evaluation.report import printable

FIGURES = (
    ("entropy", "entropy", ".2f"),
    ("KL", "kl", ".4f"),
    ("gap loss", "gap_loss", ".2f"),
    ("KL from teachers", "teacher_kl", ".4f"),
    ("explained variance", "explained_variance", ".2f"),
)
"""Which of these an update has depends on how the networks learned in it."""
SECONDS_BETWEEN_LINES = 10


def edge_text(score: Mapping[str, Any]) -> str:
    low, high = score["ci95"]
    return f"{score['edge']:+.2f} ± {(high - low) / 2:.2f}"


def _clock(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds)))


class Display:
    def __init__(self, title: str) -> None:
        self._title = printable(title)
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._live = Live(console=self._console, auto_refresh=False)
        self._edges: Mapping[str, Any] = {}
        self._next_time = 0.0

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            self._live.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._live.stop()

    def show(self, row: Mapping[str, Any]) -> None:
        """Take one update's metrics."""
        self._edges = row.get("edges", self._edges)
        if time.monotonic() < self._next_time and "edges" not in row:
            return
        self._next_time = time.monotonic() + (1 if self._live.is_started else SECONDS_BETWEEN_LINES)
        figures = self._figures(row)
        if not self._live.is_started:
            self._console.print(", ".join(f"{name} {value}" for name, value in figures.items()))
            return
        grid = Table.grid(padding=(0, 2))
        for name, value in figures.items():
            grid.add_row(Text(name, "dim"), Text(value, "bold" if name.startswith("edge") else ""))
        body = Group(ProgressBar(1, row["progress"]), grid)
        self._live.update(Panel(body, title=Text(self._title)), refresh=True)

    def _figures(self, row: Mapping[str, Any]) -> dict[str, str]:
        phases = {k.removeprefix("time/"): v for k, v in row.items() if k.startswith("time/")}
        shares = (f"{name} {spent / sum(phases.values()):.0%}" for name, spent in phases.items())
        return {
            "done": f"{row['progress']:.0%}",
            "time left": _clock(row["seconds"] * (1 / row["progress"] - 1)),
            "deals": f"{row['deals']:,}",
            "decisions/s": f"{row['decisions_per_second']:,.0f}",
            "time in": " ".join(shares),
            **{name: f"{row[key]:{form}}" for name, key, form in FIGURES if key in row},
            "moon rate": f"{row['moon_rate']:.1%}",
            **{f"edge over {printable(n)}": edge_text(s) for n, s in self._edges.items()},
        }
