"""What to play in a position, and why, from what one seat knows."""

from hearts_env.analysis.games import sample_games
from hearts_env.analysis.options import Analysis, Option, analyse, analyse_view
from hearts_env.analysis.typed import typed_position

__all__ = ["Analysis", "Option", "analyse", "analyse_view", "sample_games", "typed_position"]
