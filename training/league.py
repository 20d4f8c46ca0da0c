"""Who the learner plays against: itself, its own past snapshots, and named policies."""

import copy

import numpy as np
from torch import nn

from hearts_env import Policy, Rules, load_policy

from .checkpoint import Tensors, under_prefix, with_prefix
from .config import Config
from .hardware import Hardware
from .policy import ModulePolicy
from .rollout import LEARNER


class League:
    def __init__(self, config: Config, rules: Rules, policy: nn.Module, hardware: Hardware) -> None:
        self._settings = config.opponents
        self._players = rules.players
        self._named = [load_policy(name, rules, config.seed) for name in self._settings.named]
        self._past = ModulePolicy(
            copy.deepcopy(policy).eval(),
            rules,
            plays_to_win=config.objective == "win",
            sampled=True,
            hardware=hardware,
        )
        self.snapshots: list[Tensors] = []

    def remember(self, policy: nn.Module, update: int) -> None:
        """Take a snapshot if one is due. The league holds the most recent ones."""
        if self._settings.league and update % self._settings.snapshot_every == 0:
            self.snapshots.append(copy.deepcopy(policy.state_dict()))
            del self.snapshots[: -self._settings.league_size]

    def draw(self, tables: int, random: np.random.Generator) -> tuple[np.ndarray, list[Policy]]:
        """The `players` and `opponents` of `Deals`. One snapshot serves all, for large batches."""
        settings = self._settings
        if self.snapshots:
            self._past.module.load_state_dict(self.snapshots[random.integers(len(self.snapshots))])
        weights = np.array([settings.self_play, settings.league, *settings.named.values()])
        rivals = random.choice(len(weights), (tables, 1), p=weights / weights.sum())
        learner_seats = settings.learner_seats or random.integers(1, self._players, (tables, 1))
        order = random.permuted(np.tile(np.arange(self._players), (tables, 1)), axis=1)
        return np.where(order < learner_seats, LEARNER, rivals), [self._past, *self._named]

    def tensors(self) -> Tensors:
        return {
            name: tensor
            for index, snapshot in enumerate(self.snapshots)
            for name, tensor in with_prefix(str(index), snapshot).items()
        }

    def restore(self, tensors: Tensors) -> None:
        count = len({name.partition(".")[0] for name in tensors})
        self.snapshots = [under_prefix(str(index), tensors) for index in range(count)]

    def close(self) -> None:
        for opponent in self._named:
            opponent.close()
