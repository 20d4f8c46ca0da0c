"""Importing this registers our game with OpenSpiel, as "hearts_env". See docs/exact.md."""

import itertools
import json
import random
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python.policy import Policy as SpielPolicy
from open_spiel.python.policy import TabularPolicy

from hearts_env.cards import from_set
from hearts_env.engine.deal import MAX_REDEALS
from hearts_env.engine.state import REWARDS, State
from hearts_env.errors import HeartsError, one_of, shown, whole_number
from hearts_env.openspiel.spiel_state import HeartsState, Moment, SeatObserver, state_key, view_line
from hearts_env.policies.loading import load_policy
from hearts_env.policies.mixed import MixedPolicy, probabilities_of
from hearts_env.policies.sampler import sample_states
from hearts_env.rules import (
    MAX_PASS,
    MAX_SEATS,
    PRESETS,
    Rules,
    RulesLike,
    parse_settings,
    resolve_rules,
)

NAME = "hearts_env"
BY_CHANCE = -1
_PARAMETERS: dict[str, Any] = {"rules": "standard", "reward": "margin", "dealer": BY_CHANCE}
_LONGEST = 2**29
"""OpenSpiel adds two lengths up in 32 bits."""


def _game_type(zero_sum: bool = True, tensor_recalls_all: bool = True) -> Any:
    kind = pyspiel.GameType
    return kind(
        short_name=NAME,
        long_name="Hearts, by the rules of hearts-env",
        dynamics=kind.Dynamics.SEQUENTIAL,
        chance_mode=kind.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kind.Information.IMPERFECT_INFORMATION,
        utility=kind.Utility.ZERO_SUM if zero_sum else kind.Utility.GENERAL_SUM,
        reward_model=kind.RewardModel.TERMINAL,
        max_num_players=MAX_SEATS,
        min_num_players=3,
        provides_information_state_string=True,
        provides_information_state_tensor=tensor_recalls_all,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_PARAMETERS,
    )


class HeartsGame(pyspiel.Game):
    def __init__(self, params: dict[str, Any] | None = None) -> None:
        given = _PARAMETERS | (params or {})
        rules, reward = _rules_from(given["rules"]), one_of("reward", given["reward"], REWARDS)
        dealer = whole_number("dealer", given["dealer"], BY_CHANCE, rules.players - 1)
        deals = min(rules.deals or rules.max_deals, rules.max_deals)
        shuffles = deals * (MAX_REDEALS if rules.misdeal and any(rules.pass_cycle) else 1)
        most = 1 if reward == "win" else 2 * deals * rules.deal_swing
        info = pyspiel.GameInfo(
            num_distinct_actions=rules.action_count,
            max_chance_outcomes=max(rules.players, len(rules.pass_cycle)),
            num_players=rules.players,
            min_utility=0 if reward == "win" else -most,
            max_utility=most,
            utility_sum=0 if reward == "margin" else None,
            max_game_length=min(
                shuffles * (len(rules.deck) + MAX_PASS * rules.players + 2), _LONGEST
            ),
        )
        spelled = {"rules": _rules_text(rules), "reward": reward, "dealer": dealer}
        super().__init__(_game_type(reward == "margin", shuffles == 1), info, spelled)
        self.rules, self.dealer = rules, None if dealer == BY_CHANCE else dealer
        self._first = Moment.first(rules, reward, self.dealer)

    def new_initial_state(self) -> HeartsState:
        return HeartsState(self, self._first)

    def make_py_observer(self, kind: Any = None, params: Any = None) -> SeatObserver:
        if isinstance(kind, dict):  # OpenSpiel leaves the default kind out.
            kind, params = None, kind
        single = pyspiel.PrivateInfoType.SINGLE_PLAYER
        if params or (kind and not (kind.public_info and kind.private_info == single)):
            raise HeartsError("The only observation is one seat's view, with no parameters.")
        return SeatObserver(self.rules, bool(kind and kind.perfect_recall))

    def __reduce__(self) -> tuple[Any, ...]:
        return HeartsGame, (self.get_parameters(),)


pyspiel.register_game(_game_type(), HeartsGame)


def load_game(
    rules: RulesLike = "standard",
    *,
    reward: str = "margin",
    dealer: int | None = None,
    **overrides: Any,
) -> HeartsGame:
    """`pyspiel.load_game`, for rules in any form. Without `dealer`, chance chooses the first."""
    text = _rules_text(resolve_rules(rules, **overrides))
    dealer = BY_CHANCE if dealer is None else dealer
    return HeartsGame({"rules": text, "reward": reward, "dealer": dealer})


def _rules_from(text: str) -> Rules:
    """From `PRESET;FIELD:VALUE;...`, in which either part may be left out, or from a JSON table."""
    if text.lstrip().startswith("{"):
        try:
            table = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise HeartsError(f"rules: {shown(text)} is not JSON: {error}.") from None
        return resolve_rules(table)
    parts = [re.sub("[:=]", "=", part, count=1) for part in text.split(";") if part.strip()]
    preset = parts.pop(0) if parts and "=" not in parts[0] else "standard"
    if lone := [part for part in parts if "=" not in part]:
        raise HeartsError(f"rules: {shown(lone[0])} is not FIELD:VALUE, as in 'mini;moon:off'.")
    return resolve_rules(preset, **parse_settings(parts))


