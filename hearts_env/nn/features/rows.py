"""The rows that the networks read, put together from the features of each version.

Learning and playing both call these. Each `out` is all zeros, and exactly as long as its row.
"""

import numpy as np

from hearts_env.engine.jit import kernel
from hearts_env.engine.state import PackedRules, State, View
from hearts_env.nn.features import v1_critic, v1_policy, v2_critic, v3_rules


@kernel
def table_row(
    out: np.ndarray, view: View, rules: PackedRules, shown: bool, any_rules: bool
) -> None:
    v1_policy.write_table(out, view, rules, shown)
    if any_rules:
        v3_rules.write_rules(out, len(out), view, rules, shown)


@kernel
def card_row(
    out: np.ndarray, view: View, rules: PackedRules, shown: bool, any_rules: bool, card: int
) -> None:
    v1_policy.write_card(out, view, rules, card)
    if any_rules:
        v3_rules.write_card_by_rules(out, len(out), view, rules, card, shown)


@kernel
def belief_row(out: np.ndarray, view: View, rules: PackedRules, any_rules: bool) -> None:
    if any_rules:
        v3_rules.write_belief_by_rules(out, view, rules)
    else:
        v1_policy.write_belief(out, view, rules)


@kernel
def critic_row(
    out: np.ndarray, state: State, view: View, rules: PackedRules, shown: bool, any_rules: bool
) -> None:
    v1_critic.write_critic(out, state, view, rules, shown)
    if any_rules:
        v3_rules.write_rules(out, len(out), view, rules, shown)


@kernel
def suit_critic_rows(
    out: np.ndarray,
    suits: np.ndarray,
    state: State,
    view: View,
    rules: PackedRules,
    shown: bool,
    any_rules: bool,
    seats: np.ndarray,
) -> None:
    """The table's row, and each of the four `suits`. `seats` [TAKEN + 1, players] is scratch."""
    v2_critic.write_suit_critic(out, state, view, rules, shown, seats)
    if any_rules:
        v3_rules.write_rules(out, len(out), view, rules, shown)
    for suit in range(4):
        row = suits[suit]
        v2_critic.write_suit(row, view.public, rules, seats, suit)
        if any_rules:
            v3_rules.write_suit_by_rules(row, len(row), view.public, rules, seats, suit)
