"""Drawing whole tables that fit what a seat knows."""

import numpy as np

from hearts_env.engine.sampling.draws import new_workspace, sample_views
from hearts_env.engine.state import NONE, STATE, pack
from hearts_env.errors import HeartsError
from hearts_env.rules import Rules


class Dealer:
    """An endless, repeatable stream of deals for one VIEW [1] of a seat to move.

    With `odds` [players - 1, 52], a deal's chance is in proportion to those of its hidden cards,
    multiplied. Without, all deals are equally likely.
    """

    def __init__(
        self, view: np.ndarray, rules: Rules, noise: int, odds: np.ndarray | None = None
    ) -> None:
        self._rules, self._drawn = rules, 0
        keys = np.array([noise], np.int64)
        self._arguments = (view, pack(rules), keys, *new_workspace(rules, odds))

    def __call__(self, count: int) -> np.ndarray:
        """The next tables (STATE [count]), with the viewer as seat 0."""
        states = np.frombuffer(bytearray(count * STATE.itemsize), STATE)
        if sample_views(*self._arguments, self._drawn, states[None]) != NONE:
            raise no_deal_fits("the view", self._rules)
        self._drawn += count
        return states


def no_deal_fits(what: str, rules: Rules) -> HeartsError:
    return HeartsError(
        f"No deal fits {what}: its plays cannot all have been legal under {rules!r}."
    )
