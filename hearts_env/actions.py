"""Reading the actions that a user's code gives, before the engine judges them."""

from typing import Any

import numpy as np

from hearts_env.errors import IllegalActionError, as_integer, shown

ILLEGAL_MODES = ("raise", "forfeit")
"""What an environment may do about an action that is in its space and against the rules."""


def action_id(action: object, action_count: int) -> int:
    """`action` as an int in the action space, legal or not."""
    number = as_integer(action)
    if number is None or not 0 <= number < action_count:
        problem = "is not an integer" if number is None else "is out of range"
        raise IllegalActionError(
            f"Action {shown(action)} {problem}: actions are integers from 0 to {action_count - 1}."
        )
    return number


def action_array(actions: Any, tables: int) -> np.ndarray:
    """One action per table as contiguous int64, legal or not."""
    try:
        array = np.asarray(actions)
    except (TypeError, ValueError) as error:
        raise IllegalActionError(f"Actions must be one integer per table: {error}") from None
    if array.shape != (tables,):
        raise IllegalActionError(
            f"Actions must have shape ({tables},), one per table, not {array.shape}."
        )
    if array.dtype.kind not in "iu":
        raise IllegalActionError(f"Actions must be integers, not {array.dtype}.")
    return np.ascontiguousarray(array, np.int64)
