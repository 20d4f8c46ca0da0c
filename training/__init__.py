"""PPO self-play for Hearts, and the networks trained with it."""

from .api import Run, resume, train
from .networks.exports import __getattr__ as __getattr__
from .system.callbacks import StopTraining

__all__ = ["Run", "StopTraining", "resume", "train"]
