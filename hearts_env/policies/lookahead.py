"""What each action is worth when a policy plays on for every seat, over sampled deals."""

import numpy as np

from hearts_env.actions import action_array
from hearts_env.engine.chance import derive
from hearts_env.engine.jit import kernel
from hearts_env.engine.scoring import margin
from hearts_env.engine.state import NONE, VIEW
from hearts_env.engine.step import apply_action, forced_action
from hearts_env.engine.view import fill_view
from hearts_env.errors import whole_number
from hearts_env.policies.base import Policy, action_masks, check_legal
from hearts_env.policies.sampler import MAX_SAMPLES, sample_states

TABLES_AT_ONCE = 8192
"""Enough to keep a network busy, and a bound on memory."""


def action_values(policy: Policy, views: np.ndarray, noise: np.ndarray, samples: int) -> np.ndarray:
    """The mean margin, in points at the deal's end, of each action: float [n, A]; NaN if illegal.

    All actions of a view are tried on the same `samples` deals, so their differences are far more
    exact than their values. A row's result depends on its view and its `noise` alone.
    """
    samples = whole_number("samples", samples, 1, MAX_SAMPLES)
    values = np.full((len(views), policy.rules.action_count), np.nan)
    group = max(1, TABLES_AT_ONCE // samples)
    for first in range(0, len(views), group):
        part = slice(first, first + group)
        deals = sample_states(views[part], policy.rules, samples, noise[part])
        rows, actions = action_masks(views[part], policy.rules).nonzero()
        values[first + rows, actions] = mean_margins(policy, deals, rows, actions)
    return values


def mean_margins(
    policy: Policy, deals: np.ndarray, rows: np.ndarray, actions: np.ndarray
) -> np.ndarray:
    """Seat 0's mean margin (float [k]) after `actions[i]` in each of `deals[rows[i]]`.

    `deals` is STATE [n, samples] from `sample_states`, and is left as it is.
    """
    samples, totals = deals.shape[1], np.zeros(len(rows))
    for first in range(0, len(rows) * samples, TABLES_AT_ONCE):
        tables = np.arange(first, min(first + TABLES_AT_ONCE, len(rows) * samples))
        pairs, columns = np.divmod(tables, samples)
        states = deals.take(rows[pairs] * samples + columns)
        np.add.at(totals, pairs, play_out(policy, states, actions[pairs]))
    return totals / samples


def play_out(policy: Policy, states: np.ndarray, first_actions: np.ndarray) -> np.ndarray:
    """Take a legal action at each table (STATE [n]), then let `policy` finish the deal in place.

    Returns seat 0's margins (float [n]). Forced moves are not asked. The policy's noise comes from
    each table's `stream`, so copies of a sampled deal share their luck.
    """
    live = np.arange(len(states))
    actions = check_legal(action_array(first_actions, len(states)), states, "The caller")
    views, noise = np.zeros(len(states), VIEW), np.empty(len(states), np.int64)
    margins, decision = np.empty(len(states)), 0
    while asking := _advance(states, policy.packed, live, actions, decision, views, noise, margins):
        live, actions = live[:asking], policy.choose(views[:asking], noise[:asking])
        actions = check_legal(action_array(actions, asking), views[:asking], "The policy")
        decision += 1
    return margins


@kernel
def _advance(
    states: np.ndarray,
    packed: np.ndarray,
    live: np.ndarray,
    actions: np.ndarray,
    decision: int,
    views: np.ndarray,
    noise: np.ndarray,
    margins: np.ndarray,
) -> int:
    """Act and run on to each live table's next real choice. Those tables move to `live`'s front."""
    rules, asking = packed[0], 0
    for row in range(len(live)):
        table = live[row]
        state, action = states[table], actions[row]
        while action != NONE:
            apply_action(state, rules, action)
            action = forced_action(state)
        if state.legal:
            live[asking] = table
            fill_view(state, rules, state.turn, views[asking])
            noise[asking] = derive(state.stream, decision + 1)  # Counter 0 keys the redeals.
            asking += 1
        else:
            margins[table] = margin(state.last_points, rules, 0)
    return asking
