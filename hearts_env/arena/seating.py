"""Who sits where."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np


class Seatable(Protocol):
    """What the arena asks of a policy. `hearts_env.Policy` describes each."""

    @property
    def compiled_player(self) -> np.ndarray: ...

    def choose(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray: ...


class Seating(NamedTuple):
    players: np.ndarray
    """int [tables, seats], or [seats] for every table: a place in `policies`, or CALLER."""
    policies: Sequence[Any]
    """Each is Seatable."""


def policy_name(policy: Any) -> str:
    """What to call a policy in messages and tables."""
    if isinstance(policy, str | os.PathLike):
        return os.fspath(policy)
    return getattr(policy, "__name__", type(policy).__name__)


def seat_each(by_seat: Sequence[Seatable]) -> Seating:
    """The same policies at every table. Seats that share one share its batches too."""
    policies = list(dict.fromkeys(by_seat))
    return Seating(np.array([policies.index(policy) for policy in by_seat], np.int64), policies)
