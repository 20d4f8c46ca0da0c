"""Results as pictures. This needs the `plot` extra."""

import io
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from hearts_env.evaluation.report import cross_play_title, rating_unit, setting_text, shareable


def ratings_picture(result: dict[str, Any], file_type: str) -> bytes:
    """Ratings with their intervals, in the order entered, so that snapshots show the learning."""
    entries = sorted(result["ratings"], key=lambda entry: result["entered"].index(entry["name"]))
    rows = range(len(entries))
    figure = Figure(figsize=(6, 1 + 0.3 * len(entries)))
    axes = figure.subplots()
    axes.hlines(rows, *zip(*(entry["ci95"] for entry in entries), strict=True))
    axes.plot([entry["rating"] for entry in entries], rows, "o", markersize=4)
    axes.set_yticks(rows, [shareable(entry["name"]) for entry in entries], parse_math=False)
    axes.set_ylim(len(entries) - 0.5, -0.5)
    axes.set_xlabel(f"{rating_unit(result).capitalize()}, with 95% intervals")
    axes.set_title(setting_text(result, "deals"), fontsize="medium")
    axes.grid(alpha=0.3)
    return _saved(figure, file_type)


def cross_play_picture(result: dict[str, Any], file_type: str) -> bytes:
    """A heat map, in which self-play is the diagonal."""
    margins = np.array(result["margins"])
    rows, columns = ([shareable(e["name"]) for e in result[side]] for side in ("rows", "columns"))
    figure = Figure(figsize=(2.5 + 0.7 * min(len(columns), 30), 1 + 0.6 * min(len(rows), 30)))
    axes, reach = figure.subplots(), max(np.abs(margins).max(), 1e-9)
    image = axes.imshow(margins, "RdBu", vmin=-reach, vmax=reach, aspect="auto")
    figure.colorbar(image)
    axes.set_xticks(range(len(columns)), columns, rotation=30, ha="right", parse_math=False)
    axes.set_yticks(range(len(rows)), rows, parse_math=False)
    for (row, column), margin in np.ndenumerate(margins) if max(margins.shape) <= 30 else ():
        low, high = result["ci95"][row][column]
        text, ink = f"{margin:+.2f}\n±{(high - low) / 2:.2f}", "kw"[int(abs(margin) > 0.6 * reach)]
        axes.text(column, row, text, ha="center", va="center", color=ink, fontsize="small")
    title = f"{cross_play_title(result)}\n{setting_text(result, 'deals')}"
    axes.set_title(title, fontsize="medium", parse_math=False)
    return _saved(figure, file_type)


def _saved(figure: Figure, file_type: str) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format=file_type, dpi=150, bbox_inches="tight")
    return picture.getvalue()
