"""Every policy against every other, on shared deals."""

import contextlib
import itertools
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hearts_env.errors import HeartsError, check_seed, whole_number
from hearts_env.evaluation.comparison import RESULT_VERSION
from hearts_env.evaluation.duplicate import (
    DEFAULT_DEALS,
    MAX_SAMPLES,
    line_up,
    load_players,
    play_chunks,
    seatings_for,
)
from hearts_env.evaluation.intervals import Mean
from hearts_env.evaluation.progress import ProgressBar
from hearts_env.evaluation.tables import UNIT
from hearts_env.rules import RulesLike, resolve_rules

MAX_POLICIES = 256


def tournament(
    policies: Iterable[Any],
    *,
    rules: RulesLike = "standard",
    deals: int = DEFAULT_DEALS,
    seats: int | str = "all",
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
    time_limit: float | None = None,
    **overrides: Any,
) -> dict[str, Any]:
    """A round robin in which each of a pair takes its turn at holding `seats` seats.

    A training run's folder stands for all its snapshots. A rating is a policy's mean edge over the
    whole field, itself included, which is the least-squares fit of edges by rating differences.
    The result is JSON data; docs/evaluation.md lists its keys.
    """
    given = [policies] if isinstance(policies, str | os.PathLike) else policies
    entrants = [entrant for policy in given for entrant in _entrants(policy)]
    size = len(entrants)
    if not 2 <= size <= MAX_POLICIES:
        raise HeartsError(f"A tournament needs from 2 to {MAX_POLICIES} policies, not {size}.")
    rules = resolve_rules(rules, **overrides).replace(deals=1)
    deals = whole_number("deals", deals, 1, MAX_SAMPLES)
    seed = check_seed(seed)
    seatings = seatings_for(seats, rules.players)
    seatings = sorted({*seatings, *(2**rules.players - 1 - seating for seating in seatings)})

    unit, swing = UNIT * len(seatings), rules.deal_swing
    pairs = list(itertools.combinations(range(size), 2))
    edges = {pair: Mean(unit, -swing, swing) for pair in pairs}
    ratings = [Mean(unit * size, -swing, swing) for _ in entrants]
    with contextlib.ExitStack() as stack:
        players = load_players(stack, entrants, rules, seed, time_limit)
        lineups = [line_up(players[a], players[b], seatings, rules) for a, b in pairs]
        chunks = play_chunks(players, lineups, rules, seed, deals, workers)
        stack.enter_context(contextlib.closing(chunks))
        bar = stack.enter_context(ProgressBar("deals", deals, progress))
        done = 0
        for (a, b), played in zip(itertools.cycle(pairs), chunks):
            if (a, b) == pairs[0]:
                sums = np.zeros((size, len(played.samples)), np.int64)
            edge = played.tallies["points"][:, 1] - played.tallies["points"][:, 0]
            edges[a, b].add(edge)
            sums[a] += edge
            sums[b] -= edge
            # A deal's results in all pairings are correlated, so together they make one sample.
            if (a, b) == pairs[-1]:
                for rating, samples in zip(ratings, sums, strict=True):
                    rating.add(samples)
            done += len(edge)
            bar.update(done / len(pairs), deals)

    names = _distinct([player.name for player in players])
    order = sorted(range(size), key=lambda index: -ratings[index].value)
    cells = [[_cell(edges, row, column) for column in order] for row in order]
    return {
        "version": RESULT_VERSION,
        "ratings": [
            {
                "name": names[index],
                "rating": ratings[index].value,
                "ci95": list(ratings[index].interval()),
                "seconds_per_decision": players[index].seconds_per_decision,
            }
            for index in order
        ],
        "edges": [[cell[0] for cell in row] for row in cells],
        "edges_ci95": [[list(cell[1:]) for cell in row] for row in cells],
        "entered": names,
        "deals": deals,
        "seatings": len(seatings),
        "seed": seed,
        "rules": rules.to_dict(),
    }


def _entrants(policy: Any) -> list[Any]:
    """A training run's snapshots, oldest first; any other policy stands for itself."""
    if isinstance(policy, str | os.PathLike) and os.path.isdir(policy):
        snapshots = Path(policy).glob("checkpoints/update-*/model.json")
        return sorted(found.parent for found in snapshots) or [policy]
    return [policy]


def _distinct(names: Sequence[str]) -> list[str]:
    distinct: list[str] = []
    for name in names:
        spellings = itertools.chain([name], (f"{name} ({copy})" for copy in itertools.count(2)))
        distinct.append(next(spelling for spelling in spellings if spelling not in distinct))
    return distinct


def _cell(edges: dict[tuple[int, int], Mean], row: int, column: int) -> tuple[float, float, float]:
    """The edge of one policy over another, and the ends of its interval."""
    if row == column:
        return 0.0, 0.0, 0.0
    if row < column:
        return edges[row, column].value, *edges[row, column].interval()
    edge, low, high = _cell(edges, column, row)
    return 0.0 - edge, -high, -low
