"""What a notebook shows for rules, games, records and results: the terminal's text, as HTML."""

import functools
import html
import io
from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from hearts_env.evaluation.report import Shown
from hearts_env.game import Game
from hearts_env.playing.transcript import record_lines
from hearts_env.records import Record
from hearts_env.render.characters import scene_text
from hearts_env.render.scene import Viewpoint
from hearts_env.rules import Rules
from hearts_env.text.rules_in_words import rules_in_words

# Inside <pre>, a notebook does not read "$...$" as mathematics.
_BLOCK = '<pre style="line-height: 1.3; max-height: 40em; overflow: auto">{code}</pre>'


def text_html(lines: Iterable[str | Text]) -> str:
    console = Console(file=io.StringIO(), record=True, force_jupyter=False, soft_wrap=True)
    for line in lines:
        console.print(Text(line) if isinstance(line, str) else line)
    return console.export_html(inline_styles=True, code_format=_BLOCK)


@functools.singledispatch
def html_of(thing: object) -> str | None:
    return None


@html_of.register
def _result_html(result: Shown) -> str | None:
    try:
        return text_html([result.report()])
    except (KeyError, TypeError, ValueError):  # Its owner has changed it.
        return None


@html_of.register
def _rules_html(rules: Rules) -> str:
    items = "".join(f"<li>{html.escape(line)}</li>" for line in rules_in_words(rules))
    return f"<code>{html.escape(repr(rules))}</code><ul>{items}</ul>"


@html_of.register
def _game_html(game: Game) -> str:
    """The table as the seat to move sees it."""
    scene = Viewpoint(game.rules, game.turn).scene(game.states, look_back=True)
    return text_html([Text.assemble(*scene_text(scene))])


@html_of.register
def _record_html(record: Record) -> str:
    return text_html(record_lines(record, Viewpoint(record.rules, 0, record.names, show_all=True)))