def _rules_text(rules: Rules) -> str:
    """For `_rules_from`, without the commas, brackets and = that a game's string reserves."""
    for name in PRESETS:
        if rules == Rules.preset(name):
            return name
    usual = Rules(players=rules.players, deals=rules.deals).to_dict() | {
        "players": 4,
        "deals": None,
    }
    changes = {name: value for name, value in rules.to_dict().items() if value != usual.get(name)}
    words = {name: re.findall(r"[-\w]+", json.dumps(value)) for name, value in changes.items()}
    return ";".join(f"{name}:{' '.join(value)}" for name, value in words.items())


class _OursThere(SpielPolicy):
    def __init__(self, game: HeartsGame, policy: Any, seed: int | None, **options: Any) -> None:
        super().__init__(game, list(range(game.num_players())))
        self._ask = probabilities_of(load_policy(policy, game.rules, seed), **options)
        # Frequencies must not change from one visit of a view to the next.
        self._known: dict[bytes, np.ndarray] | None = {} if options["tries"] else None

    def action_probabilities(
        self, state: HeartsState, player_id: int | None = None
    ) -> dict[int, float]:
        if len(legal := state.legal_actions()) == 1:
            return {legal[0]: 1.0}
        view = state.moment.game.views(state.current_player())
        known = {} if self._known is None else self._known
        if (key := view.tobytes()) not in known:
            known[key] = self._ask(view)[0, legal]
        return dict(zip(legal, known[key].tolist(), strict=True))


def to_openspiel_policy(
    game: HeartsGame,
    policy: Any,
    *,
    greedy: bool = False,
    tries: int | None = None,
    seed: int | None = 0,
) -> SpielPolicy:
    """Any policy of ours as one of OpenSpiel's Python ones. Options are as in `exploitability`."""
    return _OursThere(_ours(game), policy, seed, greedy=greedy, tries=tries)


class _TheirsHere(MixedPolicy):
    def __init__(self, game: HeartsGame, policy: Any, seed: int | None) -> None:
        super().__init__(self._probabilities, game.rules, seed)
        self.game, self.policy = game, policy
        self.dealer = game.rules.players - 1 if game.dealer is None else game.dealer

    def _probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        views, probs = self.views_from(observations, masks), np.zeros(masks.shape)
        viewers = (self.dealer - views["public"]["dealer"]) % self.rules.players
        passes = map(from_set, views["passed"].tolist())
        for row, (viewer, passed) in enumerate(zip(viewers.tolist(), passes, strict=True)):
            for action, prob in self._choices(views[row : row + 1], viewer, passed):
                probs[row, action] += prob
        return probs

    def _choices(self, view: np.ndarray, viewer: int, passed: list[int]) -> Any:
        """Pairs of an action and a probability."""
        if len(passed) < 2 and isinstance(self.policy, TabularPolicy | pyspiel.TabularPolicy):
            # A table needs only the key, which is many times as quick to make as a state.
            key = state_key(viewer, view_line(view, passed, self.rules.players))
            if isinstance(self.policy, TabularPolicy):
                return enumerate(self.policy.policy_for_key(key))
            return self.policy.get_state_policy(key)
        # A view does not say in which order its pass was picked, so each counts as it is likely.
        table = sample_states(view, self.rules, 1, np.zeros(1, np.int64))[0, 0]
        replays = (self._replay(table, viewer, picks) for picks in itertools.permutations(passed))
        reaches, states = zip(*filter(None, replays), strict=True)
        weights = np.array(reaches) if any(reaches) else np.ones(len(states))
        return [
            (action, weight * prob)
            for weight, state in zip(weights / weights.sum(), states, strict=True)
            for action, prob in self.policy.action_probabilities(state).items()
        ]

    def _replay(self, table: State, viewer: int, picks: Sequence[int]) -> tuple[float, Any] | None:
        """How likely the viewer's actions are, and the state. None if the picks are not legal."""
        state, reach = self.game.new_initial_state(), 1.0
        if state.moment.dealer is None:
            state.apply_action(self.dealer)
        if state.moment.deal_index is None:
            state.apply_action(int(table.public.deal_index))
        for action in state.actions_to(table, viewer, picks, random.Random(0)):
            if len(picks) > 1 and state.current_player() == viewer:
                if action not in state.legal_actions():
                    return None
                reach *= self.policy.action_probabilities(state).get(action, 0)
            state.apply_action(action)
        return reach, state


def from_openspiel_policy(game: HeartsGame, policy: Any, seed: int | None = None) -> MixedPolicy:
    """An OpenSpiel policy for `game`, tabular or not, as one of ours.

    Ours cannot tell seats apart. So if chance chooses the dealer, it plays as when the last deals.
    """
    rules = _ours(game).rules
    if rules.deals != 1:
        raise HeartsError("Our policies do not recall earlier deals, so the game needs deals=1.")
    return _TheirsHere(game, policy, seed)


def _ours(game: Any) -> HeartsGame:
    if not isinstance(game, HeartsGame):
        raise HeartsError(f"game must be the game {NAME!r} itself, not {shown(game)}.")
    return game
