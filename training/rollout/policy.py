"""A policy module as a `hearts_env` policy."""

import contextlib
import copy
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hearts_env import Policy, Rules
from hearts_env.arena.memory import State, checked_state, map_state, put_rows
from hearts_env.finished_deals import finished_views
from hearts_env.policies.network import NetworkPolicy

from ..networks import recurrence
from ..networks.inputs import FEATURES, USUAL, Inputs, Reader
from ..networks.model import policy_logits
from ..networks.modules import CardPolicy
from ..networks.recurrence import each_tensor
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

    def choose(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        actions = np.empty(len(views), np.int64)
        with self._playing():
            for rows in self.hardware.batches(len(views)):
                features = self._read(views[rows])
                logits = policy_logits(self.module, features)
                actions[rows] = self._chosen(features, logits, noise[rows])
        return actions

    def preferences(self, views: np.ndarray) -> np.ndarray:
        """The module's probabilities [n, A]. With features, the highest of equal cards has all."""
        with self._playing():
            features = self._read(views)
            chances = probabilities(features, policy_logits(self.module, features))
        probs = np.zeros((len(views), self.rules.action_count))
        probs[features.owner.cpu().numpy(), features.action.cpu().numpy()] = chances.cpu().numpy()
        return probs

    @contextlib.contextmanager
    def _playing(self) -> Iterator[None]:
        with torch.inference_mode(), one_thread(), self.hardware.policy_autocast():
            yield

    def _read(self, views: np.ndarray) -> Inputs:
        device, shown = self.hardware.device, self.scores_shown and self.rules.deals != 1
        everywhere = torch.full((len(views),), shown, device=device)
        return self.reader.read(StructTensor.of(views, device), self.packed, everywhere)

    def _chosen(self, features: Inputs, logits: Tensor, noise: np.ndarray) -> np.ndarray:
        if not self.sampled:
            return best_actions(features, logits).cpu().numpy()
        luck = torch.tensor(noise, device=logits.device)
        return sample(features, logits, luck).action.cpu().numpy()


class RecurrentPolicy(ModulePolicy):
    """A recurrent module as a policy with memory, whose state is the module's as arrays."""

    def initial_state(self, rows: int) -> State:
        with self._playing():
            return _arrays(recurrence.initial_state(self.module, rows, CPU))

    def choose(self, views: np.ndarray, noise: np.ndarray, state: State | None = None) -> Any:
        with self._playing():
            features, before = self._read(views), self._tensors(state, len(views))
            kept = map_state(np.array, _arrays(before))
            logits, _, after = recurrence.step(self.module, features, before)
            # Training never asks about a lone candidate, such as two touching cards.
            asked = (features.ends - features.starts > 1).cpu().numpy()
            put_rows(kept, asked, map_state(lambda part: part[asked], _arrays(after)))
            return self._chosen(features, logits, noise), kept

    def see_deal(self, views: np.ndarray, state: State) -> State:
        if not hasattr(self.module, "end_deal"):
            return state
        with self._playing():
            before = self._tensors(state, len(views))
            return _arrays(recurrence.end_deal(self.module, self._read(views), before))

    def end_deal(self, observations: Any, state: State) -> State:
        return self.see_deal(finished_views(observations, self.rules), state)

    def preferences(self, views: np.ndarray) -> np.ndarray:
        return self.required(None)  # type: ignore[return-value]

    @functools.cached_property
    def _first(self) -> Any:
        return recurrence.initial_state(self.module, 1, self.hardware.device)

    def _tensors(self, state: State | None, rows: int) -> Any:
        given = checked_state(self.required(state), rows, "The caller", _arrays(self._first))
        return each_tensor(lambda like, part: torch.tensor(part).to(like), self._first, given)


def _arrays(state: Any) -> Any:
    def array(part: Tensor) -> np.ndarray:
        return (part.float() if part.dtype == torch.bfloat16 else part).detach().cpu().numpy()

    return each_tensor(array, state)


def module_policy(module: nn.Module, *setting: Any, **manner: Any) -> ModulePolicy:
    """The arguments are `ModulePolicy`'s."""
    kind = RecurrentPolicy if recurrence.is_recurrent(module) else ModulePolicy
    return kind(module, *setting, **manner)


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
    return module_policy(module, rules, None, hardware=hardware, **reader._asdict(), **manner)
