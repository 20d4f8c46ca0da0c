"""A person's match against policies: the one object behind the terminal and the browser."""

import contextlib
import copy
import functools
import itertools
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from hearts_env.engine.chance import derive, key_from_seed
from hearts_env.engine.explain import why_illegal
from hearts_env.errors import HeartsError, IllegalActionError, check_seed, flag, shown
from hearts_env.game import Game
from hearts_env.playing.resuming import sittings_after
from hearts_env.playing.review import Reviewer
from hearts_env.playing.timeline import take_step
from hearts_env.policies.base import POLICY_NOISE, Policy
from hearts_env.policies.loading import load_policy, policy_name
from hearts_env.records import Record, Sitting, load_records, save_records
from hearts_env.render.scene import Scene, Viewpoint, counted

PERSON = 0
"""The person's seat. The first dealer is drawn, so no seat is better than another."""


class Session:
    """Between calls the person is to move, or the match is over, and the record is on disk.

    `opponents` is one policy, or one per other seat. The record goes to `path`, or to a new file
    in the current folder. `coach` gives hints and reviews. `resumed` is the record that `game`
    replays, whose players keep the credit for their moves. With `in_place`, `path` is its file.
    """

    game: Game
    path: Path
    _sittings: Sequence[Sitting]
    _saved: bytes

    def __init__(
        self,
        game: Game,
        opponents: Sequence[Any],
        *,
        coach: Any = None,
        name: str = "You",
        path: Path | None = None,
        seed: int | None = None,
        show_all: bool = False,
        resumed: Record | None = None,
        in_place: bool = False,
    ) -> None:
        others = game.rules.players - 1
        if len(opponents) not in (1, others):
            raise HeartsError(f"opponents: give one policy or {others}, not {len(opponents)}.")
        seated = list(opponents) * (others // len(opponents))
        self.names = [name, *map(policy_name, seated)]
        self.viewpoint = Viewpoint(game.rules, PERSON, self.names, flag("show_all", show_all))
        self._seed, self._key = seed, key_from_seed(seed, POLICY_NOISE)
        self._loaded: dict[Any, Policy] = {}
        self._coach = coach
        self._sitting = Sitting(
            0,
            tuple(self.names),
            None if coach is None else policy_name(coach),
            None if seed is None else check_seed(seed),
        )
        with contextlib.ExitStack() as self._open_policies:
            self._opponents = [self._load(policy) for policy in seated]
            if coach is not None:
                self._load(coach)
            self._begin(game, path, resumed, flag("in_place", in_place))
            self._open_policies = self._open_policies.pop_all()

    def scene(self) -> Scene:
        return self.viewpoint.scene(self.game.states)

    def record(self) -> Record:
        return Record.from_game(self.game).with_sittings(self._sittings)

    @property
    def actions_due(self) -> int:
        """How many actions the person gives now: a whole pass, or one."""
        if self.game.phase != "pass":
            return 1
        view = self.game.views(PERSON)[0]
        return int(view.public.pass_count) - int(view.passed).bit_count()

    def objection(self, action: int) -> str | None:
        """The rule that the action would break, if any."""
        return _objection(self.game, action)

    def move(self, actions: Sequence[int]) -> list[Scene]:
        """Make the person's move and the replies to it, and return the scenes on the way.

        A move that fails, even at an opponent's turn, changes nothing.
        """
        if not self.game.over and len(actions) != self.actions_due:
            due = counted(self.actions_due, "card") if self.game.phase == "pass" else "one move"
            raise IllegalActionError(f"Choose {due}, not {len(actions)}.")
        game, tables = copy.deepcopy(self.game), []
        legal = (
            game.legal_actions
        )  # A card that may not be passed goes last, when no other is left.
        for action in sorted(actions, key=lambda action: action not in legal):
            if objection := _objection(game, action):
                raise IllegalActionError(objection)
            tables = take_step(game, action)
        tables += self._replies(game)
        if self.path.exists() and self.path.read_bytes() != self._saved:
            raise _changed(self.path)
        self._save(game, self._sittings, self.path, overwrite=True)
        return [self.viewpoint.scene(t) for t in tables if self.viewpoint.can_follow(t)]

    def hint(self) -> list[str]:
        """The move that the coach would make: `actions_due` actions."""
        if self.game.over:
            raise HeartsError("The match is over.")
        return self.coach.hint(self.game.views(PERSON))

    @functools.cached_property
    def coach(self) -> Reviewer:
        """By default the champion, or the heuristic where the champion cannot be had."""
        if self._coach is not None:
            return Reviewer(self._load(self._coach), policy_name(self._coach))
        try:
            return Reviewer(self._load("champion"), "champion")
        except HeartsError:
            return Reviewer(self._load("heuristic"), "heuristic")

    def next_match(self) -> None:
        """Deal a new match, with a record of its own beside the last."""
        if not self.game.over:
            raise HeartsError("This match is not over yet.")
        game = copy.deepcopy(self.game)
        game.reset()
        self._begin(game, _unused_path(self.path.parent))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._open_policies.close()

    def _load(self, policy: Any) -> Policy:
        if policy not in self._loaded:
            loaded = load_policy(policy, self.viewpoint.rules, self._seed)
            self._loaded[policy] = self._open_policies.enter_context(loaded)
        return self._loaded[policy]

    def _begin(
        self, game: Game, path: Path | None, resumed: Record | None = None, in_place: bool = False
    ) -> None:
        sittings = sittings_after(resumed, self._sitting) if resumed else (self._sitting,)
        path = path or _unused_path(Path())
        self._replies(game)
        if in_place and load_records(path) != [resumed]:
            raise _changed(path)
        self._save(game, sittings, path, overwrite=in_place)

    def _save(self, game: Game, sittings: Sequence[Sitting], path: Path, overwrite: bool) -> None:
        save_records(path, Record.from_game(game).with_sittings(sittings), overwrite=overwrite)
        self.game, self.path, self._sittings, self._saved = game, path, sittings, path.read_bytes()

    def _replies(self, game: Game) -> list[np.ndarray]:
        tables = []
        while not game.over and game.turn != PERSON:
            # Noise by the move's number, so that hints and refused moves never change a reply.
            move = len(game.history) << 8 | len(game.history[-1].actions)
            noise = np.array([derive(derive(self._key, game.shuffle[1]), move)], np.int64)
            action = self._opponents[game.turn - 1].choose(game.views(game.turn), noise)
            tables += take_step(game, int(action[0]))
        return tables


def _changed(path: Path) -> HeartsError:
    return HeartsError(
        f"{shown(str(path), 300)} has changed, perhaps by play in another window. "
        "Quit, and resume it again."
    )


def _objection(game: Game, action: int) -> str | None:
    if action in game.legal_actions:
        return None
    # The action's id is for programmers.
    return why_illegal(game.state, game.packed, action).replace(f" (action {action})", "")


def _unused_path(folder: Path) -> Path:
    stem = time.strftime("hearts-%Y%m%d-%H%M%S")
    names = (f"{stem}-{n}.json" if n > 1 else f"{stem}.json" for n in itertools.count(1))
    return next(folder / name for name in names if not (folder / name).exists())
