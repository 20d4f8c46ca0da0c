"""Learning curves."""

import functools
import io
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from hearts_env import HeartsError
from hearts_env.evaluation.report import printable
from hearts_env.render.local_paths import without_local_paths

from .folder import read_metrics
from .seeds import across_seeds, group_by_settings

Curve = np.ndarray
"""[4, points]: how far the training is, the edge, and the low and high ends of its interval."""


def curves_picture(folders: Sequence[Path], out: Path, along: str = "minutes") -> bytes:
    """One panel per monitored opponent. `out` only says which type of file is wanted."""
    curves = learning_curves(folders, along)
    labels = list(dict.fromkeys(label for by_label in curves.values() for label in by_label))
    figure = Figure(figsize=(6 * len(curves), 3.6), layout="constrained")
    if (file_type := out.suffix.lower()[1:]) not in figure.canvas.get_supported_filetypes():
        raise HeartsError(f"{out} must end in a picture's extension, such as .png, .svg or .pdf.")
    panels = figure.subplots(1, len(curves), squeeze=False)[0]
    lines = {}
    for axes, (opponent, by_label) in zip(panels, curves.items(), strict=True):
        for label, (x, edge, low, high) in by_label.items():
            lap, colour = divmod(labels.index(label), 10)
            (lines[label],) = axes.plot(x, edge, (".-", "x--", "+:")[lap % 3], color=f"C{colour}")
            axes.fill_between(x, low, high, color=f"C{colour}", alpha=0.2, linewidth=0)
        axes.set_title(
            f"Edge over {printable(without_local_paths(opponent))}, with 95% intervals",
            parse_math=False,
        )
        axes.set(xlabel=f"{along.capitalize()} of training", ylabel="Points per deal")
        axes.grid(alpha=0.3)
    # Below the panels, where any number of long labels cover nothing.
    legend = figure.legend(
        lines.values(), map(printable, lines), loc="upper center", bbox_to_anchor=(0.5, 0)
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    figure.savefig(picture := io.BytesIO(), format=file_type, dpi=120, bbox_inches="tight")
    return picture.getvalue()


def learning_curves(folders: Sequence[Path], along: str) -> dict[str, dict[str, Curve]]:
    """By opponent and label. Runs that differ only in their seed make one curve."""
    curves: dict[str, dict[str, Curve]] = {}
    for label, runs in group_by_settings(folders).items():
        by_opponent: dict[str, dict[str, Curve]] = {}
        for run in runs:
            for opponent, curve in _curves_of(run, along):
                by_opponent.setdefault(opponent, {})[
                    f"{label}: {run.name}" if runs[1:] else label
                ] = curve
        for opponent, apart in by_opponent.items():
            mean = _mean_curve(list(apart.values())) if len(apart) == len(runs) > 1 else None
            curves.setdefault(opponent, {}).update(apart if mean is None else {label: mean})
    return curves


def _curves_of(run: Path, along: str) -> Iterator[tuple[str, Curve]]:
    points: dict[str, list[tuple[float, ...]]] = {}
    for row in read_metrics(run):
        for opponent, score in row.get("edges", {}).items():
            x = row["seconds"] / 60 if along == "minutes" else row["deals"]
            points.setdefault(opponent, []).append((x, score["edge"], *score["ci95"]))
    if not points:
        raise HeartsError(f"{run} has not been scored against an opponent yet.")
    return ((opponent, np.transpose(each)) for opponent, each in points.items())


def _mean_curve(seeds: list[Curve]) -> Curve | None:
    """Where all were scored or, failing that, interpolated over the stretch that all cover."""
    places = [curve[0] for curve in seeds]
    first, last = max(x[0] for x in places), min(x[-1] for x in places)
    if first > last:
        return None
    x = functools.reduce(np.intersect1d, places)
    if len(x) < 2:
        x = np.unique(places[0].clip(first, last))
    edge, reach = across_seeds([np.interp(x, *curve[:2]) for curve in seeds])
    return np.array([x, edge, edge - reach, edge + reach])
