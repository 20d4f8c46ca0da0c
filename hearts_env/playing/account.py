"""The one account of a match, from which both the terminal and the page tell it."""

import dataclasses
import itertools
from collections.abc import Iterator

from hearts_env.playing.timeline import Moment, moments_by_deal, stage
from hearts_env.records import Record
from hearts_env.render.local_paths import without_local_paths
from hearts_env.render.scene import Scene, Trick, Viewpoint

Phrase = list[str | list[str]]
"""Words, and lists of cards to be drawn as cards. So no name is ever taken for a card."""


@dataclasses.dataclass(frozen=True)
class DealAccount:
    """One shuffle, as far as the viewer may know it."""

    moments: list[Moment]
    start: Scene
    end: Scene
    heading: str
    tricks: list[Trick]
    notes: list[str]
    """Seats that changed hands, and moves that were taken back."""
    result: str
    """Empty if the deal was left unfinished."""


def deal_accounts(record: Record, viewpoint: Viewpoint) -> Iterator[DealAccount]:
    first, events = 0, sorted(_events(record), key=lambda event: event[0])
    for log, moments in zip(record.deals, moments_by_deal(record), strict=True):
        start, end = viewpoint.scene(moments[0].states), viewpoint.scene(moments[-1].states)
        last = log is record.deals[-1]
        notes = [
            f"{stage(moments[step - first].states).capitalize()}: {event}"
            for step, event in events
            if 0 <= step - first < len(log.actions) + last
        ]
        misdeal = "Misdeal: a hand held only penalty cards after the pass" * (not last)
        yield DealAccount(
            moments,
            start,
            end,
            f"{start.heading} · dealt by {start.seats[start.dealer].name}",
            viewpoint.tricks(moments[-1].states),
            notes,
            deal_result(end) if end.finished else misdeal,
        )
        first += len(log.actions)


def _events(record: Record) -> Iterator[tuple[int, str]]:
    for before, after in itertools.pairwise(record.sittings):
        for seat, (old, new) in enumerate(zip(before.names, after.names, strict=True)):
            old, new = without_local_paths(old), without_local_paths(new)
            if old != new:
                yield after.step, f"{new} took over seat {seat} from {old}"
    for step, repeats in itertools.groupby(record.take_backs):
        moves = len(list(repeats))
        yield step, f"{'a move was' if moves == 1 else f'{moves} moves were'} taken back"


def exchange(scene: Scene, seat: int) -> Phrase:
    """What a seat passed and to whom, and what it got and from whom, if the viewer may know."""
    seats, mine = scene.seats, scene.seats[seat]
    taker, giver = (seats[(seat + way * scene.pass_offset) % len(seats)] for way in (1, -1))
    if not mine.passed:
        return []
    got: Phrase = [", got ", mine.received, f" from {giver.name}"] if mine.received else []
    return ["Passed ", mine.passed, f" to {taker.name}", *got]


def moon_and_rebates(scene: Scene) -> list[str]:
    """Why a finished deal did not simply score the cards taken."""
    return [f"{scene.moon}: {scene.moon_scoring}"] * bool(scene.moon) + scene.rebates


def deal_result(scene: Scene) -> str:
    sides = zip(scene.sides, scene.seats, strict=False)
    points = ", ".join(f"{name} {seat.points}" for name, seat in sides)
    return ". ".join([*moon_and_rebates(scene), f"Points: {points}"])


def ending(record: Record, last: DealAccount) -> str:
    if record.forfeit is not None:
        return f"{last.end.seats[record.forfeit].name} forfeited the match"
    if last.end.phase == "over":
        return last.end.status
    return f"Unfinished: the record stops at deal {last.end.deal}, {stage(last.moments[-1].states)}"
