"""Who the learner plays against: itself, its own past snapshots, and named policies."""

import copy

import numpy as np

from hearts_env import Policy, Rules, load_policy
from hearts_env.arena.seating import Seating
from hearts_env.nn.network import under_prefix

from ..networks.model import Networks
from ..settings.sections import OpponentsConfig
from ..system.checkpoint import Tensors, with_prefix
from ..system.device import Hardware
from .episodes import LEARNER
from .policy import frozen_policy


class League:
    def __init__(
        self, settings: OpponentsConfig, seed: int, networks: Networks, hardware: Hardware
    ) -> None:
        self._settings, self._seed, self._hardware = settings, seed, hardware
        self._policy, self._reader = networks.policy, networks.reader
        self._rules: Rules | None = None
        self._named: list[Policy] = []
        self.snapshots: list[Tensors] = []

    def remember(self, update: int) -> None:
        """Take a snapshot if one is due. Until the first, the league is the learner itself."""
        if self._settings.league and update % self._settings.snapshot_every == 0:
            self.snapshots.append(copy.deepcopy(self._policy.state_dict()))
            del self.snapshots[: -self._settings.league_size]

    def draw(self, tables: int, rules: Rules, random: np.random.Generator) -> Seating:
        """Under teams, each pair is of one player. One snapshot serves all, for large batches."""
        settings = self._settings
        if rules != self._rules:
            self.close()
            self._named = [load_policy(name, rules, self._seed) for name in settings.named]
        self._rules, opponents = rules, self._named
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
        return Seating(players, [self._policy, *opponents])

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
