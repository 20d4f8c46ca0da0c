"""Results as text for people, and as CSV."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from rich.cells import cell_len

from hearts_env.evaluation.seatings import OWN, STRANGER
from hearts_env.render.names import without_local_paths
from hearts_env.util.display import Displayed

Result = dict[str, Any]

_PARTNERS = {
    None: "",
    OWN: "\nWhole pairs: each policy's partner is a copy of itself",
    STRANGER: "\nMixed pairs: a guest partners a stranger, against the stranger's own pairs",
}


class Shown(dict[str, Any], Displayed):
    """A result that a notebook shows as its report. Everywhere else it is just a dict."""

    def report(self) -> str:
        return (tournament_text if "ratings" in self else comparison_text)(self)


def printable(name: str) -> str:
    """A policy's name, with anything that a terminal would obey written as an escape."""
    return name if name.isprintable() else repr(name)[1:-1]


def shareable(name: str) -> str:
    """A policy's name for a file or a picture."""
    return printable(without_local_paths(name))


def comparison_text(result: Result) -> str:
    sides = result["a"], result["b"]
    a, b = (printable(side["name"]) for side in sides)
    figures = [
        ("Points per deal", "points_per_deal", "{:.2f}".format),
        ("Queens taken", "queens_taken", "{:.1%}".format),
        ("Moons shot", "moons_shot", "{:.2%}".format),
        ("Moons conceded", "moons_conceded", "{:.2%}".format),
        ("Matches won", "matches_won", "{:.1%}".format),
        ("Mean place", "mean_place", "{:.2f}".format),
        ("Time per decision", "seconds_per_decision", _duration),
    ]
    stranger = result["partners"] == STRANGER
    rows = [["", "A with B", "B with B"] if stranger else ["", "A", "B"]] + [
        [label, *(written(side[key]) for side in sides)]
        for label, key, written in figures
        if key in sides[0]
    ]
    low, high = result["ci95"]
    if "matches" in result:
        unit, even = "matches", 0.5
        headline = f"A's win share: {result['win_share']:.3f} (0.5 when equal)"
        headline += f", 95% interval {low:.3f} to {high:.3f}"
    else:
        unit, even = "deals", 0.0
        headline = f"A's edge: {result['edge']:+.2f} points per deal"
        headline += f", 95% interval {low:+.2f} to {high:+.2f}"
    quality = "the better partner for B" if stranger else "better"
    if result["significant"]:
        better = f"A ({a})" if low > even else f"B ({b})"
        verdict = f"{better} is {quality}: the difference is significant at the 5% level."
    else:
        verdict = f"The difference is not significant: these {unit} do not show which is {quality}."
    lines = [
        f"A: {a}{_checkpoint(sides[0])}",
        f"B: {b}{_checkpoint(sides[1])}",
        setting_text(result, unit),
        "",
        text_table(rows),
        "",
        headline,
        verdict,
        *(_replies(side) for side in sides if "replies" in side),
    ]
    if result["truncated"]:
        lines.append(f"{result['truncated']:,} tables were cut off, and scored as they stood.")
    if result["partial"] and "records" in result:
        tables = result[unit] * result["seatings"]
        lines.append(f"The records of {result['records']:,} of these {tables:,} tables are saved.")
    if result.get("until_reached") is False and not result["partial"]:
        lines.append(f"The {unit} ran out before the interval settled within ±{result['until']:g}.")
    return "\n".join(lines)


def rating_unit(result: Result) -> str:
    if result["partners"] == STRANGER:
        return "points per deal that a stranger gains with this partner"
    return "points per deal above the field's average"


def tournament_text(result: Result) -> str:
    relation = "as the guest of" if result["partners"] == STRANGER else "over"
    ratings = [["", "Rating", "95% interval", "Time per decision"]]
    crossed = [["", *(str(rank + 1) for rank in range(len(result["ratings"])))]]
    for rank, entry in enumerate(result["ratings"]):
        label = f"{rank + 1:>2} {printable(entry['name'])}"
        interval = "{:+.2f} to {:+.2f}".format(*entry["ci95"])
        time = _duration(entry["seconds_per_decision"])
        ratings.append([label, f"{entry['rating']:+.2f}", interval, time])
        edges = zip(result["edges"][rank], result["edges_ci95"][rank], strict=True)
        cells = [f"{edge:+.2f} ±{(high - low) / 2:.2f}" for edge, (low, high) in edges]
        cells[rank] = "-"
        crossed.append([f"{rank + 1:>2}", *cells])
    networks = [entry for entry in result["ratings"] if entry["checkpoint"]]
    sources = "".join(f"\n{printable(entry['name'])}{_checkpoint(entry)}" for entry in networks)
    sources += "".join(f"\n{_replies(entry)}" for entry in result["ratings"] if "replies" in entry)
    return "\n\n".join(
        [
            setting_text(result, "deals") + f"\nRatings are {rating_unit(result)}.",
            text_table(ratings),
            f"The edge of each row {relation} each column, with its 95% interval:",
            text_table(crossed) + (sources and f"\n{sources}"),
        ]
    )


def tournament_csv(result: Result) -> str:
    """One row per policy: its rating, then its edge over each of the others."""
    names = [shareable(entry["name"]) for entry in result["ratings"]]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    joint = "with" if result["partners"] == STRANGER else "vs"
    notes = {"partial": f"stopped after {result['deals']} deals"} if result["partial"] else {}
    columns = "policy", "rating", "ci95_low", "ci95_high", *(f"{joint} {name}" for name in names)
    writer.writerow([*columns, *notes])
    for name, entry, edges in zip(names, result["ratings"], result["edges"], strict=True):
        # A spreadsheet would run a cell that starts like a formula.
        cell = f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
        figures = (round(x, 6) for x in (entry["rating"], *entry["ci95"], *edges))
        writer.writerow([cell, *figures, *notes.values()])
    return text.getvalue()


def setting_text(result: Result, unit: str) -> str:
    count = result[unit]
    noun = unit if count != 1 else {"deals": "deal", "matches": "match"}[unit]
    text = f"{count:,} {noun} in {result['seatings']} seatings, seed {result['seed']}"
    text += _PARTNERS[result["partners"]]
    return f"Partial result, stopped after {text}" if result["partial"] else text


def _checkpoint(entry: Result) -> str:
    if not (checkpoint := entry["checkpoint"]):
        return ""
    return f" (checkpoint {printable(checkpoint['name'])}, sha256 {checkpoint['sha256'][:12]})"


def _replies(entry: Result) -> str:
    count, unusable = entry["replies"]["count"], entry["replies"]["unusable"]
    text = f"{printable(entry['name'])}: {unusable:,} of {count:,} replies were unusable"
    text += f" ({unusable / max(count, 1):.1%})"
    if moves := entry["replies"]["fallback_moves"]:
        text += f", and {printable(entry['replies']['fallback'])} made {moves:,} moves in its place"
    return text + "."


def _duration(seconds: float) -> str:
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{seconds * scale:.2f} {unit}"


def text_table(rows: Sequence[Sequence[str]]) -> str:
    """The first column to the left, the others to the right. Nothing is wrapped or cut short."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        label
        + " " * (widths[0] - cell_len(label))
        + "".join(cell.rjust(width + 3) for cell, width in zip(cells, widths[1:], strict=True))
        for label, *cells in rows
    )
