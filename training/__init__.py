"""PPO self-play for Hearts, and the networks trained with it."""

from .api import Run, resume, train
from .system.callbacks import StopTraining

__all__ = ["Run", "StopTraining", "resume", "train"]
