"""Who the learner plays against, under the numbers that the seating kernels know them by."""

import os
from typing import Any

import numpy as np

from hearts_env.envs.seating import FIRST_GUEST
from hearts_env.errors import HeartsError
from hearts_env.policies.base import Policy
from hearts_env.policies.baselines import Baseline
from hearts_env.policies.loading import load_policy
from hearts_env.rules import Rules


class Opponents:
    """The line-up for new episodes, and every guest: a policy that cannot play inside a kernel."""

    def __init__(self, opponents: Any, rules: Rules) -> None:
        self.rules = rules
        self.guests: dict[int, Policy] = {}
        self._loaded_here: set[int] = set()
        self._next_number = FIRST_GUEST
        self.line_up(opponents)

    def line_up(self, opponents: Any) -> None:
        """Set `lineup` from one policy, or from one per other seat. Bad input changes nothing."""
        seats = self.rules.players - 1
        opponents = opponents.tolist() if isinstance(opponents, np.ndarray) else opponents
        given = list(opponents) if isinstance(opponents, list | tuple) else [opponents] * seats
        if len(given) != seats:
            raise HeartsError(
                f"opponents: give one policy, or {seats} (one per other seat), not {len(given)}."
            )
        # Seats that share a policy share its batches too.
        keys = [os.fspath(o) if isinstance(o, str | os.PathLike) else id(o) for o in given]
        distinct = dict(zip(keys, given, strict=True))
        loaded = {key: load_policy(opponent, self.rules) for key, opponent in distinct.items()}
        numbers = {
            key: self._number(loaded[key], loaded[key] is not distinct[key]) for key in loaded
        }
        self.lineup = np.array([numbers[key] for key in keys], np.int64)

    def dismiss_all_but(self, seated: np.ndarray) -> None:
        """Let go of the guests that are neither among `seated` nor in the line-up."""
        needed = set(np.union1d(seated, self.lineup).tolist())
        for number in self.guests.keys() - needed:
            guest = self.guests.pop(number)
            if number in self._loaded_here:
                self._loaded_here.remove(number)
                guest.close()

    def close(self) -> None:
        """Close what was loaded here. A caller's own `Policy` stays open."""
        while self._loaded_here:
            self.guests[self._loaded_here.pop()].close()

    def _number(self, policy: Policy, loaded_here: bool) -> int:
        if type(policy) is Baseline:  # A subclass may choose otherwise.
            return policy.kind
        number, self._next_number = self._next_number, self._next_number + 1
        self.guests[number] = policy
        if loaded_here:
            self._loaded_here.add(number)
        return number
