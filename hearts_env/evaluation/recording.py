"""An evaluation's games as records."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

from hearts_env.engine.state import NONE
from hearts_env.evaluation.seatings import seating_name
from hearts_env.evaluation.tables import Lineup, Played, dealt_tables
from hearts_env.game import Game
from hearts_env.records import Record
from hearts_env.records.files import LineStream, record_text
from hearts_env.render.names import without_local_paths
from hearts_env.rules import Rules


def write_counted(stream: LineStream, lines: Callable[..., Iterator[str]], *tables: Any) -> None:
    """Write `lines(*tables)`. The tables are counted already, so a first Ctrl-C waits for them."""
    before = stream.count
    try:
        stream.write(lines(*tables))
    except (KeyboardInterrupt, SystemExit):
        stream.write(itertools.islice(lines(*tables), stream.count - before, None))
        raise


def record_lines(
    played: Played, lineup: Lineup, rules: Rules, unit: str, seed: int
) -> Iterator[str]:
    return map(record_text, records_of(played, lineup, rules, unit, seed))


def records_of(
    played: Played, lineup: Lineup, rules: Rules, unit: str, seed: int
) -> Iterator[Record]:
    """A record of each table, deal by deal, made by playing its actions again in a `Game`."""
    game, tables = Game(rules), dealt_tables(seed, played.samples)
    shared = [without_local_paths(entrant.name) for entrant in lineup.entrants]
    for row, by_seating in enumerate(played.actions):
        for seating, actions in zip(lineup.seatings, by_seating, strict=True):
            game.states = tables[row : row + 1]
            game.reset()
            game.step_through(actions[actions != NONE].tobytes())
            names = [shared[entrant] for entrant in seating]
            sample = f"{'deal' if unit == 'deals' else 'match'} {played.samples[row]}"
            label = f"seed {seed}, {sample}, seating {seating_name(seating)}"
            yield Record.from_game(game, names, label)
