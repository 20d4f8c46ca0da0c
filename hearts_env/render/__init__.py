"""Drawing a game."""
