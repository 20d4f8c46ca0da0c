"""A recurrent module: one with `initial_state(n)`, whose `forward` takes and returns a state."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from hearts_env.errors import HeartsError, shown

from ..system.callbacks import blaming
from .inputs import Inputs, arguments
from .model import Outputs, read_outputs

State = Any
"""A tensor or a dict of tensors, with a row for each seat at each table."""


def is_recurrent(module: nn.Module) -> bool:
    return inspect.isroutine(getattr(module, "initial_state", None))


def each_tensor(function: Callable[..., Any], state: State, *others: State) -> State:
    """`function` of each tensor of a state, and of the same one of each of the `others`."""
    if isinstance(state, Mapping):
        return {key: function(part, *(one[key] for one in others)) for key, part in state.items()}
    return function(state, *others)


def initial_state(module: Any, rows: int, device: torch.device) -> State:
    with blaming(f"{type(module).__name__}.initial_state"):
        state = module.initial_state(rows)
    shapes = list(_shapes(state).values())
    if not shapes or any(shape is None or shape[:1] != [rows] for shape in shapes):
        raise HeartsError(
            f"initial_state({rows}) must return a tensor or a dict of tensors, each of {rows} "
            f"rows, not {_told(state)}."
        )
    return each_tensor(lambda part: part.to(device), state)


def forward(module: nn.Module, inputs: Inputs, state: State) -> tuple[Any, State]:
    """What the module returned beside the next state, and that state."""
    with blaming(type(module).__name__):
        answer = module(*arguments(inputs), state)
    if not (isinstance(answer, tuple) and len(answer) == 2):
        raise HeartsError(
            f"With initial_state, forward must return (outputs, state), not {_told(answer)}."
        )
    return answer[0], _like(state, answer[1], "forward")


def step(module: nn.Module, inputs: Inputs, state: State) -> tuple[Tensor, Outputs, State]:
    """`run_policy`, and the next state."""
    result, state = forward(module, inputs, state)
    with blaming(type(module).__name__):
        return *read_outputs(result, inputs), state


def end_deal(module: Any, finished: Inputs, state: State) -> State:
    """The module must have an `end_deal`."""
    with blaming(f"{type(module).__name__}.end_deal"):
        later = module.end_deal(arguments(finished)[0], state)
    return _like(state, later, "end_deal")


class Recurrence:
    """A module's states in some slots. It is handed only the rows that are in question."""

    def __init__(self, module: nn.Module, slots: int, device: torch.device) -> None:
        self._module, self._states = module, initial_state(module, slots, device)
        self.sees_deals = hasattr(module, "end_deal")

    def step(self, inputs: Inputs, slots: Tensor) -> tuple[Tensor, Outputs]:
        logits, outputs, state = step(self._module, inputs, self._recall(slots))
        self._keep(slots, state)
        return logits, outputs

    def end_deal(self, finished: Inputs, slots: Tensor) -> None:
        self._keep(slots, end_deal(self._module, finished, self._recall(slots)))

    def _recall(self, slots: Tensor) -> State:
        return each_tensor(lambda part: part.index_select(0, slots), self._states)

    def _keep(self, slots: Tensor, state: State) -> None:
        self._states = each_tensor(
            lambda old, new: old.index_copy(0, slots, new), self._states, state
        )


def _like(given: State, returned: Any, source: str) -> State:
    """`returned` in the types of `given`, which autocast may have changed."""
    if _shapes(returned) != _shapes(given):
        raise HeartsError(f"{source} must return a state of {_told(given)}, not {_told(returned)}.")

    def cast(old: Tensor, new: Tensor) -> Tensor:
        if not torch.can_cast(new.dtype, old.dtype):
            raise HeartsError(f"{source} must return a state of {old.dtype}, not {new.dtype}.")
        return new.to(old.dtype)

    return each_tensor(cast, given, returned)


def _shapes(state: Any) -> dict[Any, list[int] | None]:
    parts = state if isinstance(state, Mapping) else {None: state}
    return {k: list(part.shape) if isinstance(part, Tensor) else None for k, part in parts.items()}


def _told(state: Any) -> str:
    if isinstance(state, Mapping):
        return "{" + ", ".join(f"{shown(key)}: {_told(part)}" for key, part in state.items()) + "}"
    return (
        f"shape {list(state.shape)}" if isinstance(state, Tensor) else f"a {type(state).__name__}"
    )
