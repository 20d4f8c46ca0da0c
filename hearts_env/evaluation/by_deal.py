"""An evaluation's result at each table: a row for each deal and seating."""

from collections.abc import Iterator
from typing import Any

from hearts_env.evaluation.seatings import seating_name
from hearts_env.evaluation.tables import UNIT, Lineup, Played
from hearts_env.rules import Rules

Row = dict[str, Any]


def table_rows(played: Played, lineup: Lineup, rules: Rules, unit: str) -> Iterator[Row]:
    """In the order of the evaluation's records. docs/evaluation.md lists the keys."""
    names = [seating_name(seating) for seating in lineup.seatings]
    fields = played.by_table.dtype.names or ()
    for sample, tables in zip(played.samples, played.by_table.tolist(), strict=True):
        for index, (seating, sides) in enumerate(zip(names, tables, strict=True)):
            a, b = (dict(zip(fields, side, strict=True)) for side in sides)
            row = {
                "deal" if unit == "deals" else "match": sample,
                "seating": seating,
                "record": sample * len(names) + index + 1,
                "edge": (b["points"] - a["points"]) / max(a["deals"], UNIT),
                "a_points": a["points"] / UNIT,
                "b_points": b["points"] / UNIT,
                "a_moons": b["conceded"] // UNIT,
                "b_moons": a["conceded"] // UNIT,
            }
            if unit == "matches":
                row |= {"deals": a["deals"] // UNIT, "a_won": a["wins"] / UNIT}
            yield row


def csv_lines(played: Played, lineup: Lineup, rules: Rules, unit: str) -> Iterator[str]:
    """A line a row, with the header before the very first. No value needs quoting."""
    for row in table_rows(played, lineup, rules, unit):
        header = ",".join(row) + "\n" if row["record"] == 1 else ""
        yield header + ",".join(map(str, row.values())) + "\n"
