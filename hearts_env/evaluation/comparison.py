"""One policy against another."""

import collections
import contextlib
import math
import numbers
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from hearts_env.errors import HeartsError, check_seed, flag, shown, whole_number
from hearts_env.evaluation.by_deal import Row, csv_lines, table_rows
from hearts_env.evaluation.duplicate import (
    DEFAULT_DEALS,
    MAX_SAMPLES,
    line_up,
    load_players,
    play_chunks,
    reply_counts,
    setting_of,
)
from hearts_env.evaluation.entrants import Entrant
from hearts_env.evaluation.intervals import Mean, Share
from hearts_env.evaluation.partial import keeping_partial
from hearts_env.evaluation.recording import record_lines, write_counted
from hearts_env.evaluation.report import Shown
from hearts_env.evaluation.seatings import (
    OWN,
    partners_for,
    seatings_for,
    seats_setting,
    with_partners,
)
from hearts_env.evaluation.tables import TALLY, UNIT, Played
from hearts_env.records.files import streaming_lines
from hearts_env.rules import Rules, RulesLike, resolve_rules
from hearts_env.util.progress import ProgressBar

CHECK_EVERY = 50
FEWEST_BEFORE_STOPPING = 100
"""With fewer samples, a spread that is low by chance could end `until` too early."""


def evaluate(
    a: Any,
    b: Any,
    *,
    rules: RulesLike = "standard",
    deals: int | None = None,
    matches: int | None = None,
    seats: int | str = "all",
    partners: str = OWN,
    seed: int = 0,
    workers: int | None = None,
    until: float | None = None,
    progress: bool = False,
    record: str | os.PathLike[str] | None = None,
    per_deal: bool | str | os.PathLike[str] | None = False,
    time_limit: float | None = None,
    **overrides: Any,
) -> dict[str, Any]:
    """Play each deal or match in every seating that gives `a` that many `seats`, and `b` the rest.

    Policies are anything that `load_policy` takes. `until` stops once the 95% interval reaches no
    further than that to either side; `deals` or `matches` is then the most to play. Under teams
    each side holds whole pairs, or with `partners="stranger"` each of A's seats is paired with B.
    `per_deal` asks for a row for each table: in the result if True, or else in that new CSV file.
    The result is JSON data; docs/evaluation.md lists its keys. Whatever stops the play is raised
    with the finished deals' result as its `partial_result`.
    """
    if deals is not None and matches is not None:
        raise HeartsError("Give a number of deals or a number of matches, not both.")
    if until is not None and not (isinstance(until, numbers.Real) and 0 < float(until) < math.inf):
        raise HeartsError(f"until must be a number above 0, not {shown(until)}.")
    rules = resolve_rules(rules, **overrides)
    if matches is None:
        unit, rules = "deals", rules.replace(deals=1)
        samples = deals if deals is not None else MAX_SAMPLES if until else DEFAULT_DEALS
    else:
        unit, samples = "matches", matches
    samples = whole_number(unit, samples, 1, MAX_SAMPLES)
    seed = check_seed(seed)
    pairing = partners_for(partners, rules)
    seatings = seatings_for(seats, rules, pairing)
    comparison = Comparison(rules, seatings, unit)
    players: list[Entrant] = []
    stream = table = None
    rows_file = per_deal if isinstance(per_deal, str | os.PathLike) else None
    keep_rows = rows_file is None and flag("per_deal, unless it is a path,", per_deal or False)
    if record is not None and rows_file and Path(record).resolve() == Path(rows_file).resolve():
        raise HeartsError("The records and the rows by deal need a file each.")
    rows: list[Row] = []

    def result() -> dict[str, Any]:
        figures = comparison.result(players)
        figures |= {"seats": seats_setting(seats), "partners": pairing}
        figures |= setting_of(rules, seed, time_limit)
        if until:
            figures |= {"until": float(until), "until_reached": comparison.is_within(until)}
        if record is not None:
            figures["records"] = stream.count if stream and stream.saved else 0
        if keep_rows:
            figures["per_deal"] = rows
        return Shown(figures, partial=False)

    with (
        keeping_partial(lambda: result() if comparison.mean.count else None),
        contextlib.ExitStack() as stack,
    ):
        players = load_players(stack, (a, b), rules, seed, time_limit)
        if record is not None:
            stream = stack.enter_context(streaming_lines(record))
        if rows_file is not None:
            table = stack.enter_context(streaming_lines(rows_file))
        lineup = line_up(players[0], players[1], seatings, rules)
        chunks = play_chunks(
            players,
            [lineup],
            rules,
            seed,
            samples,
            workers,
            expected=min(samples, comparison.likely_samples(until)) if until else None,
            keep_actions=record is not None,
        )
        stack.enter_context(contextlib.closing(chunks))
        bar = stack.enter_context(ProgressBar(unit, None if until else samples, progress))
        for part in _counted(chunks, comparison, samples, until, bar):
            with contextlib.ExitStack() as outputs:  # A failure of one does not stop the other.
                setting = part, lineup, rules, unit
                if stream:
                    outputs.callback(write_counted, stream, record_lines, *setting, seed)
                if table:
                    outputs.callback(write_counted, table, csv_lines, *setting)
                if keep_rows:
                    rows += table_rows(*setting)
    return result()


