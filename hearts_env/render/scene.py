"""A scene: what one viewer may see of a table, as plain data. Every drawing is made from one."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from hearts_env.cards import (
    ACTION_NAMES,
    CARD_NAMES,
    CLUBS,
    DIAMONDS,
    HEARTS,
    SPADES,
    from_set,
    to_set,
)
from hearts_env.engine.batch import new_scratch, view_tables
from hearts_env.engine.scoring import deal_points, moon_shooter, moon_worth, total_after, win_share
from hearts_env.engine.state import (
    ADD_MOON,
    NONE,
    OVER,
    PASSING,
    PHASES,
    PLAYING,
    SCORED,
    SUBTRACT_MOON,
    TERMINATED,
    Public,
    State,
    View,
    pack,
    snapshot,
)
from hearts_env.errors import flag
from hearts_env.render.local_paths import without_local_paths
from hearts_env.rules import MAX_SEATS, Rules

MAX_NAME = 20
YOU = "You"
"""The name that is spoken to, not of."""
_UNNAMED = [f"Seat {seat}" for seat in range(MAX_SEATS)]
_SUIT_ORDER = (CLUBS, DIAMONDS, SPADES, HEARTS)  # Black and red by turns, as players sort a hand.
_PLACES = [*(_SUIT_ORDER.index(card // 13) for card in range(52)), *[4] * len(ACTION_NAMES[52:])]
_PHASE_NAMES = {**dict(enumerate(PHASES)), SCORED: "scored"}


@dataclasses.dataclass(slots=True)
class Trick:
    plays: list[tuple[int, str]]
    """Seats and their cards, from the lead on."""
    winner: int | None
    """None while the trick is open."""
    points: int


@dataclasses.dataclass(slots=True)
class Seat:
    name: str
    partner: int | None
    hand: list[str] | None
    """None if the viewer may not see it. So are `passed` and `received`."""
    passed: list[str] | None
    received: list[str] | None
    card_count: int
    tricks: int
    taken: list[str]
    """The cards that count, from the tricks that the seat itself won."""
    points: int
    """In this deal: so far, or as scored once it is finished. Partners both have the pair's."""
    score: int


