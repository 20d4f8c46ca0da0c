"""Errors that a user can mend, and the checks that raise them."""

import difflib
import operator
from collections.abc import Iterable
from typing import Any


class HeartsError(ValueError):
    """A mistake in the input. The commands print it without a traceback."""


class IllegalActionError(HeartsError):
    """An action that the rules forbid, or that is no action at all. Nothing was changed."""


class located:
    """A context that puts `place` before the message of any HeartsError raised inside it."""

    def __init__(self, place: str) -> None:
        self.place = place

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, HeartsError):
            error.args = (f"{self.place}: {error}",)


def shown(value: object, limit: int = 80) -> str:
    """A user's value for a message: quoted, with control characters escaped, and short."""
    text = repr(value)
    return text if len(text) <= limit else text[:limit] + "..."


def suggestion(given: object, valid: Iterable[str]) -> str:
    """The end of a message about a bad name: the nearest valid name, then all of them."""
    names = list(valid)
    nearest = difflib.get_close_matches(str(given)[:80].lower(), names, n=1)
    guess = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return f"{guess}Valid: {', '.join(names)}."


def one_of(field: str, value: object, valid: Iterable[str]) -> str:
    """`value` as one of the lower-case names in `valid`, whatever its letter case."""
    names = list(valid)
    if isinstance(value, str) and (name := value.strip().lower().replace("-", "_")) in names:
        return name
    raise HeartsError(f"{field}: {shown(value)} is not known. {suggestion(value, names)}")


def as_integer(value: Any) -> int | None:
    """Any library's integer scalar as an int; None for anything else, booleans included."""
    try:
        return None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        return None


def whole_number(field: str, value: object, low: int, high: int) -> int:
    number = as_integer(value)
    if number is None or not low <= number <= high:
        raise HeartsError(
            f"{field} must be a whole number from {low:,} to {high:,}, not {shown(value)}."
        )
    return number


def flag(field: str, value: Any) -> bool:
    """A truth value: Python's or NumPy's boolean, or 0 or 1. Text such as "False" is refused."""
    plain = value.item() if getattr(value, "shape", None) == () else value
    if not isinstance(plain, int) or plain not in (0, 1):
        raise HeartsError(f"{field} must be true or false, not {shown(value)}.")
    return bool(plain)


def check_seed(seed: object) -> int:
    return whole_number("seed", seed, 0, 2**64 - 1)
