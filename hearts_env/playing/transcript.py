"""Records, score sheets and reviews as lines of text."""

import re
from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.text import Text

from hearts_env.cards import ACTION_NAMES
from hearts_env.game import DealLog
from hearts_env.playing.review import Decision, Option, Reviewer, costliest
from hearts_env.playing.timeline import Moment, moments_by_deal, score_sheet
from hearts_env.records import Record
from hearts_env.render.scene import Scene, Viewpoint, counted
from hearts_env.render.text import (
    ACTION_SPANS,
    exchange_text,
    hand_text,
    name_width,
    padded,
    trick_text,
)


def record_lines(record: Record, viewpoint: Viewpoint) -> Iterator[Text]:
    """The record trick by trick, with the hands and passes that `viewpoint` sees."""
    yield Text(repr(record.rules), "dim")
    for log, moments in zip(record.deals, moments_by_deal(record), strict=True):
        yield Text()
        yield from _deal_lines(moments, viewpoint)
        if log.points is None and moments[-1].action is not None:
            yield Text("  Misdeal: a hand held only penalty cards after the pass")
    end = viewpoint.scene(moments[-1].states)
    yield Text()
    yield from sheet_lines(record.deals, end)
    if record.forfeit is not None:
        yield Text(f"Match forfeited by {end.seats[record.forfeit].name}", "bold")
    else:
        yield Text(end.status if end.phase == "over" else f"Unfinished: {end.status}", "bold")


def _deal_lines(moments: list[Moment], viewpoint: Viewpoint) -> Iterator[Text]:
    start, end = viewpoint.scene(moments[0].states), viewpoint.scene(moments[-1].states)
    width = name_width(start)
    yield Text(f"{start.heading} · dealt by {start.seats[start.dealer].name}", "bold")
    for before, after in zip(start.seats, end.seats, strict=True):
        if before.hand is not None:
            yield Text.assemble("  ", padded(before.name, width), "  ", *hand_text(before.hand))
        if after.passed:
            yield Text.assemble(" " * (width + 4), *exchange_text(after))
    for number, trick in enumerate(viewpoint.tricks(moments[-1].states), 1):
        yield Text.assemble(f"  {number:2}. ", *trick_text(end, trick))
    if end.finished:
        yield Text("  ") + result_text(end)
    for states, action in moments[-2:]:
        if action is not None and ACTION_NAMES[action] in ("add", "subtract"):
            name = end.seats[states[0].turn].name
            yield Text(f"  {name} chose to {ACTION_NAMES[action]} the moon")


def result_text(scene: Scene) -> Text:
    moon = scene.moon and f"{scene.moon}! "
    sides = zip(scene.sides, scene.seats, strict=False)
    points = ", ".join(f"{name} {seat.points}" for name, seat in sides)
    return Text(". ".join([f"{moon}Points: {points}", *scene.rebates]), "bold")


def sheet_lines(deals: Sequence[DealLog], scene: Scene) -> Iterator[Text]:
    """A column for each seat or, under teams, for each pair."""

    def row(label: object, cells: Sequence[object], style: str = "") -> Text:
        widths = (max(5, cell_len(name)) + 2 for name in scene.sides)
        texts = (" " * (w - cell_len(str(c))) + str(c) for w, c in zip(widths, cells, strict=False))
        return Text(f"{label!s:5}{''.join(texts)}", style)

    yield row("Deal", scene.sides, "dim")
    if any(deals[0].scores):
        yield row("Start", deals[0].scores)
    for number, scored in enumerate(score_sheet(deals), 1):
        yield row(number, scored["points"])
    yield row("Total", [seat.score for seat in scene.seats], "bold")


def review_lines(decisions: list[Decision], reviewer: Reviewer, names: list[str]) -> Iterator[Text]:
    """The mistakes, costliest first, and then every decision."""
    mistakes = costliest(decisions)
    yield Text.assemble(
        ("Review by ", "bold"),
        (reviewer.name if reviewer.name.isprintable() else repr(reviewer.name), "bold"),
        f": {counted(len(decisions), 'decision')}, {counted(len(mistakes), 'mistake')}",
    )
    yield Text(
        "Costs are points lost against the best option, ± a 95% interval over sampled deals.\n"
        "A mistake costs more than its ±. Some sound moves will do so by chance.",
        "dim",
    )
    if mistakes:
        yield Text("\nCostliest mistakes", "bold")
    for mistake in mistakes:
        better = _move_spans(mistake.options[0].action)
        cost = f"  {_cost(mistake.taken)}  "
        yield Text.assemble(cost, _title(mistake, names), "; better was ", *better)
    for decision in decisions:
        yield Text.assemble("\n", _title(decision, names), style="bold")
        labels = [Text.assemble(*_move_spans(option.label)) for option in decision.options]
        width = max(8, *(label.cell_len for label in labels))
        for option, label in zip(decision.options, labels, strict=True):
            mark = "  > " if option == decision.taken else "    "
            cost = f"{'best':>6}{'':7}" if option == decision.options[0] else _cost(option)
            chance = "" if option.win_chance is None else f"  wins {option.win_chance:.0%}"
            label.pad_right(width + 1 - label.cell_len)
            yield Text.assemble(mark, label, f"{option.preference:4.0%}  {cost}{chance}".rstrip())


def _move_spans(move: str) -> list[str | tuple[str, str]]:
    return [ACTION_SPANS.get(part, part) for part in re.split("([ /])", move)]


def _title(decision: Decision, names: list[str]) -> Text:
    place = f"Deal {decision.deal}, {decision.stage}: {names[decision.seat]} chose "
    return Text.assemble(place, *_move_spans(decision.taken.action))


def _cost(option: Option) -> str:
    return f"{option.cost:+z6.1f} ± {option.noise:<4.1f}"