class Comparison:
    """The sums of an evaluation so far, and the figures that follow from them."""

    def __init__(self, rules: Rules, seatings: Sequence[int], unit: str) -> None:
        self.unit, self.seatings = unit, seatings
        self._totals: list[collections.Counter[str]] = [collections.Counter() for _ in "ab"]
        scale = UNIT * len(seatings)
        swing = rules.deal_swing
        self.mean = Mean(scale, -swing, swing) if unit == "deals" else Share(scale)
        a_seats = sum(with_partners(seating, rules).bit_count() for seating in seatings)
        self._seats = (a_seats, rules.players * len(seatings) - a_seats)
        self._typical_spread = swing / 6 if unit == "deals" else 0.2

    def add(self, played: Played) -> None:
        tallies = played.tallies
        points, wins = tallies["points"], tallies["wins"]
        mean = self.mean.plus(points[:, 1] - points[:, 0] if self.unit == "deals" else wins[:, 0])
        sides = [totals.copy() for totals in self._totals]
        for name in TALLY.names or ():
            for totals, added in zip(sides, tallies[name].sum(axis=0), strict=True):
                totals[name] += int(added)
        self.mean, self._totals = mean, sides

    def is_within(self, until: float) -> bool:
        return self.mean.count >= FEWEST_BEFORE_STOPPING and self._reach() <= until

    def likely_samples(self, until: float) -> int:
        """A guess at how many samples `until` needs, good enough for a progress bar."""
        count = self.mean.count
        spread = self._reach() * math.sqrt(count) if count else 2 * self._typical_spread
        needed = math.ceil(min(spread / until, math.sqrt(MAX_SAMPLES)) ** 2)
        return max(needed, count, FEWEST_BEFORE_STOPPING)

    def result(self, players: Sequence[Entrant]) -> dict[str, Any]:
        low, high = map(self._headline, self.mean.interval())
        a, b = self._totals
        even = 0.0 if self.unit == "deals" else 0.5
        figures: dict[str, Any] = {"edge": (b["points"] - a["points"]) / max(a["deals"], 1)}
        if self.unit == "matches":
            figures["win_share"] = self._headline(self.mean.value)
        return {
            **figures,
            "ci95": [low, high],
            self.unit: self.mean.count,
            "significant": not low <= even <= high,
            "seatings": len(self.seatings),
            "truncated": a["truncated"] // UNIT,
            "a": self._side_figures(a, players[0]),
            "b": self._side_figures(b, players[1]),
        }

    def _headline(self, mean: float) -> float:
        """The edge as it is, or A's share of the wins as if both sides had equally many seats."""
        if self.unit == "deals":
            return mean
        by_seat = mean / self._seats[0]
        return by_seat / (by_seat + (1 - mean) / self._seats[1])

    def _reach(self) -> float:
        """Half the interval's width, or more while a rare kind of deal could still be missing."""
        intervals = self.mean.interval(), self.mean.unseen_interval()
        return max(self._headline(high) - self._headline(low) for low, high in intervals) / 2

    def _side_figures(self, totals: collections.Counter[str], player: Entrant) -> dict[str, Any]:
        deals = max(totals["deals"], 1)
        figures = {
            "name": player.name,
            "checkpoint": player.checkpoint,
            "points_per_deal": totals["points"] / deals,
            "queens_taken": totals["queens"] / deals,
            "moons_shot": totals["moons"] / deals,
            "moons_conceded": totals["conceded"] / deals,
            "seconds_per_decision": player.seconds_per_decision,
        }
        figures |= reply_counts(player)
        if self.unit == "matches":
            tables = self.mean.count * self.mean.unit
            figures["matches_won"] = totals["wins"] / tables
            figures["mean_place"] = totals["places"] / (2 * tables)
        return figures


def _counted(
    chunks: Iterable[Played],
    comparison: Comparison,
    samples: int,
    until: float | None,
    bar: ProgressBar,
) -> Iterator[Played]:
    """Add deals to the comparison and pass them on, until there are enough.

    Stopping looks at the interval's width and never at its place, which keeps its coverage.
    """
    for chunk in chunks:
        while chunk.samples:
            size = CHECK_EVERY - chunk.samples.start % CHECK_EVERY if until else len(chunk.samples)
            part, chunk = chunk.part(slice(size)), chunk.part(slice(size, None))
            comparison.add(part)
            yield part
            if until and part.samples.stop % CHECK_EVERY == 0 and comparison.is_within(until):
                return
        total = min(samples, comparison.likely_samples(until)) if until else samples
        bar.update(comparison.mean.count, total)
