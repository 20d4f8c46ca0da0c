"""Gradient steps that every rank takes alike, with an optimiser for each network."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from hearts_env import HeartsError

from .checkpoint import Tensors
from .distributed import ProcessGroup
from .soap import Soap


class Optimizers:
    def __init__(
        self,
        networks: nn.Module,
        group: ProcessGroup,
        weight_decay: float,
        max_gradient_norm: float,
        dtype: torch.dtype,
    ) -> None:
        self._networks, self._group, self._max_norm = networks, group, max_gradient_norm
        self._soaps = {
            name: Soap([p for p in part.parameters() if p.requires_grad], 0, weight_decay, dtype)
            for name, part in networks.named_children()
        }

    def minimise(self, losses: Mapping[str, Tensor], learning_rate: float) -> None:
        """One step for each named network, on the gradient averaged over the ranks."""
        groups = {name: self._soaps[name].param_groups[0] for name in losses}
        gradients = {
            name: torch.autograd.grad(loss, groups[name]["params"], materialize_grads=True)
            for name, loss in losses.items()
        }
        self._group.average([tensor for part in gradients.values() for tensor in part])
        for name, part in gradients.items():
            norm = float(nn.utils.get_total_norm(part))
            if not math.isfinite(norm + losses[name].item()):
                raise HeartsError(
                    f"The {name}'s loss or gradient is not finite. Try a lower ppo.learning_rate."
                )
            scale = self._max_norm / max(norm, 1e-12)
            for weight, gradient in zip(groups[name]["params"], part, strict=True):
                weight.grad = gradient * scale if scale < 1 else gradient
            groups[name]["lr"] = learning_rate
            self._soaps[name].step()

    def tensors(self) -> Tensors:
        """The optimisers' own tensors, not copies, named after their weights."""
        return {
            f"{name}.{key}": tensor
            for name, weight in self._networks.named_parameters()
            for key, tensor in self._soaps[name.partition(".")[0]].state.get(weight, {}).items()
        }

    def restore(self, saved: Tensors) -> None:
        for name, tensor in self.tensors().items():
            tensor.copy_(saved[name])
