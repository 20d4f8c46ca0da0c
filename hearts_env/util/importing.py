"""Finding an object of a user's own by its name, and the user's leave for what a file names."""

import contextlib
import contextvars
import importlib
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

from hearts_env.errors import HeartsError, flag, shown, suggestion

_trusted = contextvars.ContextVar("trusted", default=False)


@contextlib.contextmanager
def trusting(trust_code: bool) -> Iterator[None]:
    """Within this, stored files may name code if the user said so, here or in an outer call."""
    token = _trusted.set(flag("trust_code", trust_code) or _trusted.get())
    try:
        yield
    finally:
        _trusted.reset(token)


def require_trust(file: object, action: str) -> None:
    """Raise unless the user has allowed `action`, such as "import the module 'x'", for `file`."""
    if not _trusted.get():
        raise HeartsError(
            f"Opening {shown(str(file), 300)} would {action}, which can run any code. If you trust "
            "it, allow that with --trust-code, or in Python with load_policy(..., trust_code=True)."
        )


def import_object(name: str) -> Any:
    """What `package.module:name` or `package.module.name` names, also in the working folder."""
    if not re.fullmatch(r"\w+(\.\w+)*[:.]\w+(\.\w+)*", name):
        raise HeartsError(f"{shown(name)} is not of the form package.module:name.")
    owner, _, attributes = name.rpartition(":" if ":" in name else ".")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # An installed command does not look there by itself.
    try:
        found = importlib.import_module(owner)
    except ImportError as error:
        raise HeartsError(f"Cannot import {shown(owner)}: {error}.") from None
    for attribute in attributes.split("."):
        if not hasattr(found, attribute):
            public = [name for name in dir(found) if not name.startswith("_")]
            raise HeartsError(f"{owner} has no {attribute!r}. {suggestion(attribute, public)}")
        found, owner = getattr(found, attribute), f"{owner}.{attribute}"
    return found
