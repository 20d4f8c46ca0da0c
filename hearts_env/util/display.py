"""How an object of any layer shows itself in a notebook, without importing what draws it."""

from collections.abc import Callable
from typing import Any

draw_html: Callable[[Any], str | None]
"""Supplied by the package's root, which alone stands above every layer."""


class Displayed:
    __slots__ = ()

    def _repr_html_(self) -> str | None:
        return draw_html(self)  # noqa: F821
