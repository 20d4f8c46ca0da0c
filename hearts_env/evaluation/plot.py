"""A tournament's ratings as a picture. This needs the `plot` extra."""

import io
from typing import Any

from matplotlib.figure import Figure

from hearts_env.evaluation.report import rating_unit, setting_text, shareable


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
    picture = io.BytesIO()
    figure.savefig(picture, format=file_type, dpi=150, bbox_inches="tight")
    return picture.getvalue()
