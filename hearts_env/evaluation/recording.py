"""An evaluation's games as records."""

import itertools
from collections.abc import Iterator

from hearts_env.engine.state import NONE
from hearts_env.evaluation.tables import Lineup, Played, dealt_tables
from hearts_env.game import Game
from hearts_env.records import Record
from hearts_env.records.files import RecordStream
from hearts_env.rules import Rules


def record_tables(
    stream: RecordStream, played: Played, lineup: Lineup, rules: Rules, seed: int
) -> None:
    """Write the tables' records. They are counted already, so a first Ctrl-C waits for them."""
    before = stream.count
    try:
        stream.write(records_of(played, lineup, rules, seed))
    except (KeyboardInterrupt, SystemExit):
        again = records_of(played, lineup, rules, seed)
        stream.write(itertools.islice(again, stream.count - before, None))
        raise


def records_of(played: Played, lineup: Lineup, rules: Rules, seed: int) -> Iterator[Record]:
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
            yield Record.from_game(game, names)