@dataclasses.dataclass(slots=True)
class Scene:
    """Seats keep their table numbers, and cards and actions go by name."""

    viewer: int
    seats: list[Seat]
    sides: list[str]
    """The name of each seat or, under teams, of each pair. The first seats hold their scores."""
    phase: str
    """One of the engine's phases, or `scored` between a deal's last action and the next deal."""
    deal: int
    """Counted from 1."""
    finished: bool
    """Whether this deal has been scored."""
    dealer: int
    pass_count: int
    pass_offset: int
    """How many seats to the left the pass goes."""
    pass_direction: str | None
    turn: int | None
    legal: list[str]
    """The mover's actions, if the mover's hand may be seen."""
    trick: Trick | None
    """The trick in the middle. A full one stays there until the next card is led."""
    last_trick: Trick | None
    """The latest full trick."""
    closing_trick: Trick | None
    """The last trick of the deal before, if it was asked for, until this deal has a full one."""
    shooter: int | None
    moon: str
    """Who shot it, in words; or empty."""
    moon_scoring: str
    """What that did to the totals, in words; or empty."""
    rebates: list[str]
    """Those that the finished deal earned, in words."""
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

    def __post_init__(self) -> None:
        flag("show_all", self.show_all)

    def sees(self, seat: int) -> bool:
        return self.show_all or seat == self.seat

    def can_follow(self, states: np.ndarray) -> bool:
        """False while another seat picks a card to pass, when there is nothing to look at."""
        state = snapshot(states)
        return state.public.phase != PASSING or self.sees(state.turn)

    def scene(self, states: np.ndarray, look_back: bool = False) -> Scene:
        """The scene of `states[0]`. Cards reach it only through the views of seats that it sees."""
        state, rules = snapshot(states), self.rules
        public, names = state.public, display_names(self.names, rules.players)
        views = {seat: self._view(states, seat) for seat in range(rules.players) if self.sees(seat)}
        phase, tricks, turn = _PHASE_NAMES[public.phase], public.tricks_played, self._turn(state)
        finished = self._is_scored(states, state)
        last_trick = self._trick(public, tricks - 1) if tricks else None
        looking_back = look_back and public.deals_played and not tricks
        sides = [" & ".join(names[side :: rules.sides]) for side in range(rules.sides)]
        shooter = state.last_shooter if finished and state.last_shooter != NONE else None
        moon, moon_scoring = ("", "") if shooter is None else self._moon(states, shooter, sides)
        scene = Scene(
            viewer=self.seat,
            seats=self._seats(state, names, views, finished),
            sides=sides,
            phase=phase,
            deal=public.deals_played + (not finished),
            finished=finished,
            dealer=public.dealer,
            pass_count=public.pass_count,
            pass_offset=public.pass_offset,
            pass_direction=_direction(public.pass_offset, rules.players),
            turn=turn,
            legal=_sorted_names(views[turn].legal) if turn in views else [],
            trick=self._trick(public, tricks) if public.trick_size else last_trick,
            last_trick=last_trick,
            closing_trick=self._closing_trick(state) if looking_back else None,
            shooter=shooter,
            moon=moon,
            moon_scoring=moon_scoring,
            rebates=self._rebates(states, sides) if finished and rules.rebates else [],
            winners=self._winners(states) if finished and phase == "over" else [],
            heading="",
            status="",
        )
        scene.heading, scene.status = _heading(scene, state, rules), _status(scene)
        return scene

    def tricks(self, states: np.ndarray) -> list[Trick]:
        """Every trick of the deal so far, an open one included."""
        public = snapshot(states).public
        begun = public.tricks_played + bool(public.trick_size)
        return [self._trick(public, index) for index in range(begun)]

    def _view(self, states: np.ndarray, seat: int) -> View:
        views = new_scratch()
        view_tables(states[:1], pack(self.rules), seat, views)
        return snapshot(views)

    def _is_scored(self, states: np.ndarray, state: State) -> bool:
        public = state.public
        if public.phase not in (SCORED, OVER) or public.tricks_played < self.rules.hand_size:
            return False
        # A shooter who forfeits instead of choosing leaves every trick played and none scored.
        return moon_shooter(states["public"][0], pack(self.rules)[0]) == state.last_shooter

    def _moon(self, states: np.ndarray, shooter: int, sides: list[str]) -> tuple[str, str]:
        worth = moon_worth(states["public"][0], pack(self.rules)[0], shooter)
        doubled = ", with every trick, for double" if worth > self.rules.penalty_total else ""
        added = self._before_rebates(states)[0] == ADD_MOON
        scoring = "added to every other total" if added else "taken off the shooter's total"
        side = sides[shooter % len(sides)]
        return f"{side} shot the moon{doubled}", f"{counted(worth, 'point')} {scoring}"

    def _rebates(self, states: np.ndarray, sides: list[str]) -> list[str]:
        totals = zip(sides, self._before_rebates(states)[1], states[0].public.scores, strict=False)
        return [
            f"Rebate for {side}: {old} becomes {new}" for side, old, new in totals if old != new
        ]

    def _before_rebates(self, states: np.ndarray) -> tuple[int, list[int]]:
        """How any moon was scored, and each side's total as the finished deal left it."""
        state, rules = states[0], pack(self.rules)[0]
        public, seats = state.public, range(self.rules.sides)
        before, after = (public.scores - state.last_points).tolist(), public.scores.tolist()
        # The table does not say how a shooter chose to score a moon, but the totals do.
        for moon in (ADD_MOON, SUBTRACT_MOON) if self.rules.moon == "choose" else (rules.moon,):
            points = [deal_points(public, rules, seat, state.last_shooter, moon) for seat in seats]
            if all(total_after(before[seat], points[seat], rules) == after[seat] for seat in seats):
                break
        return moon, [before[seat] + points[seat] for seat in seats]

    def _winners(self, states: np.ndarray) -> list[int]:
        public, rules = states["public"][0], pack(self.rules)[0]
        seats = range(self.rules.players) if states["ending"][0] == TERMINATED else ()
        return [seat for seat in seats if win_share(public, rules, seat)]

    def _turn(self, state: State) -> int | None:
        public, turn = state.public, state.turn
        # Naming the seat that will lead first would tell who holds the lowest club.
        secret = public.phase == PLAYING and not public.play_count and not self.sees(turn)
        return None if secret or public.phase in (SCORED, OVER) else turn

    def _seats(
        self, state: State, names: list[str], views: dict[int, View], finished: bool
    ) -> list[Seat]:
        public, rules, seats = state.public, self.rules, []
        points = state.last_points if finished else public.points
        columns = names, public.played_by[:], self._won(public), points[:], public.scores[:]
        for seat, (name, played, taken, pts, score) in enumerate(zip(*columns, strict=False)):
            view = views.get(seat)
            seats.append(
                Seat(
                    name=name,
                    partner=(seat + rules.sides) % rules.players if rules.teams else None,
                    hand=None if view is None else _sorted_names(view.hand),
                    passed=None if view is None else _sorted_names(view.passed),
                    received=None if view is None else _sorted_names(view.received),
                    card_count=rules.hand_size - played.bit_count(),
                    tricks=taken.bit_count() // rules.players,
                    taken=[
                        CARD_NAMES[card] for card in from_set(taken)[::-1] if rules.points[card]
                    ],
                    points=pts,
                    score=score,
                )
            )
        return seats

    def _won(self, public: Public) -> list[int]:
        """The cards of the tricks that each seat won, where `public.taken` has a pair's twice."""
        if not self.rules.teams:
            return public.taken[:]
        won = [0] * self.rules.players
        for index in range(public.tricks_played):
            cards, winner = self._cards_and_winner(public, index)
            assert winner is not None
            won[winner] |= to_set(cards)
        return won

    def _cards_and_winner(self, public: Public, index: int) -> tuple[list[int], int | None]:
        start, end = index * self.rules.players, (index + 1) * self.rules.players
        cards = public.plays[start : min(end, public.play_count)]
        if end < public.play_count:
            return cards, _holder(public.played_by[:], public.plays[end])
        return cards, public.leader if end == public.play_count else None

    def _trick(self, public: Public, index: int) -> Trick:
        cards, winner = self._cards_and_winner(public, index)
        return self._trick_of(cards, _holder(public.played_by[:], cards[0]), winner)

    def _closing_trick(self, state: State) -> Trick:
        cards = state.closing_trick[: self.rules.players]
        return self._trick_of(cards, state.closing_leader, state.closing_winner)

    def _trick_of(self, cards: list[int], leader: int, winner: int | None) -> Trick:
        players, points = self.rules.players, self.rules.points
        plays = [(seat % players, CARD_NAMES[card]) for seat, card in enumerate(cards, leader)]
        return Trick(plays, winner, sum([points[card] for card in cards]))


