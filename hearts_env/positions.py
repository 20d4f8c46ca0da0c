"""Starting a deal from a position that a user gives: hands, scores, dealer and pass."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hearts_env.cards import parse_hands, set_names, to_set
from hearts_env.engine.batch import start_matches
from hearts_env.engine.deal import deal, open_deal
from hearts_env.engine.jit import kernel
from hearts_env.errors import HeartsError, shown, suggestion, whole_number
from hearts_env.rules import MAX_SCORE, Rules

RESET_OPTIONS = ("hands", "scores", "deal_index", "dealer")


def start_match_with(
    states: np.ndarray, rules: Rules, packed: np.ndarray, options: Mapping[str, Any] | None
) -> None:
    """Start the next match of one STATE under reset options. After an error, discard it."""
    start_matches(states, packed)
    if options is None:
        return
    if not isinstance(options, Mapping):
        raise HeartsError(f"options must be a dict, not {shown(options)}.")
    public, players = states["public"], rules.players
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() - RESET_OPTIONS:
        # Not an error: PettingZoo's and Gymnasium's own checks pass options of their own.
        hint = suggestion(name, RESET_OPTIONS)
        warnings.warn(f"Reset option {shown(name)} is ignored. {hint}", stacklevel=2)
    if "scores" in given:
        public["scores"][0, :players] = check_scores(given["scores"], players)
        rules.check_totals(public["scores"][0, :players].tolist())
    if "dealer" in given:
        public["dealer"] = whole_number("dealer", given["dealer"], 0, players - 1)
    if "deal_index" in given:
        place = whole_number("deal_index", given["deal_index"], 0, MAX_SCORE)
        public["deal_index"] = place % len(rules.pass_cycle)
    states["redeals"] = 0
    hands = check_hands(hand_sets(given["hands"]), rules) if "hands" in given else []
    lay_out(states, packed, hands)


def hand_sets(hands: Any) -> list[int]:
    """Hands as people write them, as one bit set per seat."""
    return [to_set(hand) for hand in parse_hands(hands)]


def check_hands(hands: list[int], rules: Rules) -> list[int]:
    """The same bit sets, if they are a deal of the deck."""
    if len(hands) != rules.players:
        raise HeartsError(f"hands: {rules.players} are needed, but {len(hands)} were given.")
    size, removed, dealt = rules.hand_size, to_set(rules.removed), 0
    for seat, hand in enumerate(hands):
        if hand.bit_count() != size or hand >> 52:
            raise HeartsError(f"hands: seat {seat} has {hand.bit_count()} cards and needs {size}.")
        if outside := hand & removed:
            raise HeartsError(f"hands: {' '.join(set_names(outside))} is not in this deck.")
        if twice := hand & dealt:
            raise HeartsError(f"hands: {' '.join(set_names(twice))} is dealt twice.")
        dealt |= hand
    return hands


def lay_out(states: np.ndarray, packed: np.ndarray, hands: list[int]) -> None:
    """Start the deal afresh from `hands`; from a shuffle, if there are none or they misdeal."""
    states["hands"][0, : len(hands)] = hands
    _reopen(states, packed, bool(hands))


@kernel
def _reopen(states: np.ndarray, packed: np.ndarray, keep_hands: bool) -> None:
    if not (keep_hands and open_deal(states[0], packed[0])):
        deal(states[0], packed[0])


def check_scores(given: Any, players: int, limit: int = MAX_SCORE) -> list[int]:
    scores = list(given) if isinstance(given, Sequence | np.ndarray) else []
    if len(scores) != players:
        raise HeartsError(f"scores must list {players} totals, one per seat.")
    return [whole_number("A score", score, -limit, limit) for score in scores]
