"""How each rollout of an analysis ends for the viewer."""

from collections.abc import Callable

import numpy as np

from hearts_env.cards import QUEEN_OF_SPADES
from hearts_env.engine.bits import bit
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import last_taker
from hearts_env.engine.scoring import margin
from hearts_env.engine.state import NONE
from hearts_env.policies.base import Policy
from hearts_env.policies.searching.typical import typical_results
from hearts_env.search.equity import win_chances
from hearts_env.search.rollouts import TO_THE_END, play_on

JUDGED, MARGIN, TRICK, QUEEN, MOON_MADE, MOON_CONCEDED, WIN, DEALS_LEFT = range(8)
"""The columns. JUDGED is the margin as it looked where the policy's own search would stop."""

SIMULATED_DEALS = 1600
"""For each rollout's match."""

Value = Callable[[np.ndarray, np.ndarray], np.ndarray]


def outcomes_after(judge: Value, policy: Policy, view: np.ndarray) -> Value:
    """A way to value tables that asks `judge`, and then plays them out: float [n, 8]."""
    rules, trick = policy.rules, view["public"]["tricks_played"].item()

    def value(states: np.ndarray, packed: np.ndarray) -> np.ndarray:
        outcomes = np.zeros((len(states), DEALS_LEFT + 1))
        outcomes[:, JUDGED] = judge(states, packed)
        play_on(policy, states, 0, TO_THE_END)
        _write_outcomes(states, packed, trick, outcomes)
        if rules.deals != 1:
            outcomes[:, WIN:] = win_chances(states, packed, typical_results(rules), SIMULATED_DEALS)
        return outcomes

    return value


@kernel
def _write_outcomes(states: np.ndarray, packed: np.ndarray, trick: int, out: np.ndarray) -> None:
    rules = packed[0]
    for row in range(len(states)):
        state = states[row]
        public, shooter = state.public, state.last_shooter
        out[row, MARGIN] = margin(state.last_points, rules, 0)
        if trick < public.tricks_played:
            out[row, TRICK] = (
                last_taker(public, rules, bit(public.plays[trick * rules.players])) == 0
            )
        out[row, QUEEN] = public.taken[0] & bit(QUEEN_OF_SPADES) != 0
        if shooter != NONE:
            out[row, MOON_CONCEDED if shooter % rules.sides else MOON_MADE] = 1