def display_names(names: Sequence[str] | None, players: int) -> list[str]:
    """Short, distinct names without control characters, safe to print in a terminal."""
    if not names:
        return _UNNAMED[:players]
    shortened = []
    for seat in range(players):
        given = without_local_paths(names[seat].strip())
        name = "".join(c if c.isprintable() else "\ufffd" for c in given[: MAX_NAME + 1])
        name = name if len(name) <= MAX_NAME else name[: MAX_NAME - 1] + "…"
        shortened.append(name or _UNNAMED[seat])
    if len(set(shortened)) == players:
        return shortened
    return [f"{n} {seat}" if shortened.count(n) > 1 else n for seat, n in enumerate(shortened)]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if abs(number) == 1 else 's'}"


def _holder(sets: list[int], card: int) -> int:
    return next(seat for seat, cards in enumerate(sets) if cards >> card & 1)


def _sorted_names(actions: int) -> list[str]:
    return [ACTION_NAMES[action] for action in sorted(from_set(actions), key=_PLACES.__getitem__)]


def _direction(offset: int, players: int) -> str | None:
    if offset == 0:
        return None
    if 2 * offset == players:
        return "across"
    side, places = ("left", offset) if 2 * offset < players else ("right", players - offset)
    return f"to the {side}" if places == 1 else f"two seats to the {side}"


def _heading(scene: Scene, state: State, rules: Rules) -> str:
    parts = [f"Deal {scene.deal}"]
    if state.redeals and not state.public.play_count:
        parts.append("dealt again after a misdeal")
    parts.append(f"pass {scene.pass_direction}" if scene.pass_direction else "no pass")
    if rules.must_break_hearts and state.public.hearts_broken and scene.phase == "play":
        parts.append("hearts broken")
    return " · ".join(parts)


def _status(scene: Scene) -> str:
    if scene.phase == "over":
        winners = [name for side, name in enumerate(scene.sides) if side in scene.winners]
        result = "won the match" if len(winners) == 1 else "share the win"
        return f"{' and '.join(winners)} {result}" if winners else "The match was stopped"
    if scene.phase == "scored":
        return " · ".join([scene.moon or "The deal is scored", *scene.rebates])
    if scene.turn is None:
        return "Waiting for the opening lead"
    task = {
        "pass_count": "choose how many cards everyone passes",
        "pass": f"pass {counted(scene.pass_count, 'card')} {scene.pass_direction}",
        "play": "play" if scene.trick and scene.trick.winner is None else "lead",
        "moon": "choose how the moon is scored",
    }[scene.phase]
    name = scene.seats[scene.turn].name
    return f"{'Your turn' if name == YOU else name} to {task}"
