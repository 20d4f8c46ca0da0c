"""What a notebook shows for rules, games, records and results: the terminal's text, as HTML."""

import html
import io
from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from hearts_env.game import Game
from hearts_env.playing.transcript import record_lines
from hearts_env.records import Record
from hearts_env.render.scene import Viewpoint
from hearts_env.render.text import scene_text
from hearts_env.rules import Rules
from hearts_env.rules_in_words import rules_in_words

# Inside <pre>, a notebook does not read "$...$" as mathematics.
_BLOCK = '<pre style="line-height: 1.3; max-height: 40em; overflow: auto">{code}</pre>'


def text_html(lines: Iterable[str | Text]) -> str:
    console = Console(file=io.StringIO(), record=True, force_jupyter=False, soft_wrap=True)
    for line in lines:
        console.print(Text(line) if isinstance(line, str) else line)
    return console.export_html(inline_styles=True, code_format=_BLOCK)


def rules_html(rules: Rules) -> str:
    items = "".join(f"<li>{html.escape(line)}</li>" for line in rules_in_words(rules))
    return f"<code>{html.escape(repr(rules))}</code><ul>{items}</ul>"


def game_html(game: Game) -> str:
    """The table as the seat to move sees it."""
    scene = Viewpoint(game.rules, game.turn).scene(game.states, look_back=True)
    return text_html([Text.assemble(*scene_text(scene))])


def record_html(record: Record) -> str:
    return text_html(record_lines(record, Viewpoint(record.rules, 0, record.names, show_all=True)))
