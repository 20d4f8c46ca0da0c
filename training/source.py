"""Where each update's deals come from: their rules, their players and their matches."""

import math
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
LOSERS_PACE = 1.4
"""About how much faster than the mean the highest total of a match grows."""


class EpisodeSource:
    def __init__(
        self, config: Config, networks: Networks, hardware: Hardware, group: ProcessGroup
    ) -> None:
        self._config, self._mix, self._group = config, config.rule_mix, group
        self._reader, self._hardware = networks.reader, hardware
        self._shaping = RewardShaping(config.hooks)
        self._to_win = config.objective == "win"
        self.league = League(config.opponents, config.seed, networks, hardware, self._to_win)
        self._whole_matches = self.league.has_memory(config.game_rules)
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
                results = typical_results(rules) if self._to_win and rules.deals != 1 else results
            deals, whole = len(range(first, tables, sets)), self._whole_matches
            count = math.ceil(deals / usual_length(rules)) if whole else deals
            seating = self.league.draw(count, rules, random)
            setting = rules, self._reader, self._hardware, results, matches, self._shaping
            yield Episodes(seating, *setting, self.league.names, whole)

    def remember(self, update: int, played: Episodes) -> None:
        self.league.remember(update)
        if self._to_win and self.rules.deals != 1 and not self._mix.mixed:
            results = deal_results(played.states[:MOST_RESULTS], played.packed)
            self.recent_results = self._group.share(results)

    def tensors(self) -> Tensors:
        results = {"recent_results": torch.from_numpy(self.recent_results)}
        return results | with_prefix("league", self.league.tensors())

    def restore(self, saved: Tensors) -> None:
        self.recent_results = saved["recent_results"].numpy()
        self.league.restore(under_prefix("league", saved))

    def _as_played(self, rules: Rules) -> Rules:
        return rules if self._to_win or self._whole_matches else rules.replace(deals=1)


def usual_length(rules: Rules) -> float:
    """About how many deals a match has."""
    pace = LOSERS_PACE * sum(rules.points[card] for card in rules.deck) / rules.sides
    length = rules.deals or (rules.target / pace if pace > 0 else math.inf)
    return min(max(length, 1), rules.max_deals)
