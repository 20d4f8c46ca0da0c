"""A policy module as a `hearts_env` policy."""

import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hearts_env import Policy, Rules
from hearts_env.policies.network import NetworkPolicy

from ..networks.inputs import FEATURES, USUAL, Inputs, Reader
from ..networks.model import policy_logits
from ..networks.modules import CardPolicy
from ..system.checkpoint import Tensors
from ..system.device import Hardware, one_thread
from ..system.structs import CPU, StructTensor
from .sampling import best_actions, probabilities, sample

EXACT_CPU = Hardware(CPU, bfloat16=False)


class ModulePolicy(Policy):
    """Plays a policy module's best action, or with `sampled`, draws from its probabilities."""

    thread_safe = prefers_batches = cpu_bound = True

    def __init__(
        self,
        module: nn.Module,
        rules: Rules,
        seed: int | None = None,
        *,
        scores_shown: bool = False,
        sampled: bool = False,
        hardware: Hardware = EXACT_CPU,
        observation: str = FEATURES,
        any_rules: bool = False,
    ) -> None:
        super().__init__(rules, seed)
        self.module, self.sampled, self.hardware = module, sampled, hardware
        self.scores_shown, self.reader = scores_shown, Reader(observation, any_rules)

    def _logits(self, views: np.ndarray) -> tuple[Inputs, Tensor]:
        """The views' candidates, and the module's logit for each."""
        device = self.hardware.device
        with torch.inference_mode(), one_thread(), self.hardware.policy_autocast():
            shown = torch.full(
                (len(views),), self.scores_shown and self.rules.deals != 1, device=device
            )
            features = self.reader.read(StructTensor.of(views, device), self.packed, shown)
            return features, policy_logits(self.module, features)

    def choose(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        actions = np.empty(len(views), np.int64)
        with one_thread():
            for rows in self.hardware.batches(len(views)):
                features, logits = self._logits(views[rows])
                if self.sampled:
                    luck = torch.tensor(noise[rows], device=logits.device)
                    chosen = sample(features, logits, luck).action
                else:
                    chosen = best_actions(features, logits)
                actions[rows] = chosen.cpu().numpy()
        return actions

    def preferences(self, views: np.ndarray) -> np.ndarray:
        """The module's probabilities [n, A]. With features, the highest of equal cards has all."""
        features, logits = self._logits(views)
        probs = np.zeros((len(views), self.rules.action_count))
        found = (features.owner, features.action, probabilities(features, logits))
        owner, action, probability = (tensor.cpu().numpy() for tensor in found)
        probs[owner, action] = probability
        return probs


def frozen_policy(
    module: nn.Module,
    weights: Tensors,
    rules: Rules,
    hardware: Hardware,
    reader: Reader = USUAL,
    **manner: Any,
) -> Policy:
    """A player with the layers of `module` and these weights. `manner` is as for `ModulePolicy`."""
    if isinstance(module, CardPolicy) and hardware.device == CPU:  # Compiled, it is faster there.
        arrays = {name: tensor.numpy() for name, tensor in weights.items()}
        return NetworkPolicy(module.architecture, arrays, rules, **manner)
    module = copy.deepcopy(module).eval()
    module.load_state_dict(weights)
    return ModulePolicy(module, rules, None, hardware=hardware, **reader._asdict(), **manner)
