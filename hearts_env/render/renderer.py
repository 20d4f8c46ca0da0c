"""The render modes that the environments share."""

import numpy as np

from hearts_env.cards import card_name
from hearts_env.errors import one_of
from hearts_env.game import Game

RENDER_MODES = ("ansi",)
RENDER_FPS = 2


class Renderer:
    def __init__(self, mode: str | None, show_all: bool = False) -> None:
        self.mode = None if mode is None else one_of("render_mode", mode, RENDER_MODES)
        self.show_all = show_all

    def render(self, game: Game, viewer: int) -> str | np.ndarray | None:
        if self.mode is None:
            return None
        seats = range(game.rules.players) if self.show_all else [viewer]
        return "\n".join(f"Seat {s}: {' '.join(map(card_name, game.hand(s)))}" for s in seats)

    def close(self) -> None:
        """Text holds nothing open."""
