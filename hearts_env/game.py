"""One match, with its history: the object behind the AEC environment, records and live play."""

import dataclasses
import warnings
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from hearts_env.cards import from_set, parse_hands, set_names, to_set
from hearts_env.engine.batch import copy_records, new_tables, start_matches, view_tables
from hearts_env.engine.chance import key_from_seed
from hearts_env.engine.deal import deal, open_deal
from hearts_env.engine.explain import why_illegal
from hearts_env.engine.jit import Shortcut, kernel
from hearts_env.engine.observation import encode, fill_mask, observation_size
from hearts_env.engine.state import NONE, PHASES, RUNNING, TRUNCATED, VIEW, State, pack
from hearts_env.engine.step import DEAL_SCORED, DEALT, ENDED, forfeit, is_legal, step
from hearts_env.engine.view import fill_view
from hearts_env.errors import (
    HeartsError,
    IllegalActionError,
    as_integer,
    shown,
    suggestion,
    whole_number,
)
from hearts_env.rules import MAX_SCORE, Rules, RulesLike, resolve_rules

RESET_OPTIONS = ("hands", "scores", "deal_index", "dealer")

_FLOAT32, _INT8 = np.dtype(np.float32), np.dtype(np.int8)
_COMMON_INTEGERS = frozenset({int, np.int64, np.int32})


@dataclasses.dataclass
class DealLog:
    """One shuffle and what was done with it. A misdeal is a log of passes with no points."""

    hands: list[int]
    """As dealt, one bit set per seat."""
    dealer: int
    deal_index: int
    scores: list[int]
    """The match totals before this deal."""
    actions: list[int] = dataclasses.field(default_factory=list)
    points: list[int] | None = None
    """What each seat scored, once the deal is over."""

    def copy(self) -> "DealLog":
        points = self.points and [*self.points]
        return DealLog(
            [*self.hands], self.dealer, self.deal_index, [*self.scores], [*self.actions], points
        )


@Shortcut
@kernel
def _try_step(states: np.ndarray, packed: np.ndarray, action: int, rewards: np.ndarray) -> int:
    """`8 * events + turn` after the step, in one number to keep the call cheap; NONE if illegal."""
    state = states[0]
    if not is_legal(state, action):
        return NONE
    for seat in range(len(rewards)):
        rewards[seat] = 0
    events = step(state, packed[0], action, rewards)
    return 8 * events + state.turn


@Shortcut
@kernel
def _observe(
    states: np.ndarray,
    packed: np.ndarray,
    seat: int,
    scratch: np.ndarray,
    observation: np.ndarray,
    mask: np.ndarray,
) -> None:
    fill_view(states[0], packed[0], seat, scratch[0])
    encode(scratch[0], packed[0], observation)
    fill_mask(scratch[0].legal, mask)


@kernel
def _reopen(states: np.ndarray, packed: np.ndarray, keep_hands: bool) -> None:
    """Start the deal afresh, from the hands as they lie if wanted and if they are no misdeal."""
    if not (keep_hands and open_deal(states[0], packed[0])):
        deal(states[0], packed[0])


def action_id(action: object, action_count: int) -> int:
    """`action` as an int in the action space, legal or not."""
    number = as_integer(action)
    if number is None or not 0 <= number < action_count:
        problem = "is not an integer" if number is None else "is out of range"
        raise IllegalActionError(
            f"Action {shown(action)} {problem}: actions are integers from 0 to {action_count - 1}."
        )
    return number


def hand_sets(hands: Any, rules: Rules) -> list[int]:
    """Hands as people write them, as one bit set per seat. They must be a deal of the deck."""
    parsed = parse_hands(hands)
    if len(parsed) != rules.players:
        raise HeartsError(f"hands: {rules.players} are needed, but {len(parsed)} were given.")
    sets, dealt = [to_set(hand) for hand in parsed], 0
    for seat, hand in enumerate(sets):
        if hand.bit_count() != rules.hand_size:
            raise HeartsError(
                f"hands: seat {seat} has {hand.bit_count()} cards and needs {rules.hand_size}."
            )
        if outside := hand & to_set(rules.removed):
            raise HeartsError(f"hands: {' '.join(set_names(outside))} is not in this deck.")
        if twice := hand & dealt:
            raise HeartsError(f"hands: {' '.join(set_names(twice))} is dealt twice.")
        dealt |= hand
    return sets


