"""Means of independent samples and their 95% intervals, in constant memory."""

import math
import statistics
from fractions import Fraction
from operator import mul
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
    """The mean of samples between `lowest` and `highest`, given in 1/`unit`. Its sums are exact.

    Samples of different `sizes`, such as matches' totals over their deals, give a ratio of sums.
    """

    _open_ended = False

    def __init__(self, unit: int, lowest: float, highest: float) -> None:
        self.unit, self.lowest, self.highest = unit, lowest, highest
        self.count = self._sum = self._squares = 0
        self._size = self._size_squares = self._products = 0

    @classmethod
    def within(cls, unit: int, reach: float | None) -> "Mean":
        """Around zero. Where the reach is not known, that of the samples so far stands in."""
        mean = cls(unit, -(reach or 0), reach or 0)
        mean._open_ended = reach is None
        return mean

    def add(self, samples: np.ndarray, sizes: np.ndarray | None = None) -> None:
        values = samples.tolist()  # Python's integers cannot overflow.
        if samples.dtype.kind == "f":
            values = list(map(Fraction, values))
        units = [self.unit] * len(values) if sizes is None else sizes.tolist()
        self.count += len(values)
        self._sum += sum(values)
        self._squares += sum(map(mul, values, values))
        self._size += sum(units)
        self._size_squares += sum(map(mul, units, units))
        self._products += sum(map(mul, values, units))
        if self._open_ended:
            reach = np.abs(samples / np.maximum(units, 1)).max(initial=self.highest).item()
            self.lowest, self.highest = -reach, reach

    def plus(self, samples: np.ndarray, sizes: np.ndarray | None = None) -> Self:
        """A copy with these added. Sums that are replaced in one go stay true through a Ctrl-C."""
        twin = object.__new__(type(self))
        twin.__dict__ = vars(self).copy()
        twin.add(samples, sizes)
        return twin

    @property
    def value(self) -> float:
        return float(self._sum / max(self._size, 1))

    @property
    def variance(self) -> float:
        """The estimated variance of the mean; 0 while all samples are the same."""
        total, size = self._sum, self._size
        spread = self._squares * size**2 - 2 * total * size * self._products
        spread += total**2 * self._size_squares
        return float(spread and spread * self.count / ((self.count - 1) * size**4))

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
