"""SOAP (Vyas and others, 2024): Adam, in the eigenvectors of each weight matrix's gradients.

Hand-made features are strongly correlated, which slows plain Adam badly. Here a step costs little
beside a minibatch, and the same time trains a far better player.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT

MOMENTUM_DECAY = 0.9
SQUARES_DECAY = 0.99
COVARIANCE_DECAY = 0.98
STEPS_PER_BASIS = 40
SETTLED_STEPS = 4000
"""From here on the basis moves slowly, and is renewed a quarter as often."""
ROTATED_SIDES = range(9, 1025)
"""Smaller matrices gain nothing from the rotation, and for larger ones it costs too much."""


class Soap(torch.optim.Optimizer):
    """Every parameter needs a gradient at each step. `dtype` is that of the rotations."""

    def __init__(
        self,
        params: ParamsT,
        lr: float = 1e-3,
        weight_decay: float = 0,
        dtype: torch.dtype = torch.float32,
    ) -> None:
        super().__init__(params, {"lr": lr, "weight_decay": weight_decay, "dtype": dtype})

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        super().add_param_group(param_group)
        for weight in param_group["params"]:
            self.state[weight] = _new_state(weight, param_group["dtype"])

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        for group in self.param_groups:
            self._step(group["params"], group["lr"], group["weight_decay"], group["dtype"])
        return loss

    @torch.no_grad()
    def _step(
        self, weights: list[Any], learning_rate: float, weight_decay: float, dtype: torch.dtype
    ) -> None:
        # Calls on lists of tensors, since on a GPU each call costs more than its arithmetic.
        states = [self.state[weight] for weight in weights]
        slopes, momenta = [weight.grad for weight in weights], _each("momentum", states)
        torch._foreach_add_(_each("steps", states), 1)
        torch._foreach_lerp_(momenta, slopes, 1 - MOMENTUM_DECAY)
        steps = int(states[0]["steps"])
        rotated = {index: state for index, state in enumerate(states) if "rows" in state}
        for index, state in rotated.items():
            slope, momentum = slopes[index].to(dtype), momenta[index].to(dtype)
            _track_basis(state, slope, steps)
            rows, columns = _basis(state, dtype)
            slopes[index] = (rows.T @ slope @ columns).float()
            momenta[index] = (rows.T @ momentum @ columns).float()

        squares = _each("squares", states)
        torch._foreach_lerp_(squares, torch._foreach_mul(slopes, slopes), 1 - SQUARES_DECAY)
        spreads = torch._foreach_add(torch._foreach_sqrt(squares), 1e-9)
        changes = list(torch._foreach_div(momenta, spreads))
        unbiased = (1 - SQUARES_DECAY**steps) ** 0.5 / (1 - MOMENTUM_DECAY**steps)
        for index, state in rotated.items():
            rows, columns = _basis(state, dtype)
            # Just after a new basis the squares belong to the old one, so bound the step.
            bounded = changes[index].clamp_(-1 / unbiased, 1 / unbiased).to(dtype)
            changes[index] = (rows @ bounded @ columns.T).float()
        if matrices := [weight for weight in weights if weight.ndim > 1]:
            torch._foreach_mul_(matrices, 1 - learning_rate * weight_decay)
        torch._foreach_add_(weights, changes, alpha=-learning_rate * unbiased)


def _new_state(weight: Tensor, dtype: torch.dtype) -> dict[str, Tensor]:
    state = {
        "steps": torch.zeros((), dtype=torch.int64),
        "momentum": torch.zeros_like(weight),
        "squares": torch.zeros_like(weight),
    }
    if weight.ndim == 2 and all(side in ROTATED_SIDES for side in weight.shape):
        for side, size in zip(("row", "column"), weight.shape, strict=True):
            state[f"{side}s"] = weight.new_zeros(size, size)
            state[f"{side}_basis"] = weight.new_zeros(size, size, dtype=dtype)
    return state


def _each(key: str, states: list[dict[str, Tensor]]) -> list[Tensor]:
    return [state[key] for state in states]


def _basis(state: dict[str, Tensor], dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """`load_state_dict` gives every tensor its parameter's type."""
    return state["row_basis"].to(dtype), state["column_basis"].to(dtype)


def _track_basis(state: dict[str, Tensor], gradient: Tensor, steps: int) -> None:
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