class Game:
    """A match in progress. It starts dealt; `seed` and `options` are as for `reset`."""

    def __init__(
        self,
        rules: RulesLike = "standard",
        *,
        seed: int | None = None,
        options: Mapping[str, Any] | None = None,
        reward: str = "margin",
        dense: bool = False,
        **overrides: Any,
    ) -> None:
        self.rules = resolve_rules(rules, **overrides)
        self.reward, self.dense = reward, dense
        self.packed = pack(self.rules, reward, dense)
        self.states = new_tables(1, key_from_seed(seed))
        self.rewards = np.zeros(self.rules.players)
        """What the last step paid each seat."""
        self.history: list[DealLog] = []
        self.arranged: Mapping[tuple[int, int], list[int]] = {}
        """Hands that replace later shuffles, by deals scored and misdeals since."""
        self.forfeited_by: int | None = None
        self.turn = 0
        self._scratch = np.zeros(1, VIEW)
        self._observation_size = observation_size(self.rules.players)
        self._actions = self.rules.action_count
        self.reset(options=options)

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start the seed's first match or, without a seed, the next one. Bad input changes nothing.

        `options` may fix the first deal's `hands`, `scores`, `deal_index` and `dealer`.
        """
        states = copy_records(self.states) if seed is None else new_tables(1, key_from_seed(seed))
        start_matches(states, self.packed)
        if options is not None:
            self._apply_options(states, options)
        self.states = states
        self.rewards[:] = 0
        self.history, self.arranged, self.forfeited_by = [], {}, None
        self._open_log()

    def set_hands(self, hands: Any) -> None:
        """Replace the cards of a deal in which nobody has acted yet."""
        self.set_hand_sets(hand_sets(hands, self.rules))

    def set_hand_sets(self, hands: list[int]) -> None:
        """As `set_hands`, for bit sets that are known to be a deal of this deck."""
        if self.history[-1].actions or self.over:
            raise HeartsError("The hands can be set only before a deal's first action.")
        self._lay_out(self.states, hands)
        self.history.pop()
        self._open_log()

    def step(self, action: int) -> int:
        """Act for the seat to move. Returns the events of `engine.step`, as bits."""
        if type(action) not in _COMMON_INTEGERS or not 0 <= (action := int(action)) < self._actions:
            action = action_id(action, self._actions)
        outcome = _try_step.call(self.states, self.packed, action, self.rewards)
        if outcome == NONE:
            raise IllegalActionError(why_illegal(self.state, self.packed, action))
        self.history[-1].actions.append(action)
        self.turn = outcome & 7
        events = outcome >> 3
        if events & DEAL_SCORED:
            self.history[-1].points = self.states["last_points"][0, : self.rules.players].tolist()
        if events & DEALT and not events & ENDED:
            if self.arranged and (hands := self.arranged.get(self._place())):
                self._lay_out(self.states, hands)
            self._open_log()
        return events

    def forfeit(self) -> None:
        """End the match at the cost of the seat to move."""
        if self.over:
            raise IllegalActionError("The match is over.")
        self.rewards[:] = 0
        forfeit(self.state, self.packed[0], self.rewards)
        self.forfeited_by = self.turn

    def observe(self, seat: int) -> dict[str, np.ndarray]:
        """The seat's observation and action mask, as fresh arrays."""
        if type(seat) is not int or not 0 <= seat < self.rules.players:
            seat = whole_number("seat", seat, 0, self.rules.players - 1)
        observation = np.empty(self._observation_size, _FLOAT32)
        mask = np.empty(self._actions, _INT8)
        _observe.call(self.states, self.packed, seat, self._scratch, observation, mask)
        return {"observation": observation, "action_mask": mask}

    def views(self, seat: int) -> np.ndarray:
        """The seat's view, as a fresh array of one VIEW."""
        views = np.zeros(1, VIEW)
        seat = whole_number("seat", seat, 0, self.rules.players - 1)
        view_tables(self.states, self.packed, seat, views)
        return views

    @property
    def state(self) -> State:
        """The engine's record of the table, hidden cards included."""
        return self.states[0]

    @property
    def shuffle(self) -> tuple[int, int]:
        """The random stream and this match's number on it, which decide the deals to come."""
        return self.states["stream"].item(), self.states["episode"].item()

    @shuffle.setter
    def shuffle(self, shuffle: tuple[int, int]) -> None:
        self.states["stream"], self.states["episode"] = shuffle

    @property
    def phase(self) -> str:
        return PHASES[self.states["public"]["phase"].item()]

    @property
    def over(self) -> bool:
        return self.states["ending"].item() != RUNNING

    @property
    def truncated(self) -> bool:
        return self.states["ending"].item() == TRUNCATED

    @property
    def scores(self) -> list[int]:
        return self.states["public"]["scores"][0, : self.rules.players].tolist()

    @property
    def legal_actions(self) -> list[int]:
        return from_set(self.states["legal"][0])

    def hand(self, seat: int) -> list[int]:
        return from_set(self.states["hands"][0, seat])

    def __setstate__(self, fields: dict[str, Any]) -> None:
        # Arrays of its own, also where Ray or joblib unpickles them as read-only shared memory.
        vars(self).update(fields)
        self.states, self.rewards = copy_records(self.states), self.rewards.copy()
        self._scratch = np.empty(1, VIEW)
        # Finished deals never change, so copies may share their logs.
        self.history = [*self.history[:-1], self.history[-1].copy()]

    def __deepcopy__(self, memo: dict[int, Any]) -> "Game":
        twin = object.__new__(type(self))
        twin.__setstate__(vars(self))
        return twin

    def _open_log(self) -> None:
        states, players = self.states, self.rules.players
        public = states["public"]
        self.turn = states["turn"].item()
        self.history.append(
            DealLog(
                hands=states["hands"][0, :players].tolist(),
                dealer=public["dealer"].item(),
                deal_index=public["deal_index"].item(),
                scores=public["scores"][0, :players].tolist(),
            )
        )

    def _place(self) -> tuple[int, int]:
        """The key in `arranged` of the deal that follows the latest log."""
        misdeals = takewhile(lambda log: log.points is None, reversed(self.history))
        return self.states["public"]["deals_played"].item(), len(list(misdeals))

    def _lay_out(self, states: np.ndarray, hands: list[int]) -> None:
        states["hands"][0, : len(hands)] = hands
        _reopen(states, self.packed, bool(hands))

    def _apply_options(self, states: np.ndarray, options: Mapping[str, Any]) -> None:
        if not isinstance(options, Mapping):
            raise HeartsError(f"options must be a dict, not {shown(options)}.")
        public, players = states[0].public, self.rules.players
        given = {name: value for name, value in options.items() if value is not None}
        for name in given.keys() - RESET_OPTIONS:
            # Not an error: PettingZoo's and Gymnasium's own checks pass options of their own.
            hint = suggestion(name, RESET_OPTIONS)
            warnings.warn(f"Reset option {shown(name)} is ignored. {hint}", stacklevel=2)
        if "scores" in given:
            scores = (
                list(given["scores"]) if isinstance(given["scores"], Sequence | np.ndarray) else []
            )
            if len(scores) != players:
                raise HeartsError(f"scores must list {players} totals, one per seat.")
            public.scores[:players] = [
                whole_number("A score", score, -MAX_SCORE, MAX_SCORE) for score in scores
            ]
        if "dealer" in given:
            public.dealer = whole_number("dealer", given["dealer"], 0, players - 1)
        if "deal_index" in given:
            place = whole_number("deal_index", given["deal_index"], 0, MAX_SCORE)
            public.deal_index = place % len(self.rules.pass_cycle)
        states["redeals"] = 0
        self._lay_out(states, hand_sets(given["hands"], self.rules) if "hands" in given else [])
