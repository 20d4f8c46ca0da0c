"""Scenes as text: runs of characters with `rich` styles, so no name is ever read as markup.

They are plain tuples, since a `rich` Text costs many times as much to build.
"""

import itertools
from collections.abc import Collection, Iterable

from rich.cells import cell_len

from hearts_env.cards import ACTION_NAMES, CARD_NAMES, SUIT_LETTERS, SUIT_SYMBOLS
from hearts_env.render.scene import Scene, Seat, Trick, counted

Span = tuple[str, str]
"""Characters and their style. `Text.assemble` takes these as they are."""

# Four colours, of which none is black or white, so that they show on any background.
_SUIT_STYLES = {"C": "green", "D": "dark_orange", "H": "red", "S": "dodger_blue1"}


def rank_label(card: str) -> str:
    return card[0].replace("T", "10")


def _span(action: str) -> Span:
    """A card as rank and suit, with its colour; any other action by its name."""
    if action not in CARD_NAMES:
        return action, ""
    symbol = SUIT_SYMBOLS[SUIT_LETTERS.index(action[1])]
    return rank_label(action) + symbol, _SUIT_STYLES[action[1]]


ACTION_SPANS = {action: _span(action) for action in ACTION_NAMES}


def plain(spans: Iterable[Span]) -> str:
    return "".join([text for text, _ in spans])


def actions_text(actions: Iterable[str]) -> list[Span]:
    spans: list[Span] = []
    for action in actions:
        spans += (" ", ""), ACTION_SPANS[action]
    return spans[1:]


def padded(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))


def hand_text(hand: list[str], legal: Collection[str] = ()) -> list[Span]:
    """The hand suit by suit. If only some of it is legal, that part is in brackets."""
    playable = set(legal).intersection(hand)
    marking = 0 < len(playable) < len(hand)
    spans: list[Span] = []
    for (_, marked), cards in itertools.groupby(hand, lambda card: (card[1], card in playable)):
        run = actions_text(cards)
        if marking and marked:
            run = [(text, f"bold {style}") for text, style in (("[", ""), *run, ("]", ""))]
        elif marking:
            run = [(text, f"dim {style}") for text, style in run]
        spans += ("  ", ""), *run
    return spans[1:]


def trick_text(scene: Scene, trick: Trick) -> list[Span]:
    spans: list[Span] = []
    for seat, card in trick.plays:
        spans += (f"{', ' if spans else ''}{scene.seats[seat].name} ", ""), ACTION_SPANS[card]
    if trick.winner is not None:
        spans.append((f" → {scene.seats[trick.winner].name}", "bold"))
        if trick.points:
            spans.append((f" ({trick.points:+})", "bold"))
    return spans


def exchange_text(seat: Seat) -> list[Span]:
    """What a seat has passed and received, as far as the viewer may know."""
    spans: list[Span] = []
    for verb, cards in (("passed", seat.passed), ("received", seat.received)):
        if cards:
            spans += (f"{', ' if spans else ''}{verb} ", ""), *actions_text(cards)
    return spans


def name_width(scene: Scene) -> int:
    return max([cell_len(seat.name) for seat in scene.seats])


def scene_text(scene: Scene) -> list[Span]:
    """The whole table: a line for each seat, then the trick and whose turn it is."""
    width = name_width(scene)
    spans = [(scene.heading, "bold"), (f"\n  {' ' * width}  score  deal  tricks  hand", "dim")]
    for number, seat in enumerate(scene.seats):
        moving = number == scene.turn
        figures = f"{seat.score:5}  {seat.points:4}  {seat.tricks:6}"
        spans.append((f"\n{'>' if moving else ' '} {padded(seat.name, width)}  {figures}  ", ""))
        if seat.hand is None:
            spans.append((counted(seat.card_count, "card"), "dim"))
        else:
            spans += hand_text(seat.hand, scene.legal if moving else ())
    if scene.seats[0].partner is not None:
        spans.append((f"\nPartners: {', '.join(scene.sides)}", ""))
    for seat in scene.seats:
        if seat.passed and not scene.last_trick:
            spans += (f"\n{seat.name} ", ""), *exchange_text(seat)
    if scene.closing_trick:
        label = f"\nLast trick of deal {scene.deal - 1}: "
        spans += (label, ""), *trick_text(scene, scene.closing_trick)
    if scene.last_trick:
        spans += ("\nLast trick: ", ""), *trick_text(scene, scene.last_trick)
    if scene.trick and scene.trick.winner is None:
        spans += ("\nThis trick: ", ""), *trick_text(scene, scene.trick)
    spans.append((f"\n{scene.status}", "bold"))
    return spans
