"""What game is being played: the nearest named variant, and the house rules beyond it."""

import contextlib
import dataclasses
import functools
import re

from hearts_env.errors import HeartsError
from hearts_env.rules import PRESETS, Rules
from hearts_env.text.rules_in_words import counted, rules_in_words

_NAMES = {"standard": "Hearts", "black_maria": "Black Maria"}
_TOPICS = ("Cards", "Passing", "Play", "Scoring", "Winning")


@dataclasses.dataclass(frozen=True)
class Variant:
    name: str
    goal: str
    house_rules: list[str]
    """Where the rules differ from those that go by the name."""
    differences: list[str]
    """Where they differ from ordinary Hearts."""
    topics: dict[str, str]
    """All of the rules, by heading."""


@functools.lru_cache(maxsize=32)
def describe_rules(rules: Rules) -> Variant:
    mine, usual = _sentences(rules), {}
    for preset in PRESETS:
        with contextlib.suppress(HeartsError):  # Not every variant seats so many.
            usual[preset] = _sentences(Rules.preset(preset, players=rules.players))
    preset = min(usual, key=lambda preset: len(set(usual[preset]) ^ set(mine)))
    house_rules = [sentence for sentence in mine if sentence not in usual[preset]]
    name = _NAMES.get(preset, f"{preset.title()} Hearts")
    name += f" for {rules.players}" * (rules.players != Rules.preset(preset).players)
    length = counted(rules.deals, "deal") if rules.deals else f"to {rules.target:,}"
    return Variant(
        name + ", house rules" * bool(house_rules),
        f"{length}, lowest score wins",
        house_rules,
        [sentence for sentence in mine if sentence not in _sentences(Rules())],
        _topics(rules),
    )


def _topics(rules: Rules) -> dict[str, str]:
    """With the freedoms, which the rules give only by their silence."""
    topics = dict(zip(_TOPICS, rules_in_words(rules), strict=True))
    topics["Play"] += " Penalty cards may be played on the first trick." * rules.first_trick_points
    topics["Play"] += " Hearts may be led at any time." * (not rules.must_break_hearts)
    return topics


def _sentences(rules: Rules) -> list[str]:
    return re.split(r"(?<=\.) ", " ".join(_topics(rules).values()))
