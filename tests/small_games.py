"""Games small enough to walk in Python, and a policy for them."""

import numpy as np

from hearts_env import Rules, parse_cards
from hearts_env.engine.encoding.vector import observation_size
from hearts_env.policies.mixed import MixedPolicy


def deck_of(cards, **overrides):
    """`mini`, with only these cards."""
    return Rules.preset("mini", removed=set(range(52)) - set(parse_cards(cards)), **overrides)


def tilted(rules):
    """Uneven probabilities that depend on every entry of the observation."""

    size = observation_size(rules.players), rules.action_count
    weights = np.random.default_rng(0).normal(size=size)

    def probabilities(observations, masks):
        odds = np.exp(2 * np.sin(observations @ weights)) * masks
        return odds / odds.sum(axis=1, keepdims=True)

    return MixedPolicy(probabilities, rules, seed=0)
