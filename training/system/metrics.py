"""The figures of one update."""

import collections
import time
from collections.abc import Mapping

import torch
from torch import Tensor


class Metrics:
    def __init__(self) -> None:
        self._figures: dict[str, list[Tensor]] = collections.defaultdict(list)
        self._totals: dict[str, float] = collections.defaultdict(float)
        self._clock = time.perf_counter()

    def add(self, figures: Mapping[str, Tensor | float]) -> None:
        for name, figure in figures.items():
            self._figures[name].append(torch.as_tensor(figure).detach())

    def count(self, counts: Mapping[str, int]) -> None:
        for name, count in counts.items():
            self._totals[name] += count

    def lap(self, phase: str) -> None:
        """The time since the last lap went to this phase."""
        before, self._clock = self._clock, time.perf_counter()
        self._totals[f"time/{phase}"] += self._clock - before

    def means(self) -> dict[str, float]:
        means = {name: float(torch.stack(each).mean()) for name, each in self._figures.items()}
        return means | self._totals
