"""Scenes as text. Everything is a `rich` Text, so that no name is ever read as markup."""

import functools
import itertools
from collections.abc import Collection, Iterable

from rich.cells import cell_len
from rich.text import Text

from hearts_env.cards import CARD_NAMES, SUIT_LETTERS, SUIT_SYMBOLS
from hearts_env.render.scene import Scene, Seat, Trick, counted

# Four colours, of which none is black or white, so that they show on any background.
_SUIT_STYLES = {"C": "green", "D": "dark_orange", "H": "red", "S": "dodger_blue1"}


def rank_label(card: str) -> str:
    return card[0].replace("T", "10")


@functools.cache
def _styled(action: str) -> tuple[str, str]:
    """A card as rank and suit, with its colour; any other action by its name."""
    if action not in CARD_NAMES:
        return action, ""
    symbol = SUIT_SYMBOLS[SUIT_LETTERS.index(action[1])]
    return rank_label(action) + symbol, _SUIT_STYLES[action[1]]


def action_text(action: str) -> Text:
    return actions_text([action])


def actions_text(actions: Iterable[str]) -> Text:
    tokens = [token for action in actions for token in ((" ", ""), _styled(action))]
    return Text().append_tokens(tokens[1:])


def padded(text: Text | str, width: int) -> Text:
    cell = Text.assemble(text)
    cell.pad_right(max(0, width - cell.cell_len))
    return cell


def hand_text(hand: list[str], legal: Collection[str] = ()) -> Text:
    """The hand suit by suit. If only some of it is legal, that part is in brackets."""
    marking = 0 < sum(card in legal for card in hand) < len(hand)
    runs = []
    for (_, playable), cards in itertools.groupby(hand, lambda card: (card[1], card in legal)):
        run = actions_text(cards)
        if marking and playable:
            run = Text.assemble("[", run, "]")
        if marking:
            run.stylize("bold" if playable else "dim")
        runs.append(run)
    return Text("  ").join(runs)


def trick_text(scene: Scene, trick: Trick) -> Text:
    tokens = [
        token
        for seat, card in trick.plays
        for token in ((", ", ""), (f"{scene.seats[seat].name} ", ""), _styled(card))
    ]
    line = Text().append_tokens(tokens[1:])
    if trick.winner is not None:
        line.append(f" → {scene.seats[trick.winner].name}", "bold")
        if trick.points:
            line.append(f" ({trick.points:+})", "bold")
    return line


def exchange_text(seat: Seat) -> Text:
    """What a seat has passed and received, as far as the viewer may know."""
    halves = (("passed ", seat.passed), ("received ", seat.received))
    return Text(", ").join(Text(verb) + actions_text(cards) for verb, cards in halves if cards)


def name_width(scene: Scene) -> int:
    return max(cell_len(seat.name) for seat in scene.seats)


def scene_text(scene: Scene) -> Text:
    """The whole table: a line for each seat, then the trick and whose turn it is."""
    width = name_width(scene)
    lines = [
        Text(scene.heading, "bold"),
        Text(f"  {'':{width}}  score  deal  tricks  hand", "dim"),
    ]
    for number, seat in enumerate(scene.seats):
        moving = number == scene.turn
        if seat.hand is None:
            cards = Text(counted(seat.card_count, "card"), "dim")
        else:
            cards = hand_text(seat.hand, scene.legal if moving else ())
        figures = f"  {seat.score:5}  {seat.points:4}  {seat.tricks:6}  "
        lines.append(
            Text.assemble("> " if moving else "  ", padded(seat.name, width), figures, cards)
        )
    for seat in scene.seats:
        if seat.passed and not scene.last_trick:
            lines.append(Text.assemble(seat.name, " ", exchange_text(seat)))
    if scene.last_trick:
        lines.append(Text("Last trick: ") + trick_text(scene, scene.last_trick))
    if scene.trick and scene.trick.winner is None:
        lines.append(Text("This trick: ") + trick_text(scene, scene.trick))
    lines.append(Text(scene.status, "bold"))
    return Text("\n").join(lines)
