"""Who is likely to hold each card."""

import numpy as np

from hearts_env.engine.bits import lowest
from hearts_env.engine.jit import kernel
from hearts_env.policies.base import Policy
from hearts_env.search.deals import Dealer

DEALS, UNIFORM_DEALS = 3072, 512
UNIFORM_SHARE = 0.03
"""Of the weight. It keeps a floor under the holders that a belief network thinks unlikely."""


def holders(policy: Policy, view: np.ndarray, noise: int) -> np.ndarray:
    """float [players, 52], over deals that fit the view. A played card's column is 0."""
    believed = policy.start_search(view, noise).draw(DEALS)
    uniform = Dealer(view, policy.rules, noise + 1)(UNIFORM_DEALS)
    shares = np.zeros((policy.rules.players, 52))
    _add_hands(believed, (1 - UNIFORM_SHARE) / DEALS, shares)
    _add_hands(uniform, UNIFORM_SHARE / UNIFORM_DEALS, shares)
    return shares / np.maximum(shares.sum(axis=0), 1e-9)  # What is certain is then exactly 1.


@kernel
def _add_hands(states: np.ndarray, weight: float, shares: np.ndarray) -> None:
    for row in range(len(states)):
        state = states[row]
        for seat in range(len(shares)):
            # Cards picked for a pass are their owner's until the exchange.
            cards = state.hands[seat] | (0 if state.received[seat] else state.passed[seat])
            while cards:
                shares[seat, lowest(cards)] += weight
                cards &= cards - 1
