"""What each action is worth when a policy plays on for every seat, over sampled deals."""

import numpy as np

from hearts_env.actions import action_array
from hearts_env.cards import from_set
from hearts_env.errors import whole_number
from hearts_env.policies.base import Policy, check_legal
from hearts_env.policies.sampler import MAX_SAMPLES, check_noise
from hearts_env.search.deals import Dealer
from hearts_env.search.leaves import final_margins
from hearts_env.search.rollouts import TO_THE_END, play_on
from hearts_env.search.search import Search, mean_and_error


def action_estimates(
    policy: Policy, views: np.ndarray, noise: np.ndarray, samples: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each action's mean margin at the deal's end, and its standard error: both float [n, A].

    All actions of a view are tried on the same `samples` deals, so their differences are far more
    exact than their values. A row's result depends on its view and its `noise` alone.
    """
    samples, noise = whole_number("samples", samples, 1, MAX_SAMPLES), check_noise(noise, views)
    values, errors = np.full((2, len(views), policy.rules.action_count), np.nan)
    for row, legal in enumerate(map(from_set, views["legal"])):
        search = Search(Dealer(views[row : row + 1], policy.rules, noise[row]), policy)
        results = search.try_moves([1 << action for action in legal], samples)
        values[row, legal], errors[row, legal] = mean_and_error(results)
    return values, errors


def action_values(policy: Policy, views: np.ndarray, noise: np.ndarray, samples: int) -> np.ndarray:
    """The values of `action_estimates`, in points; NaN if illegal."""
    return action_estimates(policy, views, noise, samples)[0]


def mean_margins(
    policy: Policy, deals: np.ndarray, rows: np.ndarray, actions: np.ndarray
) -> np.ndarray:
    """Seat 0's mean margin (float [k]) after `actions[i]` in each of `deals[rows[i]]`.

    `deals` is STATE [n, samples] from `sample_states`, and is left as it is.
    """
    samples, pairs = deals.shape[1], zip(rows, actions, strict=True)
    tries = (
        play_out(policy, deals.take(row, 0), np.full(samples, action)) for row, action in pairs
    )
    return np.array([margins.mean() for margins in tries])


def play_out(policy: Policy, states: np.ndarray, first_actions: np.ndarray) -> np.ndarray:
    """Take a legal action at each table (STATE [n]), then let `policy` finish the deal in place.

    Returns seat 0's margins (float [n]).
    """
    actions = check_legal(action_array(first_actions, len(states)), states, "The caller")
    play_on(policy, states, 1 << actions, TO_THE_END)
    return final_margins(states, policy.packed)
