"""Every policy against every other, on shared deals."""

import contextlib
import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hearts_env.errors import HeartsError, check_seed, flag, whole_number
from hearts_env.evaluation.duplicate import (
    DEFAULT_DEALS,
    MAX_SAMPLES,
    line_up,
    load_players,
    play_chunks,
    reply_counts,
    setting_of,
)
from hearts_env.evaluation.entrants import Entrant, Labelled, labelled
from hearts_env.evaluation.intervals import Mean
from hearts_env.evaluation.partial import keeping_partial
from hearts_env.evaluation.report import Shown
from hearts_env.evaluation.seatings import OWN, STRANGER, partners_for, seatings_for, seats_setting
from hearts_env.evaluation.tables import UNIT
from hearts_env.nn import catalogue
from hearts_env.rules import Rules, RulesLike, resolve_rules
from hearts_env.util.progress import ProgressBar

MAX_POLICIES = 256


def tournament(
    policies: Iterable[Any] | Mapping[str, Any],
    *,
    rules: RulesLike = "standard",
    deals: int = DEFAULT_DEALS,
    seats: int | str = "all",
    partners: str = OWN,
    snapshots: bool | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
    time_limit: float | None = None,
    **overrides: Any,
) -> dict[str, Any]:
    """A round robin in which each of a pair takes its turn at holding `seats` seats.

    A dict gives each policy a label. With `snapshots`, a training run stands for all its snapshots,
    and without for its latest. By default it does the first only if it is the one run. A rating is
    a policy's mean edge over the whole field, itself included, which is the least-squares fit of
    edges by rating differences.
    With `partners="stranger"`, each takes its turn as the other's partner.
    The result is JSON data; docs/evaluation.md lists its keys. Whatever stops the play is raised
    with the finished deals' result as its `partial_result`.
    """
    entrants = _entrants(labelled(policies), snapshots)
    size = len(entrants)
    if not 2 <= size <= MAX_POLICIES:
        raise HeartsError(f"A tournament needs from 2 to {MAX_POLICIES} policies, not {size}.")
    rules = resolve_rules(rules, **overrides).replace(deals=1)
    deals = whole_number("deals", deals, 1, MAX_SAMPLES)
    seed = check_seed(seed)
    pairing = partners_for(partners, rules)
    seatings = seatings_for(seats, rules, pairing)
    if pairing != STRANGER:
        seatings = sorted({*seatings, *(2**rules.players - 1 - seating for seating in seatings)})

    standings = Standings(size, rules, len(seatings), mutual=pairing != STRANGER)
    players: list[Entrant] = []

    def result() -> dict[str, Any]:
        setting = {"seatings": len(seatings), "seats": seats_setting(seats), "partners": pairing}
        setting |= setting_of(rules, seed, time_limit)
        return Shown(standings.result(players) | setting, partial=False)

    with (
        keeping_partial(lambda: result() if standings.deals else None),
        contextlib.ExitStack() as stack,
    ):
        players = load_players(stack, entrants, rules, seed, time_limit)
        lineups = [line_up(players[a], players[b], seatings, rules) for a, b in standings.edges]
        chunks = play_chunks(players, lineups, rules, seed, deals, workers)
        stack.enter_context(contextlib.closing(chunks))
        bar = stack.enter_context(ProgressBar("deals", deals, progress))
        edges = []
        for played in chunks:
            edges.append(np.diff(played.tallies["points"])[:, 0])
            if len(edges) == len(lineups):
                standings.add(edges)
                edges = []
            bar.update(standings.deals + len(played.samples) * len(edges) / len(lineups), deals)
    return result()


class Standings:
    """The sums over the deals that every pairing has played, and the figures that follow.

    Edges are `mutual` if one's over another is minus the other's over it. A guest's are not.
    """

    def __init__(self, size: int, rules: Rules, seatings: int, mutual: bool) -> None:
        unit, swing = UNIT * seatings, rules.deal_swing
        pairs = itertools.combinations if mutual else itertools.permutations
        self.edges = {(a, b): Mean(unit, -swing, swing) for a, b in pairs(range(size), 2)}
        self.ratings = [Mean(unit * size, -swing, swing) for _ in range(size)]

    @property
    def deals(self) -> int:
        return self.ratings[0].count

    def add(self, by_pairing: Sequence[np.ndarray]) -> None:
        """Add some deals' edges (int64 [deals]) for each key of `edges`."""
        # A deal's results in all pairings are correlated, so together they make one sample.
        sums, edges = np.zeros((len(self.ratings), len(by_pairing[0])), np.int64), {}
        for (a, b), edge in zip(self.edges, by_pairing, strict=True):
            edges[a, b] = self.edges[a, b].plus(edge)
            sums[a] += edge
            if (b, a) not in self.edges:
                sums[b] -= edge
        ratings = [rating.plus(row) for rating, row in zip(self.ratings, sums, strict=True)]
        self.edges, self.ratings = edges, ratings

    def result(self, players: Sequence[Entrant]) -> dict[str, Any]:
        names = _distinct([player.name for player in players])
        order = sorted(range(len(players)), key=lambda index: -self.ratings[index].value)
        cells = [[self._cell(row, column) for column in order] for row in order]
        return {
            "ratings": [
                {
                    "name": names[index],
                    "checkpoint": getattr(players[index], "checkpoint", None),
                    "rating": self.ratings[index].value,
                    "ci95": list(self.ratings[index].interval()),
                    "seconds_per_decision": players[index].seconds_per_decision,
                }
                | reply_counts(players[index])
                for index in order
            ],
            "edges": [[cell[0] for cell in row] for row in cells],
            "edges_ci95": [[list(cell[1:]) for cell in row] for row in cells],
            "entered": names,
            "deals": self.deals,
        }

    def _cell(self, row: int, column: int) -> tuple[float, float, float]:
        """The edge of one policy over another, and the ends of its interval."""
        if row == column:
            return 0.0, 0.0, 0.0
        if mean := self.edges.get((row, column)):
            return mean.value, *mean.interval()
        edge, low, high = self._cell(column, row)
        return 0.0 - edge, -high, -low


def _entrants(given: list[Labelled], snapshots: bool | None) -> list[Labelled]:
    """Snapshots come oldest first. As a policy's name, a run is its latest."""
    saved = [catalogue.snapshots(Path(policy)) if _is_folder(policy) else [] for _, policy in given]
    if not (sum(map(bool, saved)) == 1 if snapshots is None else flag("snapshots", snapshots)):
        return given
    return [
        each
        for run, own in zip(given, saved, strict=True)
        for each in [Labelled(str(Path(run.label, *s.parts[-2:])), s) for s in own] or [run]
    ]


def _is_folder(policy: Any) -> bool:
    return isinstance(policy, str | os.PathLike) and os.path.isdir(policy)


def _distinct(names: Sequence[str]) -> list[str]:
    distinct: list[str] = []
    for name in names:
        spellings = itertools.chain([name], (f"{name} ({copy})" for copy in itertools.count(2)))
        distinct.append(next(spelling for spelling in spellings if spelling not in distinct))
    return distinct
