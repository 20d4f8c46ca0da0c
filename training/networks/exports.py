"""The package's names that import torch, and so wait until they are asked for."""

import importlib
from typing import Any

_HOMES = {"CardNetwork": ".card_network", "MaskableCardPolicy": ".sb3"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hearts_training' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name], __package__), name)
