"""A run at a glance, from its folder alone."""

from collections.abc import Iterator
from pathlib import Path

from hearts_env.evaluation.report import printable, text_table

from .display import edge_text
from .folder import RunFolder, closing_scores, read_metrics

MOST_ROWS = 12


def summary_lines(run: Path) -> Iterator[str]:
    rows = read_metrics(RunFolder(run).path)
    yield printable(str(run))
    if not rows:
        yield "No update has finished yet."
        return
    last = rows[-1]
    spent = f"{last['deals']:,} deals in {last['seconds'] / 60:.1f} minutes"
    yield f"{spent}: {last['progress']:.0%} of its budget"
    if scored := [row for row in rows if row.get("edges")]:
        scored = scored[:: -(1 + (len(scored) - 1) // MOST_ROWS)][::-1]
        names = list(scored[-1]["edges"])
        table = [["Deals", *(f"Edge over {printable(name)}" for name in names)]]
        for row in scored:
            cells = (edge_text(row["edges"][n]) if n in row["edges"] else "" for n in names)
            table.append([f"{row['deals']:,}", *cells])
        yield f"\n{text_table(table)}"
    if scores := closing_scores(run, last["update"]):
        table = [[printable(name), edge_text(score)] for name, score in scores.items()]
        yield f"\n{text_table([['Closing score over', 'Edge'], *table])}"
