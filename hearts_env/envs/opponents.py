"""Who the learner plays against, under the numbers that the seating kernels know them by."""

import itertools
import os
from typing import Any

import numpy as np

from hearts_env.arena.players import PLAYER
from hearts_env.errors import HeartsError
from hearts_env.policies.base import Policy
from hearts_env.policies.loading import load_policy
from hearts_env.policies.network import NetworkPolicy
from hearts_env.rules import Rules
from hearts_env.tables import TABLES_PER_THREAD

NETWORK_TABLES_PER_THREAD = 8
"""Against a network, a step of so few tables already outlasts the waking of a thread."""


class Opponents:
    """The line-up for new episodes, and every policy that is still seated."""

    players: np.ndarray
    """PLAYER, by number."""
    guests: dict[int, Policy]
    """Those that cannot play inside a kernel."""
    tables_per_thread: int

    def __init__(self, opponents: Any, rules: Rules) -> None:
        self.rules = rules
        self._policies: dict[int, Policy] = {}
        self._loaded_here: set[int] = set()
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
        unused = (number for number in itertools.count() if number not in self._policies)
        numbers = dict(zip(loaded, unused, strict=False))
        self._policies |= {numbers[key]: policy for key, policy in loaded.items()}
        self._loaded_here |= {numbers[k] for k in loaded if not isinstance(distinct[k], Policy)}
        self.lineup = np.array([numbers[key] for key in keys], np.int64)
        self._list_players()

    def dismiss_all_but(self, seated: np.ndarray) -> None:
        """Let go of those that are neither among `seated` nor in the line-up."""
        needed = set(np.union1d(seated, self.lineup).tolist())
        for number in self._policies.keys() - needed:
            policy = self._policies.pop(number)
            if number in self._loaded_here:
                self._loaded_here.remove(number)
                policy.close()
        self._list_players()

    def close(self) -> None:
        """Close what was loaded here. A caller's own `Policy` stays open."""
        while self._loaded_here:
            self._policies[self._loaded_here.pop()].close()

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)
        self._list_players()  # The addresses were those of the original.

    def _list_players(self) -> None:
        policies = self._policies
        self.players = np.zeros(max(policies) + 1, PLAYER)
        for number, policy in policies.items():
            self.players[number] = policy.compiled_player[0]
        self.guests = {n: policy for n, policy in policies.items() if not self.players[n].on_view}
        thinking = any(isinstance(policy, NetworkPolicy) for policy in policies.values())
        self.tables_per_thread = NETWORK_TABLES_PER_THREAD if thinking else TABLES_PER_THREAD
