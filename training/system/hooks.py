"""A user's function that a config names. None has any say in what a policy is shown."""

from typing import Any

from torch import Tensor

from hearts_env.errors import HeartsError, located
from hearts_env.util.importing import import_object

from .callbacks import blaming, check_signature


class Hook:
    def __init__(self, name: str, key: str, argument: str) -> None:
        self._key = f"hooks.{key}"
        with located(self._key):
            self._function = import_object(name)
            check_signature(self._function, f"It is called as {key}({argument})")

    def __call__(self, given: Any, shape: tuple[int, ...] = ()) -> Tensor:
        """Its result, which has that shape. A scalar is a loss."""
        with blaming(self._key):
            result = self._function(given)
        if not isinstance(result, Tensor):
            fault = f"a {type(result).__name__}"
        elif result.shape != shape:
            fault = f"one of shape {list(result.shape)}"
        elif not result.isfinite().all():
            fault = "one that holds NaN or infinity"
        elif not shape and not result.requires_grad and result != 0:
            fault = "one that is detached from the policy's parameters"
        else:
            return result
        wanted = f"a tensor of shape {list(shape)}" if shape else "a scalar tensor"
        raise HeartsError(f"{self._key} must return {wanted}, not {fault}.")
