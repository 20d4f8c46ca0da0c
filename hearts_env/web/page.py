"""The one self-contained page that shows both a live table and a replay."""

import base64
import dataclasses
import hashlib
import json
import string
from collections.abc import Iterable
from importlib import resources
from typing import Any

from hearts_env.playing.review import Reviewer, costliest
from hearts_env.playing.timeline import Moment, score_sheet
from hearts_env.records import Record
from hearts_env.render.scene import Viewpoint

# Joined in this order into one script, so that a later file may use the names of an earlier one.
_SCRIPTS = ("cards.js", "table.js", "replay.js", "live.js", "main.js")
_STYLES = ("table.css", "cards.css", "panels.css", "devices.css")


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


def replay_data(
    record: Record,
    deals: Iterable[list[Moment]],
    viewpoint: Viewpoint,
    reviewer: Reviewer | None = None,
) -> dict[str, Any]:
    """Some or all of a record's deals as JSON data: a step for each moment that can be followed."""
    steps: list[dict[str, Any]] = []
    decisions, step_of = [], {}
    for moments in deals:
        reviewed = reviewer.review_deal(moments, viewpoint) if reviewer else {}
        for place, (states, action) in enumerate(moments):
            if action is not None and not viewpoint.can_follow(states):
                continue
            steps.append({"scene": dataclasses.asdict(viewpoint.scene(states))})
            if decision := reviewed.get(place):
                steps[-1]["decision"] = dataclasses.asdict(decision)
                decisions.append(decision)
                step_of[id(decision)] = len(steps) - 1
    return {
        "steps": steps,
        "sheet": score_sheet(record.deals),
        "review": reviewer
        and {
            "name": reviewer.name,
            "mistakes": [step_of[id(mistake)] for mistake in costliest(decisions)],
        },
    }


def _static(name: str) -> str:
    return (resources.files("hearts_env.web") / "static" / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
