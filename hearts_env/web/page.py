"""The one self-contained page that shows both a live table and a replay."""

import base64
import hashlib
import json
import string
from importlib import resources
from typing import Any

# Joined in this order into one script, so that a later file may use the names of an earlier one.
_SCRIPTS = (
    *("cards.js", "input.js", "table.js", "panels.js", "review.js", "replay.js"),
    *("requests.js", "dialogs.js", "playback.js", "live.js", "main.js"),
)
_STYLES = ("table.css", "cards.css", "panels.css", "review.css", "devices.css")


def table_page(replay: dict[str, Any] | None = None) -> str:
    """The page of a replay, from `replay_data`; or, without one, of the server's live game."""
    style, script = ("\n".join(map(_static, names)) for names in (_STYLES, _SCRIPTS))
    content_policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        f"img-src data:; connect-src {'self' if replay is None else 'none'!r}; base-uri 'none'"
    )
    # With every "<" escaped, no name can close the element that holds the data.
    data = json.dumps(replay, separators=(",", ":")).replace("<", "\\u003c")
    return string.Template(_static("table.html")).substitute(
        content_policy=content_policy, style=style, script=script, replay=data
    )


def _static(name: str) -> str:
    return (resources.files("hearts_env.web") / "static" / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
