"""Self-play: who sits where, the moves drawn, and the targets that follow."""
