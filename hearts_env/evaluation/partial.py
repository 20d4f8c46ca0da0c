"""Keeping the finished deals of an evaluation that fails or is interrupted."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any


@contextlib.contextmanager
def keeping_partial(result_so_far: Callable[[], dict[str, Any] | None]) -> Iterator[None]:
    """Give whatever is raised a `partial_result`, which is None if no deal had finished."""
    try:
        yield
    except BaseException as error:
        if result := result_so_far():
            stopped = isinstance(error, KeyboardInterrupt | SystemExit)
            result |= {"partial": True, "error": "Interrupted." if stopped else str(error)}
            error.add_note("The result of the finished deals is this error's partial_result.")
        vars(error)["partial_result"] = result
        raise
