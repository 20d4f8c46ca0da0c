"""A trained network as a `hearts_env` policy."""

import numpy as np
import torch
from torch import nn

from hearts_env import Policy, Rules

from .checkpoint import Checkpoint
from .features import Features, featurize, spread_over_equals
from .hardware import Hardware, one_thread, store_by_columns
from .model import candidate_scores, load_networks
from .sampling import best_actions, probabilities, sample

ROWS_AT_ONCE = 2048
EXACT_CPU = Hardware(torch.device("cpu"), bfloat16=False)


class ModulePolicy(Policy):
    """Plays a policy module's best action, or with `sampled`, draws from its probabilities."""

    prefers_batches = True

    def __init__(
        self,
        module: nn.Module,
        rules: Rules,
        seed: int | None = None,
        *,
        plays_to_win: bool = False,
        sampled: bool = False,
        hardware: Hardware = EXACT_CPU,
    ) -> None:
        super().__init__(rules, seed)
        self.module, self.sampled, self.hardware = module, sampled, hardware
        self.scores_shown = plays_to_win and rules.deals != 1

    def features(self, views: np.ndarray) -> Features:
        return featurize(views, self.packed, np.full(len(views), self.scores_shown))

    def scores(self, features: Features) -> np.ndarray:
        with torch.inference_mode(), one_thread(), self.hardware.autocast():
            return candidate_scores(self.module, features, self.hardware.device).cpu().numpy()

    def choose(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        actions = np.empty(len(views), np.int64)
        for first in range(0, len(views), ROWS_AT_ONCE):
            rows = slice(first, first + ROWS_AT_ONCE)
            features = self.features(views[rows])
            scores = self.scores(features)
            if self.sampled:
                actions[rows] = sample(features, scores, noise[rows]).action
            else:
                actions[rows] = best_actions(features, scores)
        return actions

    def preferences(self, views: np.ndarray) -> np.ndarray:
        """The network's probabilities [n, A]. Cards that it treats as equals share theirs."""
        features = self.features(views)
        chances = np.zeros((len(views), self.rules.action_count))
        chances[features.owner, features.action] = probabilities(features, self.scores(features))
        spread_over_equals(views, self.packed, chances)
        return chances


class NetworkPolicy(ModulePolicy):
    """A checkpoint's policy. It runs in float32 on the CPU, so it plays alike on every machine."""

    def __init__(self, checkpoint: Checkpoint, rules: Rules, seed: int | None = None) -> None:
        with one_thread():
            self.networks = load_networks(checkpoint)
            store_by_columns(self.networks)
        plays_to_win = checkpoint.config.objective == "win"
        super().__init__(self.networks.policy, rules, seed, plays_to_win=plays_to_win)
