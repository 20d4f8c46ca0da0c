"""Gradient steps that every rank takes alike, with an optimiser for each network."""

import math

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
        dtype: torch.dtype,
        weight_decay: float,
        max_gradient_norm: float,
    ) -> None:
        self._networks, self._group, self._max_norm = networks, group, max_gradient_norm
        self._soaps = {
            name: Soap([p for p in part.parameters() if p.requires_grad], 0, weight_decay, dtype)
            for name, part in networks.named_children()
        }

    def minimise(self, name: str, parts: list[Tensor], learning_rate: float) -> None:
        """A step for the named network on the sum of `parts`, averaged over the ranks."""
        group = self._soaps[name].param_groups[0]
        weights, loss = group["params"], sum(parts, torch.zeros((), requires_grad=True))
        gradients = torch.autograd.grad(loss, weights, materialize_grads=True)
        self._group.average(gradients)
        norm = float(nn.utils.get_total_norm(gradients))
        if not math.isfinite(norm + loss.item()):
            raise HeartsError(
                f"The {name}'s loss or gradient is not finite. Try a lower training.learning_rate."
            )
        scale = self._max_norm / max(norm, 1e-12)
        for weight, gradient in zip(weights, gradients, strict=True):
            weight.grad = gradient * scale if scale < 1 else gradient
        group["lr"] = learning_rate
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
