"""Figures as Markdown tables, and their place in a page."""

import re
from pathlib import Path

from benchmarks.timing import Figure
from hearts_env import HeartsError

HEADER = "| What | Measured | Beside its peer |\n|---|--:|---|"


def rounded(number: float) -> str:
    """Three significant digits: no figure repeats more closely than that."""
    return f"{float(f'{number:.3g}'):,.10g}"


def row(figure: Figure) -> str:
    beside = ""
    if peer := figure.peer:
        beside = f"{rounded(figure.ratio)} x {peer.short_name or peer.name}"
    return f"| {figure.name} | {rounded(figure.value)} {figure.unit} | {beside} |"


def check_places(page: Path, sections: list[str]) -> None:
    text = page.read_text(encoding="utf-8")
    for section in sections:
        if not _place(section).search(text):
            raise HeartsError(
                f"{page} needs the lines '<!-- {section} -->' and '<!-- end -->' for that table."
            )


def write_table(page: Path, section: str, rows: list[str]) -> None:
    """Replace what stands between the section's markers, and nothing else."""
    table = "\n".join([f"<!-- {section} -->", HEADER, *rows, "<!-- end -->"])
    text = _place(section).sub(lambda _: table, page.read_text(encoding="utf-8"))
    page.write_text(text, encoding="utf-8")


def _place(section: str) -> re.Pattern[str]:
    return re.compile(rf"<!-- {section} -->\n(\|.*\n)*<!-- end -->")
