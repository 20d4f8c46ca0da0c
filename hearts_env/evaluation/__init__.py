"""Comparing policies on shared deals, with error bars."""

from hearts_env.evaluation.comparison import evaluate
from hearts_env.evaluation.lineups import cross_play, evaluate_table
from hearts_env.evaluation.round_robin import tournament

__all__ = ["cross_play", "evaluate", "evaluate_table", "tournament"]
