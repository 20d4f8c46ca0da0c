"""The spaces that every adapter declares."""

import string
from typing import Any

import numpy as np
from gymnasium import spaces

from hearts_env.engine.encoding.tokens import TOKEN_COUNT, VOCABULARY_SIZE
from hearts_env.engine.encoding.vector import observation_bounds
from hearts_env.observations import TEXT, TOKENS
from hearts_env.rules import Rules
from hearts_env.text.prompts import MAX_PROMPT_CHARACTERS


def _flat_space(rules: Rules, form: str) -> spaces.Space:
    if form == TEXT:
        return spaces.Text(MAX_PROMPT_CHARACTERS, charset=string.printable)
    if form == TOKENS:
        return spaces.Box(0, VOCABULARY_SIZE - 1, (TOKEN_COUNT,), np.int32)
    return spaces.Box(*observation_bounds(rules.players), dtype=np.float32)


def observation_space(rules: Rules, form: str, flat: bool = False) -> Any:
    """A Dict with the mask, unless `flat`."""
    if flat:
        return _flat_space(rules, form)
    mask = spaces.Box(0, 1, (rules.action_count,), np.int8)
    return spaces.Dict({"observation": _flat_space(rules, form), "action_mask": mask})


def action_space(rules: Rules) -> spaces.Discrete:
    return spaces.Discrete(rules.action_count)
