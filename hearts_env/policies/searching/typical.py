"""How deals usually go under some rules, from which a match's chances are worked out."""

import functools

import numpy as np

from hearts_env.engine.batch import new_tables, start_matches
from hearts_env.policies.rule_based.baselines import Baseline
from hearts_env.rules import Rules
from hearts_env.search.rollouts import TO_THE_END, play_on

TYPICAL_DEALS = 2048


@functools.lru_cache(maxsize=32)
def typical_results(rules: Rules) -> np.ndarray:
    """The points [k, players] of deals between shooters, who try for moons as strong players do."""
    policy = Baseline("shooter", rules.replace(deals=1, rebates={}))
    states = new_tables(TYPICAL_DEALS, 0)
    start_matches(states, policy.packed)
    play_on(policy, states, 0, TO_THE_END)
    return states["last_points"][:, : rules.players].copy()
