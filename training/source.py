"""Where each update's deals come from: their rules, their players and their matches."""

from collections.abc import Iterator

import numpy as np
import torch

from hearts_env import Rules
from hearts_env.nn.network import under_prefix
from hearts_env.policies.searching.typical import typical_results

from .config import Config
from .networks.model import Networks
from .rollout.episodes import Episodes
from .rollout.equity import deal_results
from .rollout.league import League
from .rollout.shaping import RewardShaping
from .system.checkpoint import Tensors, with_prefix
from .system.device import Hardware
from .system.distributed import ProcessGroup

MOST_RESULTS = 512


class EpisodeSource:
    def __init__(
        self, config: Config, networks: Networks, hardware: Hardware, group: ProcessGroup
    ) -> None:
        self._config, self._mix, self._group = config, config.rule_mix, group
        self._reader, self._hardware = networks.reader, hardware
        self._shaping = RewardShaping(config.hooks)
        self.league = League(config.opponents, config.seed, networks, hardware)
        self.rules = self._as_played(config.game_rules)
        self.recent_results = np.zeros((0, self.rules.players), np.int64)
        """The points of the last update's deals, from which whole matches are simulated."""

    def draw(self, random: np.random.Generator) -> Iterator[Episodes]:
        """This rank's share of an update's deals, under one set of rules after another."""
        training, matches, group = self._config.training, self._config.matches, self._group
        tables = len(range(group.rank, training.deals_per_update, group.size))
        sets = min(training.rules_per_update, tables) if self._mix.mixed else 1
        for first in range(sets):
            rules, results = self.rules, self.recent_results
            if self._mix.mixed:
                rules = self._as_played(self._mix.draw(random))
                results = typical_results(rules) if rules.deals != 1 else results
            seating = self.league.draw(len(range(first, tables, sets)), rules, random)
            yield Episodes(
                seating, rules, self._reader, self._hardware, results, matches, self._shaping
            )

    def remember(self, update: int, played: Episodes) -> None:
        self.league.remember(update)
        if self.rules.deals != 1 and not self._mix.mixed:
            results = deal_results(played.states[:MOST_RESULTS], played.packed)
            self.recent_results = self._group.share(results)

    def tensors(self) -> Tensors:
        results = {"recent_results": torch.from_numpy(self.recent_results)}
        return results | with_prefix("league", self.league.tensors())

    def restore(self, saved: Tensors) -> None:
        self.recent_results = saved["recent_results"].numpy()
        self.league.restore(under_prefix("league", saved))

    def _as_played(self, rules: Rules) -> Rules:
        return rules if self._config.objective == "win" else rules.replace(deals=1)
