"""Policies that are one kernel, and so can play inside environments and searches."""

import abc
from collections.abc import Mapping
from typing import Any

import numpy as np

from hearts_env.arena.players import NO_PLAYER, move_in_view
from hearts_env.engine.batch import new_scratch
from hearts_env.engine.chance import derive
from hearts_env.engine.encoding.vector import observation_size
from hearts_env.engine.jit import Shortcut, kernel
from hearts_env.engine.state import NONE
from hearts_env.observations import arrays_of, decode_decisions
from hearts_env.policies.base import Policy
from hearts_env.rules import Rules

_DTYPES = np.dtype(np.float32), np.dtype(np.int8)


class CompiledPolicy(Policy):
    thread_safe = prefers_batches = cpu_bound = True

    def __init__(self, rules: Rules, seed: int | None = None) -> None:
        super().__init__(rules, seed)
        self._usual = (1, observation_size(rules.players)), (1, rules.action_count), *_DTYPES
        self._player: np.ndarray | None = None

    @abc.abstractmethod
    def _new_player(self) -> np.ndarray:
        """One PLAYER, whose context this policy keeps alive. Threads may each ask for it."""

    @property
    def compiled_player(self) -> np.ndarray:
        return self._own_player() if type(self).choose is CompiledPolicy.choose else NO_PLAYER

    def choose(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        actions = np.empty(len(views), np.int64)
        _choose_all(self._own_player(), views, self.packed, noise, actions)
        return actions

    def __call__(self, observation: Mapping[str, np.ndarray]) -> int:
        # Three kernel calls can cost more than the decision, so the usual case has just one.
        vector, mask = arrays_of(observation)
        if (vector.shape, mask.shape, vector.dtype, mask.dtype) == self._usual and (
            vector.flags.c_contiguous and mask.flags.c_contiguous
        ):
            player, stream = self.compiled_player, (self._key, self._decisions)
            action = _act_once.call(player, vector, mask, self.packed, new_scratch(), *stream)
            if action != NONE:
                self._decisions += 1
                return action
        return super().__call__(observation)

    def __getstate__(self) -> Any:
        """Addresses hold only here, so a copy finds its own."""
        return vars(self) | {"_player": None}, {"rules": self.rules, "packed": self.packed}

    def _own_player(self) -> np.ndarray:
        if self._player is None:
            self._player = self._new_player()
        return self._player


@kernel
def _choose_all(
    players: np.ndarray, views: np.ndarray, packed: np.ndarray, noise: np.ndarray, out: np.ndarray
) -> None:
    for row in range(len(views)):
        out[row] = move_in_view(players[0], views[row], packed[0], noise[row])


@Shortcut
@kernel
def _act_once(
    players: np.ndarray,
    observations: np.ndarray,
    masks: np.ndarray,
    packed: np.ndarray,
    views: np.ndarray,
    key: int,
    decision: int,
) -> int:
    if not players[0].on_view or decode_decisions(observations, masks, packed, views) != NONE:
        return NONE
    return move_in_view(players[0], views[0], packed[0], derive(key, decision))
