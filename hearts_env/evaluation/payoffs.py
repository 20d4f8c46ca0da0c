"""The sums of a lineup's play so far, and each side's figures from them."""

import copy
from typing import Any, Self

import numpy as np

from hearts_env.evaluation.intervals import Mean, Share
from hearts_env.evaluation.tallies import TALLY, UNIT, Lineup, Played
from hearts_env.rules import Rules


class Payoffs:
    """A deal or match with all its seatings is one sample."""

    def __init__(self, lineup: Lineup, rules: Rules, in_matches: bool, own_reward: bool) -> None:
        self._in_matches, self._own_reward = in_matches, own_reward
        by_seat = lineup.sides[0].tolist()
        count = max(by_seat) + 1
        allies = dict(zip(by_seat, (by_seat * 2)[rules.sides :], strict=False))
        self._rivals = count - len({0, allies[0]})
        self._contrasts = np.ones((count, count), np.int64)
        for side, ally in allies.items():
            self._contrasts[ally, side], self._contrasts[side, side] = 0, -self._rivals
        self._scale = UNIT * len(lineup.sides)
        swing = None if own_reward else rules.deal_swing
        self.margins = [Mean.within(self._scale * self._rivals, swing)] * count
        """Each side's lead over its rivals' mean, per deal."""
        self.wins = [Share(self._scale)] * count
        self._totals = np.zeros((count, len(TALLY.names or ())), np.int64)
        self._rewards = np.zeros(count)

    @property
    def samples(self) -> int:
        return self.margins[0].count

    @property
    def truncated(self) -> int:
        return self.totals(0)["truncated"] // UNIT

    def plus(self, played: Played) -> Self:
        """A copy with more samples."""
        twin, tallies, costs = copy.copy(self), played.tallies, played.costs.sum(axis=1)
        leads, deals = (costs @ self._contrasts).T, tallies["deals"][:, 0] * self._rivals
        twin.margins = [m.plus(lead, deals) for m, lead in zip(self.margins, leads, strict=True)]
        if self._in_matches:
            twin.wins = [s.plus(won) for s, won in zip(self.wins, tallies["wins"].T, strict=True)]
        sums = tallies.view(np.int64).sum(axis=0).reshape(self._totals.shape)
        twin._totals = self._totals + sums
        twin._rewards = self._rewards - costs.sum(axis=0)
        return twin

    def totals(self, side: int) -> dict[str, int]:
        return dict(zip(TALLY.names or (), self._totals[side].tolist(), strict=True))

    def rates(self, side: int) -> dict[str, float]:
        """Means for one of the side's seats."""
        totals = self.totals(side)
        deals = max(totals["deals"], 1)
        rates = {
            "points_per_deal": totals["points"] / deals,
            "queens_taken": totals["queens"] / deals,
            "moons_shot": totals["moons"] / deals,
            "moons_conceded": totals["conceded"] / deals,
        }
        if self._own_reward:
            rates["reward_per_deal"] = float(self._rewards[side]) / deals
        return rates

    def mean_place(self, side: int) -> float:
        return self.totals(side)["places"] / (2 * self.samples * self._scale)

    def figures(self, side: int) -> dict[str, Any]:
        margin, wins = self.margins[side], self.wins[side]
        figures: dict[str, Any] = {"margin": margin.value, "ci95": list(margin.interval())}
        if self._in_matches:
            figures |= {"win_share": wins.value, "win_ci95": list(wins.interval())}
            figures["mean_place"] = self.mean_place(side)
        return figures | self.rates(side)
