"""PPO self-play for Hearts, and the networks trained with it."""

import importlib
from typing import TYPE_CHECKING, Any

from .api import Run, resume, train
from .system.callbacks import StopTraining

if TYPE_CHECKING:
    from .networks.card_network import CardNetwork
    from .networks.sb3 import MaskableCardPolicy as MaskableCardPolicy

__all__ = ["CardNetwork", "Run", "StopTraining", "resume", "train"]

# These import torch, and the second sb3-contrib, without which `import *` must still work.
_LAZY = {"CardNetwork": ".networks.card_network", "MaskableCardPolicy": ".networks.sb3"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'hearts_training' has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name], __name__), name)
