"""`+search`: a network's likeliest moves are tried on the same deals, for the deal or the match."""

import functools
from collections.abc import Callable

import numpy as np

from hearts_env.cards import from_set
from hearts_env.engine.state import CHOOSING_MOON, PLAYING
from hearts_env.errors import HeartsError
from hearts_env.nn.layers import POINTS_PER_LOGIT
from hearts_env.policies.base import Policy, distinct_actions, parse_budget
from hearts_env.policies.network import Guide
from hearts_env.policies.rule_based.baselines import Baseline
from hearts_env.policies.searching.typical import typical_results
from hearts_env.search.deals import Dealer
from hearts_env.search.layouts import all_layouts, layout_chances
from hearts_env.search.match import match_outcomes, match_worth
from hearts_env.search.rollouts import TO_THE_END
from hearts_env.search.search import Search
from hearts_env.search.selection import race

DEFAULT_SAMPLES = 128
MAX_SAMPLES = 16_384
MOST_MOVES = 4
LEAST_PROB = 1e-5
"""Less likely moves are not tried. The network's costliest errors are plays that it is sure of."""
BELIEF_SHARPNESS, LEAST_ODDS = 0.85, 0.01
"""The belief network knows only its own policy's habits, and others may not share them."""
UNIFORM_SHARE = 0.1
"""Of the weight, when all layouts are tried. It keeps a floor under the unlikely ones."""
PRIOR_WEIGHT = 0.05
"""Of the network's own opinion, against exact values: little more than a way to break ties."""


class NetworkSearch(Policy):
    cpu_bound = True
    threads = 1
    """How many share one decision. The move does not depend on it."""

    def __init__(
        self, network: Policy, guide: Guide, seed: int | None, samples: int | str = DEFAULT_SAMPLES
    ) -> None:
        super().__init__(network.rules, seed)
        if network.has_memory:
            raise HeartsError("+search needs a network without memory.")
        self.samples = parse_budget("+search:N", samples, MAX_SAMPLES)
        self._network, self._guide = network, guide
        self._finisher = Baseline("shooter", network.rules)
        self.thread_safe = network.thread_safe
        self.checkpoint_identity = network.checkpoint_identity

    def choose(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        probs = self._network.seated_at(self.rules).preferences(views)
        actions = probs.argmax(axis=1).astype(np.int64)
        distinct, in_match = distinct_actions(views, self.packed).tolist(), self.rules.deals != 1
        for row, phase in enumerate(views["public"]["phase"].tolist()):
            # Searching the pass gains nothing, and the moon's two choices have the same margin.
            if distinct[row].bit_count() > 1 and PLAYING <= phase < CHOOSING_MOON + in_match:
                moves = np.array(sorted(from_set(distinct[row]), key=lambda a: -probs[row, a]))
                actions[row] = self._best(views[row : row + 1], moves, probs[row], noise[row])
        return actions

    def preferences(self, views: np.ndarray) -> np.ndarray:
        return self.next_choices(views)

    def start_search(self, view: np.ndarray, noise: int) -> Search:
        return self._guide.start_search(self._network, view, noise)

    def _best(self, view: np.ndarray, moves: np.ndarray, probs: np.ndarray, noise: int) -> int:
        """`moves` are all the distinct ones, the likeliest first."""
        rules = self.rules
        layouts = all_layouts(view, rules, noise, self.samples)
        deciding = self._may_end_the_match(view)
        if layouts is None and not deciding:
            moves = moves[:MOST_MOVES][probs[moves[:MOST_MOVES]] >= LEAST_PROB]
            if len(moves) == 1:
                return int(moves[0])
        priors = POINTS_PER_LOGIT * np.log(np.maximum(probs[moves], 1e-12))
        odds = self._guide.odds(view, self._network, BELIEF_SHARPNESS) + LEAST_ODDS
        search, worth = self._prepared(view, noise, odds)
        if layouts is None:
            return race(search, moves, priors, self.samples, worth, deciding)
        search.depth = TO_THE_END
        results = search.try_on([1 << move for move in moves.tolist()], layouts)
        chances = (1 - UNIFORM_SHARE) * layout_chances(layouts, odds) + UNIFORM_SHARE / len(layouts)
        return int(moves[(worth(results) @ chances + PRIOR_WEIGHT * priors).argmax()])

    def _prepared(
        self, view: np.ndarray, noise: int, odds: np.ndarray
    ) -> tuple[Search, Callable[[np.ndarray], np.ndarray]]:
        """And what turns its results into points of a 26-point deal, [moves, deals]."""
        rules, unit = self.rules, 26 / self.rules.penalty_total
        search = self._guide.search(
            self._network.seated_at(rules), Dealer(view, rules, noise, odds)
        )
        search.threads = self.threads if self.thread_safe else 1
        if rules.deals == 1:
            return search, lambda margins: margins * unit
        finisher, results = self._finisher.seated_at(rules), typical_results(rules)
        search.value = functools.partial(match_outcomes, self._guide.critic, finisher, results)
        return search, lambda outcomes: match_worth(outcomes, unit)

    def _may_end_the_match(self, view: np.ndarray) -> bool:
        """Then the network's own ranking of the moves is least to be trusted."""
        rules, public = self.rules, view["public"][0]
        if rules.deals:
            return rules.deals > 1 and public["deals_played"] + 1 >= rules.deals
        return bool(public["scores"][: rules.players].max() + rules.deal_swing >= rules.target)
