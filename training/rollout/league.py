"""Who the learner plays against: itself, its own past snapshots, and named policies."""

import copy

import numpy as np
import torch
from torch import nn

from hearts_env import Rules, load_policy
from hearts_env.nn.network import under_prefix

from ..config import OpponentsConfig
from ..networks.inputs import Reader
from ..system.checkpoint import Tensors, with_prefix
from ..system.device import Hardware
from .policy import frozen_policy
from .selfplay import LEARNER, Seating


class League:
    def __init__(
        self,
        settings: OpponentsConfig,
        rules: Rules,
        seed: int,
        policy: nn.Module,
        hardware: Hardware,
        reader: Reader,
    ) -> None:
        """`policy` is the learner's. Under `rules` of more than one deal, it sees the scores."""
        self._settings, self._rules = settings, rules
        self._policy, self._hardware = policy, hardware
        self._seed, self._reader = seed, reader
        self._named = [load_policy(name, rules, seed) for name in settings.named]
        self.snapshots: list[Tensors] = []

    def remember(self, update: int) -> None:
        """Take a snapshot if one is due. Until the first, the league is the learner itself."""
        if self._settings.league and update % self._settings.snapshot_every == 0:
            self.snapshots.append(copy.deepcopy(self._policy.state_dict()))
            del self.snapshots[: -self._settings.league_size]

    def change_rules(self, rules: Rules) -> None:
        if rules != self._rules:
            self.close()
            self._rules = rules
            self._named = [load_policy(name, rules, self._seed) for name in self._settings.named]

    def draw(self, tables: int, random: np.random.Generator) -> Seating:
        """Under teams, each pair is of one player. One snapshot serves all, for large batches."""
        settings, rules, opponents = self._settings, self._rules, self._named
        weights = [settings.self_play, *settings.named.values()]
        if settings.league:
            pasts = self.snapshots or [self._policy.state_dict()]
            past = pasts[random.integers(len(pasts))]
            manner = {"scores_shown": True, "sampled": True}
            snapshot = frozen_policy(
                self._policy, past, rules, self._hardware, self._reader, **manner
            )
            opponents = [snapshot, *opponents]
            weights.insert(1, settings.league)
        others = random.choice(len(weights), (tables, 1), p=np.divide(weights, sum(weights)))

        seats_a_side = rules.players // rules.sides
        fixed = (settings.learner_seats or 0) // seats_a_side
        learner_sides = fixed or random.integers(1, rules.sides, (tables, 1))
        sides = np.arange(rules.sides, dtype=np.int64)
        order = random.permuted(np.tile(sides, (tables, 1)), axis=1)
        players = np.tile(np.where(order < learner_sides, LEARNER, others), seats_a_side)
        return Seating(torch.from_numpy(players).to(self._hardware.device, torch.int64), opponents)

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
