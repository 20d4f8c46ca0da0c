"""A scene: what one viewer may see of a table, as plain data. Every drawing is made from one."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from hearts_env.cards import (
    CARD_NAMES,
    CLUBS,
    DIAMONDS,
    HEARTS,
    ONE_SUIT,
    SPADES,
    from_set,
    set_names,
)
from hearts_env.engine.batch import view_tables
from hearts_env.engine.scoring import moon_shooter, win_share
from hearts_env.engine.state import (
    NONE,
    OVER,
    PASSING,
    PHASES,
    PLAYING,
    SCORED,
    TERMINATED,
    VIEW,
    State,
    View,
    pack,
)
from hearts_env.rules import Rules

MAX_NAME = 20
_SUIT_ORDER = (CLUBS, DIAMONDS, SPADES, HEARTS)  # Black and red by turns, as players sort a hand.
_PHASE_NAMES = {**dict(enumerate(PHASES)), SCORED: "scored"}


@dataclasses.dataclass(frozen=True)
class Trick:
    plays: list[tuple[int, str]]
    """Seats and their cards, from the lead on."""
    winner: int | None
    """None while the trick is open."""
    points: int


@dataclasses.dataclass(frozen=True)
class Seat:
    name: str
    hand: list[str] | None
    """None if the viewer may not see it. So are `passed` and `received`."""
    passed: list[str] | None
    received: list[str] | None
    card_count: int
    tricks: int
    taken: list[str]
    """The cards that count, from the tricks won."""
    points: int
    """In this deal: so far, or as scored once it is finished."""
    score: int


@dataclasses.dataclass(frozen=True)
class Scene:
    """Seats keep their table numbers, and cards and actions go by name."""

    viewer: int
    seats: list[Seat]
    phase: str
    """One of the engine's phases, or `scored` between a deal's last action and the next deal."""
    deal: int
    """Counted from 1."""
    finished: bool
    """Whether this deal has been scored."""
    dealer: int
    pass_count: int
    pass_direction: str | None
    turn: int | None
    legal: list[str]
    """The mover's actions, if the mover's hand may be seen."""
    trick: Trick | None
    """The trick in the middle. A full one stays there until the next card is led."""
    last_trick: Trick | None
    """The latest full trick."""
    shooter: int | None
    winners: list[int]
    heading: str
    status: str


@dataclasses.dataclass(frozen=True)
class Viewpoint:
    """Who is looking, and what the seats are called."""

    rules: Rules
    seat: int = 0
    names: Sequence[str] | None = None
    show_all: bool = False

    def sees(self, seat: int) -> bool:
        return self.show_all or seat == self.seat

    def can_follow(self, states: np.ndarray) -> bool:
        """False while another seat picks a card to pass, when there is nothing to look at."""
        return bool(states[0].public.phase != PASSING or self.sees(states[0].turn))

    def scene(self, states: np.ndarray) -> Scene:
        """The scene of `states[0]`. Cards reach it only through the views of seats that it sees."""
        state, rules = states[0], self.rules
        public, names = state.public, display_names(self.names, rules.players)
        views = {seat: self._view(states, seat) for seat in range(rules.players) if self.sees(seat)}
        phase = _PHASE_NAMES[public.phase]
        finished = self._is_scored(state)
        seats = [self._seat(state, s, name, views.get(s), finished) for s, name in enumerate(names)]
        turn = self._turn(state)
        tricks = int(public.tricks_played)
        last_trick = self._trick(state, tricks - 1) if tricks else None
        won = range(rules.players) if phase == "over" and state.ending == TERMINATED else ()
        scene = Scene(
            viewer=self.seat,
            seats=seats,
            phase=phase,
            deal=int(public.deals_played) + (not finished),
            finished=finished,
            dealer=int(public.dealer),
            pass_count=int(public.pass_count),
            pass_direction=_direction(int(public.pass_offset), rules.players),
            turn=turn,
            legal=_sorted_names(views[turn].legal) if turn in views else [],
            trick=self._trick(state, tricks) if public.trick_size else last_trick,
            last_trick=last_trick,
            shooter=int(state.last_shooter) if finished and state.last_shooter != NONE else None,
            winners=[s for s in won if finished and win_share(public, pack(rules)[0], s)],
            heading="",
            status="",
        )
        return dataclasses.replace(scene, heading=_heading(scene, state), status=_status(scene))

    def tricks(self, states: np.ndarray) -> list[Trick]:
        """Every trick of the deal so far, an open one included."""
        public = states[0].public
        begun = public.tricks_played + bool(public.trick_size)
        return [self._trick(states[0], index) for index in range(begun)]

    def _view(self, states: np.ndarray, seat: int) -> View:
        views = np.zeros(1, VIEW)
        view_tables(states[:1], pack(self.rules), seat, views)
        return views[0]

    def _is_scored(self, state: State) -> bool:
        public = state.public
        if public.phase not in (SCORED, OVER) or public.tricks_played < self.rules.hand_size:
            return False
        # A shooter who forfeits instead of choosing leaves every trick played and none scored.
        return bool(moon_shooter(public, pack(self.rules)[0]) == state.last_shooter)

    def _turn(self, state: State) -> int | None:
        public, turn = state.public, int(state.turn)
        # Naming the seat that will lead first would tell who holds the lowest club.
        secret = public.phase == PLAYING and not public.play_count and not self.sees(turn)
        return None if secret or public.phase in (SCORED, OVER) else turn

    def _seat(self, state: State, seat: int, name: str, view: View | None, finished: bool) -> Seat:
        public = state.public
        taken = from_set(public.taken[seat])
        return Seat(
            name=name,
            hand=None if view is None else _sorted_names(view.hand),
            passed=None if view is None else _sorted_names(view.passed),
            received=None if view is None else _sorted_names(view.received),
            card_count=self.rules.hand_size - int(public.played_by[seat]).bit_count(),
            tricks=len(taken) // self.rules.players,
            taken=[CARD_NAMES[card] for card in reversed(taken) if self.rules.points[card]],
            points=int((state.last_points if finished else public.points)[seat]),
            score=int(public.scores[seat]),
        )

    def _trick(self, state: State, index: int) -> Trick:
        public, players = state.public, self.rules.players
        cards = public.plays[: public.play_count][index * players : (index + 1) * players].tolist()
        played_by = public.played_by.tolist()
        return Trick(
            plays=[(_holder(played_by, card), CARD_NAMES[card]) for card in cards],
            winner=_holder(public.taken.tolist(), cards[0]) if len(cards) == players else None,
            points=sum(self.rules.points[card] for card in cards),
        )


def display_names(names: Sequence[str] | None, players: int) -> list[str]:
    """Short, distinct names without control characters, safe to print in a terminal."""
    shortened = []
    for seat in range(players):
        given = names[seat].strip() if names else ""
        name = "".join(c if c.isprintable() else "\ufffd" for c in given[: MAX_NAME + 1])
        name = name if len(name) <= MAX_NAME else name[: MAX_NAME - 1] + "…"
        shortened.append(name or f"Seat {seat}")
    if len(set(shortened)) == players:
        return shortened
    return [f"{n} {seat}" if shortened.count(n) > 1 else n for seat, n in enumerate(shortened)]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if abs(number) == 1 else 's'}"


def _holder(sets: list[int], card: int) -> int:
    return next(seat for seat, cards in enumerate(sets) if cards >> card & 1)


def _sorted_names(actions: int) -> list[str]:
    by_suit = [actions & ONE_SUIT << 13 * suit for suit in _SUIT_ORDER]
    return [name for part in (*by_suit, actions >> 52 << 52) for name in set_names(part)]


def _direction(offset: int, players: int) -> str | None:
    if offset == 0:
        return None
    if 2 * offset == players:
        return "across"
    side, places = ("left", offset) if 2 * offset < players else ("right", players - offset)
    return f"to the {side}" if places == 1 else f"two to the {side}"


def _heading(scene: Scene, state: State) -> str:
    parts = [f"Deal {scene.deal}"]
    if state.redeals and not state.public.play_count:
        parts.append("dealt again after a misdeal")
    parts.append(f"pass {scene.pass_direction}" if scene.pass_direction else "no pass")
    if state.public.hearts_broken and scene.phase == "play":
        parts.append("hearts broken")
    return " · ".join(parts)


def _status(scene: Scene) -> str:
    if scene.phase == "over":
        winners = ", ".join(scene.seats[seat].name for seat in scene.winners)
        return f"Match won by {winners}" if winners else "The match was stopped"
    if scene.phase == "scored":
        if scene.shooter is None:
            return "The deal is scored"
        return f"Moon shot by {scene.seats[scene.shooter].name}"
    if scene.turn is None:
        return "Waiting for the opening lead"
    task = {
        "pass_count": "name how many cards to pass",
        "pass": f"pass {counted(scene.pass_count, 'card')} {scene.pass_direction}",
        "play": "play" if scene.trick and scene.trick.winner is None else "lead",
        "moon": "add or subtract the moon",
    }[scene.phase]
    return f"{scene.seats[scene.turn].name} to {task}"
