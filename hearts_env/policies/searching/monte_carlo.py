"""`search`: try each move on sampled deals, with `heuristic` playing on for every seat."""

import numpy as np

from hearts_env.cards import from_set
from hearts_env.policies.base import Policy, distinct_actions, parse_budget
from hearts_env.policies.rule_based.baselines import Baseline
from hearts_env.rules import Rules
from hearts_env.search.search import Search
from hearts_env.search.selection import successive_halving

DEFAULT_PLAYOUTS = 1000
MAX_PLAYOUTS = 1_000_000
HABIT_BONUS = 0.1
"""The head start of the heuristic's own move, as a part of the deck's penalty points."""


class SearchPolicy(Policy):
    """Spends about `playouts` on a decision."""

    thread_safe = cpu_bound = True

    def __init__(
        self, rules: Rules, seed: int | None = None, playouts: int | str = DEFAULT_PLAYOUTS
    ) -> None:
        super().__init__(rules, seed)
        self.playouts = parse_budget("search:N", playouts, MAX_PLAYOUTS)
        self._heuristic = Baseline("heuristic", rules)

    def choose(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        actions = self._heuristic.choose(views, noise)
        head_start = HABIT_BONUS * self.rules.penalty_total
        for row, distinct in enumerate(distinct_actions(views, self.packed).tolist()):
            if distinct.bit_count() > 1:
                habit, others = int(actions[row]), from_set(distinct)
                others.remove(next(move for move in others if move >= habit))  # It is its equal.
                search = self.start_search(views[row : row + 1], noise[row])
                actions[row] = successive_halving(
                    search, [habit, *others], self.playouts, head_start
                )
        return actions

    def preferences(self, views: np.ndarray) -> np.ndarray:
        return self.next_choices(views)

    def start_search(self, view: np.ndarray, noise: int) -> Search:
        return self._heuristic.start_search(view, noise)
