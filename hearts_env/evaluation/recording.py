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
    """A record of each table, deal by deal, made by playing its choices again in a `Game`."""
    assert played.choices is not None
    game, tables = Game(rules), dealt_tables(seed, played.samples)
    for row, by_seating in enumerate(played.choices):
        for seating, choices in zip(lineup.seatings, by_seating, strict=True):
            game.states = tables[row : row + 1]
            game.reset()
            unplayed = iter(choices[choices != NONE].tolist())
            legal = game.states["legal"]
            while actions := int(legal[0]):
                game.step(next(unplayed) if actions.bit_count() > 1 else actions.bit_length() - 1)
            names = [lineup.names[1 - (seating >> seat & 1)] for seat in range(rules.players)]
            sample = f"{'deal' if unit == 'deals' else 'match'} {played.samples[row]}"
            label = f"seed {seed}, {sample}, seating {seating_name(seating, rules)}"
            yield Record.from_game(game, names, label)
