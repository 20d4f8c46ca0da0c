"""Learning curves."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from hearts_env import HeartsError
from hearts_env.evaluation.report import printable

from .folder import RunFolder, read_metrics


def curves_picture(runs: Sequence[Path], out: Path, along: str = "minutes") -> bytes:
    """One panel per monitored opponent, with each run's edge and its 95% interval.

    `out` only says which type of file is wanted.
    """
    curves: dict[str, dict[int, list[tuple[float, ...]]]] = {}
    for index, run in enumerate(runs):
        scored = [row for row in read_metrics(RunFolder(run).path) if row.get("edges")]
        if not scored:
            raise HeartsError(f"{run} has not been scored against an opponent yet.")
        for row in scored:
            x = row["seconds"] / 60 if along == "minutes" else row["deals"]
            for opponent, score in row["edges"].items():
                curve = curves.setdefault(opponent, {}).setdefault(index, [])
                curve.append((x, score["edge"], *score["ci95"]))

    figure = Figure(figsize=(6 * len(curves), 3.6), layout="constrained")
    if (file_type := out.suffix.lower()[1:]) not in figure.canvas.get_supported_filetypes():
        raise HeartsError(f"{out} must end in a picture's extension, such as .png, .svg or .pdf.")
    panels = figure.subplots(1, len(curves), squeeze=False)[0]
    for axes, (opponent, by_run) in zip(panels, curves.items(), strict=True):
        for index, points in by_run.items():
            x, edge, low, high = np.transpose(points)
            axes.plot(x, edge, ".-", color=f"C{index}")
            axes.fill_between(x, low, high, color=f"C{index}", alpha=0.2, linewidth=0)
        legend = axes.legend(axes.lines, [printable(str(runs[index])) for index in by_run])
        for label in legend.get_texts():
            label.set_parse_math(False)
        axes.set_title(f"Edge over {printable(opponent)}, with 95% intervals", parse_math=False)
        axes.set(xlabel=f"{along.capitalize()} of training", ylabel="Points per deal")
        axes.grid(alpha=0.3)
    figure.savefig(picture := io.BytesIO(), format=file_type, dpi=120)
    return picture.getvalue()
