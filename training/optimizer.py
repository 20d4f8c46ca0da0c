"""SOAP (Vyas and others, 2024): Adam, in the eigenvectors of each weight matrix's gradients.

Hand-made features are strongly correlated, which slows plain Adam badly. Here a step costs little
beside a minibatch, and the same time trains a far better player.
"""

from collections.abc import Mapping

import torch
from torch import Tensor

from .checkpoint import Tensors, under_prefix, with_prefix

MOMENTUM_DECAY = 0.9
SQUARES_DECAY = 0.99
COVARIANCE_DECAY = 0.98
STEPS_PER_BASIS = 40
SETTLED_STEPS = 4000
"""From here on the basis moves slowly, and is renewed a quarter as often."""
ROTATED_SIDES = range(9, 1025)
"""Smaller matrices gain nothing from the rotation, and for larger ones it costs too much."""


class Soap:
    def __init__(self, parameters: Mapping[str, Tensor], dtype: torch.dtype) -> None:
        """`dtype` is that of the rotations."""
        self.parameters, self._dtype = dict(parameters), dtype
        self._states = {name: self._new_state(weight) for name, weight in parameters.items()}

    @torch.no_grad()
    def step(
        self, gradients: Mapping[str, Tensor], learning_rate: float, weight_decay: float = 0
    ) -> None:
        # Calls on lists of tensors, since on a GPU each call costs more than its arithmetic.
        weights, states = list(self.parameters.values()), list(self._states.values())
        slopes, momenta = [gradients[name] for name in self.parameters], _each("momentum", states)
        torch._foreach_add_(_each("steps", states), 1)
        torch._foreach_lerp_(momenta, slopes, 1 - MOMENTUM_DECAY)
        steps = int(states[0]["steps"])
        bases = {
            index: (state["row_basis"], state["column_basis"])
            for index, state in enumerate(states)
            if "rows" in state
        }
        for index, (rows, columns) in bases.items():
            slope, momentum = slopes[index].to(self._dtype), momenta[index].to(self._dtype)
            _track_basis(states[index], slope, steps)
            slopes[index] = (rows.T @ slope @ columns).float()
            momenta[index] = (rows.T @ momentum @ columns).float()

        squares = _each("squares", states)
        torch._foreach_lerp_(squares, torch._foreach_mul(slopes, slopes), 1 - SQUARES_DECAY)
        spreads = torch._foreach_add(torch._foreach_sqrt(squares), 1e-9)
        changes = list(torch._foreach_div(momenta, spreads))
        unbiased = (1 - SQUARES_DECAY**steps) ** 0.5 / (1 - MOMENTUM_DECAY**steps)
        for index, (rows, columns) in bases.items():
            # Just after a new basis the squares belong to the old one, so bound the step.
            bounded = changes[index].clamp_(-1 / unbiased, 1 / unbiased).to(self._dtype)
            changes[index] = (rows @ bounded @ columns.T).float()
        if matrices := [weight for weight in weights if weight.ndim > 1]:
            torch._foreach_mul_(matrices, 1 - learning_rate * weight_decay)
        torch._foreach_add_(weights, changes, alpha=-learning_rate * unbiased)

    def tensors(self) -> Tensors:
        return {k: v for n, state in self._states.items() for k, v in with_prefix(n, state).items()}

    def restore(self, tensors: Tensors) -> None:
        for name, state in self._states.items():
            saved = under_prefix(name, tensors)
            for key, tensor in state.items():
                tensor.copy_(saved[key])

    def _new_state(self, weight: Tensor) -> Tensors:
        state = {
            "steps": torch.zeros((), dtype=torch.int64),
            "momentum": torch.zeros_like(weight),
            "squares": torch.zeros_like(weight),
        }
        if weight.ndim == 2 and all(side in ROTATED_SIDES for side in weight.shape):
            for side, size in zip(("row", "column"), weight.shape, strict=True):
                state[f"{side}s"] = weight.new_zeros(size, size)
                state[f"{side}_basis"] = weight.new_zeros(size, size, dtype=self._dtype)
        return state


def _each(key: str, states: list[Tensors]) -> list[Tensor]:
    return [state[key] for state in states]


def _track_basis(state: Tensors, gradient: Tensor, steps: int) -> None:
    period = STEPS_PER_BASIS * (1 if steps < SETTLED_STEPS else 4)
    for side, matrix in (("row", gradient), ("column", gradient.T)):
        covariance = state[f"{side}s"]
        if steps < STEPS_PER_BASIS // 2 or steps % 2 == 0:
            covariance.lerp_((matrix @ matrix.T).float(), 1 - COVARIANCE_DECAY)
        if steps in (1, 4, 10, 20) or steps % period == 0:
            scaled = covariance / (covariance.trace() + 1e-30)
            scaled.diagonal().add_(1e-7)
            try:
                basis = torch.linalg.eigh(scaled).eigenvectors
            except torch.linalg.LinAlgError:  # Rarely, float32 does not converge.
                basis = torch.linalg.eigh(scaled.double()).eigenvectors
            state[f"{side}_basis"].copy_(basis)
