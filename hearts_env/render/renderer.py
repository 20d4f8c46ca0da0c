"""The render modes that the environments share."""

import importlib
import os
import time
from types import ModuleType
from typing import Any

import numpy as np

from hearts_env.errors import HeartsError, flag, one_of
from hearts_env.render.characters import plain, scene_text
from hearts_env.render.scene import Scene, Viewpoint
from hearts_env.rules import Rules

RENDER_MODES = ("human", "ansi", "rgb_array")
RENDER_FPS = 2


class Renderer:
    """Draws a table in one mode. It holds nothing of pygame's, so it can be copied and pickled."""

    def __init__(self, mode: str | None, show_all: bool = False) -> None:
        self.mode = None if mode is None else one_of("render_mode", mode, RENDER_MODES)
        self.show_all = flag("show_all", show_all)
        self._shown_at: float | None = None
        self._dismissed = False

    def render(self, states: np.ndarray, rules: Rules, viewer: int) -> str | np.ndarray | None:
        """`states[0]` as text for `ansi`, uint8 [height, width, 3] for `rgb_array`, or a window."""
        if self.mode is None:
            return None
        # A step that ends a deal also deals the next, so no frame is of the finished one.
        scene = Viewpoint(rules, viewer, show_all=self.show_all).scene(states, look_back=True)
        if self.mode == "ansi":
            return plain(scene_text(scene))
        if self.mode == "rgb_array":
            return _picture().pixels(scene)
        if not self._dismissed:
            self._show(scene)
        return None

    def _show(self, scene: Scene) -> None:
        if self._shown_at is not None:
            time.sleep(max(0, 1 / RENDER_FPS - abs(time.monotonic() - self._shown_at)))
        still_open = _picture().show(scene)
        self._shown_at = time.monotonic()
        if not still_open:
            self.close()
            self._dismissed = True

    def __deepcopy__(self, memo: dict[int, Any]) -> "Renderer":
        twin = object.__new__(type(self))
        twin.__dict__ = vars(self).copy()
        return twin

    def close(self) -> None:
        if self._shown_at is not None:
            self._shown_at = None
            _picture().close_window()


def _picture() -> ModuleType:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    try:
        return importlib.import_module("hearts_env.render.picture")
    except ModuleNotFoundError as error:
        raise HeartsError(f"Pictures need pygame-ce: pip install pygame-ce ({error}).") from None
