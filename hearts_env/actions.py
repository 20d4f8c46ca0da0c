"""Reading the actions that a user's code gives, before the engine judges them."""

from typing import Any

import numpy as np

from hearts_env.cards import parse_action
from hearts_env.errors import HeartsError, IllegalActionError, as_integer, shown

ILLEGAL_MODES = ("raise", "forfeit")
"""What an environment may do about an action that is in its space and against the rules."""


def action_id(action: object, action_count: int) -> int:
    """An action's id or name as an int in the action space, legal or not."""
    try:
        number = parse_action(action) if isinstance(action, str) else as_integer(action)
    except HeartsError:
        number = None
    if number is None or not 0 <= number < action_count:
        kind = "an action's name" if isinstance(action, str) else "an integer"
        problem = f"is not {kind}" if number is None else "is out of range"
        raise IllegalActionError(
            f"Action {shown(action)} {problem}: actions are integers from 0 to {action_count - 1}"
            ", or names such as QS."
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
