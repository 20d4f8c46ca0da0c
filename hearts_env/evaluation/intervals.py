"""Means of independent samples and their 95% intervals, in constant memory."""

import copy
import math
import statistics
from typing import Self

import numpy as np

_TAIL = 0.025
_Z = statistics.NormalDist().inv_cdf(1 - _TAIL)
_FIRST_T_QUANTILES = (12.70620, 4.30265, 3.18245, 2.77645)


def t_quantile(degrees: int) -> float:
    """The 97.5% point of Student's t, to four figures or better."""
    if degrees <= len(_FIRST_T_QUANTILES):
        return _FIRST_T_QUANTILES[degrees - 1]
    # The Cornish-Fisher expansion, which saves depending on SciPy for one number.
    terms = (
        _Z,
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
        (79 * _Z**9 + 776 * _Z**7 + 1482 * _Z**5 - 1920 * _Z**3 - 945 * _Z) / 92160,
    )
    return sum(term / degrees**power for power, term in enumerate(terms))


class Mean:
    """The mean of samples between `lowest` and `highest`, given as whole numbers of 1/`unit`."""

    def __init__(self, unit: int, lowest: float, highest: float) -> None:
        self.unit, self.lowest, self.highest = unit, lowest, highest
        self.count = self._sum = self._squares = 0

    def add(self, samples: np.ndarray) -> None:
        values = samples.tolist()  # Python's integers cannot overflow.
        self.count += len(values)
        self._sum += sum(values)
        self._squares += sum(value * value for value in values)

    def plus(self, samples: np.ndarray) -> Self:
        """A copy with these added. Sums that are replaced in one go stay true through a Ctrl-C."""
        twin = copy.copy(self)
        twin.add(samples)
        return twin

    @property
    def value(self) -> float:
        return self._sum / (self.count * self.unit)

    @property
    def variance(self) -> float:
        """The estimated variance of the mean; 0 while all samples are the same."""
        spread = self.count * self._squares - self._sum**2
        return spread and spread / (self.count**2 * (self.count - 1) * self.unit**2)

    def interval(self) -> tuple[float, float]:
        if not self.variance:
            return self.unseen_interval()
        reach = t_quantile(self.count - 1) * math.sqrt(self.variance)
        return max(self.value - reach, self.lowest), min(self.value + reach, self.highest)

    def unseen_interval(self) -> tuple[float, float]:
        """How far the mean could be moved by a kind of sample too rare to have come up yet."""
        chance, value = 1 - _TAIL ** (1 / self.count), self.value
        return value - chance * (value - self.lowest), value + chance * (self.highest - value)


class Share(Mean):
    """A mean from 0 to 1. Its interval is Wilson's, which stays honest near either end."""

    def __init__(self, unit: int) -> None:
        super().__init__(unit, 0, 1)

    def interval(self) -> tuple[float, float]:
        if not self.variance:
            return self.unseen_interval()
        share = self.value
        # The squared quantile over the number of coin tosses that would be as precise.
        pull = t_quantile(self.count - 1) ** 2 * self.variance / (share * (1 - share))
        centre, reach = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
        return (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)
