"""`search`: try each move on sampled deals, with `heuristic` playing on for every seat."""

import math

import numpy as np

from hearts_env.engine.bits import CardSet, bit, count, highest, lowest
from hearts_env.engine.chance import derive
from hearts_env.engine.jit import kernel
from hearts_env.engine.ranks import tops_of_runs, unseen
from hearts_env.engine.sampling import draw, new_workspace, prepare
from hearts_env.engine.scoring import margin
from hearts_env.engine.state import NONE, STATE, PackedRules, State, View
from hearts_env.engine.step import apply_action
from hearts_env.policies.base import Policy, parse_budget
from hearts_env.policies.heuristic import heuristic_action
from hearts_env.policies.sampler import check_fit
from hearts_env.rules import Rules

DEFAULT_PLAYOUTS = 1000
MAX_PLAYOUTS = 1_000_000
HABIT_BONUS = 0.1
"""The head start of the heuristic's own move, as a part of the deck's penalty points. It shrinks
with the root of the deals tried, as their noise does."""


class SearchPolicy(Policy):
    """Spends about `playouts` on a decision, in rounds that each drop half of the moves."""

    def __init__(
        self, rules: Rules, seed: int | None = None, playouts: int | str = DEFAULT_PLAYOUTS
    ) -> None:
        super().__init__(rules, seed)
        self.playouts = parse_budget("search:N", playouts, MAX_PLAYOUTS)

    def choose(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        actions = np.empty(len(views), np.int64)
        scratch = *new_workspace(self.rules), np.zeros(2, STATE), np.empty(self.rules.action_count)
        # A call a decision costs nothing beside the search, and lets Ctrl-C through.
        for row in range(len(views)):
            actions[row] = _search_row(views, row, self.packed, noise[row], self.playouts, *scratch)
            check_fit(row if actions[row] == NONE else NONE, self.rules)
        return actions


def load_search(argument: str, rules: Rules, seed: int | None) -> SearchPolicy:
    """The policy named `search:argument`, or plain `search`."""
    return SearchPolicy(rules, seed, argument or DEFAULT_PLAYOUTS)


@kernel
def _search_row(
    views: np.ndarray,
    row: int,
    packed: np.ndarray,
    noise: int,
    playouts: int,
    plans: np.ndarray,
    ways: np.ndarray,
    states: np.ndarray,
    totals: np.ndarray,
) -> int:
    """The best action for `views[row]`, or NONE if no deal fits it."""
    view, rules, plan = views[row], packed[0], plans[0]
    habit = heuristic_action(view.public, rules, 0, view.hand, view.legal)
    moves = _distinct_moves(view, rules, habit)
    if count(moves) == 1:
        return habit
    if not prepare(view, rules, plan, ways):
        return NONE
    for action in range(len(totals)):
        totals[action] = 0
    deals = 0
    for rounds_left in range(highest(count(moves) - 1) + 1, 0, -1):
        new_deals = max(1, playouts // rounds_left // count(moves))
        playouts -= new_deals * count(moves)
        for deal in range(deals, deals + new_deals):
            if not draw(view, rules, plan, ways, derive(noise, deal), states[0]):
                return NONE
            untried = moves
            while untried:
                states[1] = states[0]
                totals[lowest(untried)] += _play_out(states[1], rules, lowest(untried))
                untried &= untried - 1
        head_start = math.sqrt(deals + new_deals) - math.sqrt(deals)
        totals[habit] += HABIT_BONUS * rules.penalty_total * head_start
        deals += new_deals
        moves = _better_half(moves, totals)
    return lowest(moves)


@kernel
def _distinct_moves(view: View, rules: PackedRules, habit: int) -> CardSet:
    """One card from each run that no other seat can tell apart; `habit` stands for its run."""
    if habit >= 52:
        return view.legal
    between = unseen(view.public, rules, view.hand) | view.public.trick
    tops = tops_of_runs(view.legal, between, rules)
    return tops ^ bit(lowest(tops & -bit(habit))) | bit(habit)


@kernel
def _play_out(state: State, rules: PackedRules, action: int) -> float:
    apply_action(state, rules, action)
    while state.legal:
        hand = state.hands[state.turn]
        action = heuristic_action(state.public, rules, state.turn, hand, state.legal)
        apply_action(state, rules, action)
    return margin(state.last_points, rules, 0)


@kernel
def _better_half(moves: CardSet, totals: np.ndarray) -> CardSet:
    for _ in range(count(moves) // 2):
        worst, left = lowest(moves), moves
        while left:
            if totals[lowest(left)] < totals[worst]:
                worst = lowest(left)
            left &= left - 1
        moves ^= bit(worst)
    return moves
