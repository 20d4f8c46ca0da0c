"""A trained network as a `hearts_env` policy."""

import numpy as np
import torch
from torch import Tensor, nn

from hearts_env import Policy, Rules

from .checkpoint import Checkpoint
from .features import Features, featurize, spread_over_equals
from .hardware import Hardware, one_thread, store_by_columns
from .model import candidate_scores, load_networks
from .rows import CPU, Records
from .sampling import best_actions, probabilities, sample

EXACT_CPU = Hardware(CPU, bfloat16=False)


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

    def scored(self, views: np.ndarray) -> tuple[Features, Tensor]:
        """The views' candidates, and the module's score for each."""
        device = self.hardware.device
        with torch.inference_mode(), one_thread(), self.hardware.autocast():
            shown = torch.full((len(views),), self.scores_shown, device=device)
            features = featurize(Records.of(views, device), self.packed, shown)
            return features, candidate_scores(self.module, features)

    def choose(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        actions = np.empty(len(views), np.int64)
        with one_thread():
            for rows in self.hardware.batches(len(views)):
                features, scores = self.scored(views[rows])
                if self.sampled:
                    luck = torch.tensor(noise[rows], device=scores.device)
                    chosen = sample(features, scores, luck).action
                else:
                    chosen = best_actions(features, scores)
                actions[rows] = chosen.cpu().numpy()
        return actions

    def preferences(self, views: np.ndarray) -> np.ndarray:
        """The network's probabilities [n, A]. Cards that it treats as equals share theirs."""
        features, scores = self.scored(views)
        chances = np.zeros((len(views), self.rules.action_count))
        found = (features.owner, features.action, probabilities(features, scores))
        owner, action, chance = (tensor.cpu().numpy() for tensor in found)
        chances[owner, action] = chance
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
