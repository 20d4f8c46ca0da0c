"""Finding an object of a user's own by its name."""

import importlib
import os
import re
import sys
from typing import Any

from hearts_env.errors import HeartsError, shown, suggestion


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
