"""PPO self-play for Hearts, and the networks trained with it."""

from .api import Run, resume, train
from .callbacks import StopTraining

__all__ = ["Run", "StopTraining", "resume", "train"]
