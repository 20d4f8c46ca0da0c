"""Calling a user's functions, such as those that watch a run and may stop it."""

import contextlib
import copy
import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from hearts_env.errors import HeartsError, shown
from hearts_env.nn.catalogue import standing_for

Callback = Callable[[dict[str, Any]], object]


class StopTraining(Exception):
    """Raise this in a callback to save the run and return from `train`."""


class OwnCodeError(RuntimeError):
    """A module or hook raised this one's cause. The command shows both tracebacks."""


@contextlib.contextmanager
def blaming(name: str) -> Iterator[None]:
    """Otherwise a user's OSError or HeartsError would pass for ours, and lose its traceback."""
    try:
        yield
    except Exception as error:
        raise OwnCodeError(f"{name} raised {error!r}.") from error


def check_signature(function: Any, wanted: str) -> None:
    """Refuse all but a plain function of one argument. `wanted` says what it is for."""
    name = shown(getattr(function, "__qualname__", function))
    if not callable(function):
        raise HeartsError(f"{wanted}, and {name} is not a function.")
    if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
        raise HeartsError(f"{wanted}, and {name} would never run: it is async or a generator.")
    try:
        inspect.signature(function).bind(None)
    except TypeError as error:
        raise HeartsError(f"{wanted}, which {name} does not allow: {error}.") from None
    except ValueError:  # Some built-in functions do not say what they take.
        pass


class Callbacks:
    def __init__(self, functions: Iterable[Callback] = ()) -> None:
        if isinstance(functions, str) or not isinstance(functions, Iterable):
            raise HeartsError(f"callbacks must be a list of functions, not {shown(functions)}.")
        self._functions = list(functions)
        for function in self._functions:
            check_signature(function, "A callback is called as callback(metrics)")
        self.stopping = False
        self.failure: BaseException | None = None
        """What one of them raised, to be raised again once the run is saved."""

    def notify(self, metrics: dict[str, Any]) -> None:
        for function in self._functions:
            try:
                with standing_for({}):  # The run's own meanings of names are not the user's.
                    function(copy.deepcopy(metrics))
            except StopTraining:
                self.stopping = True
            except BaseException as error:
                self.stopping, self.failure = True, error
                return
