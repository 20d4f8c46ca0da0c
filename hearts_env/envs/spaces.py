"""The spaces that every adapter declares."""

import string
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import read_from_shared_memory

from hearts_env.engine.encoding.tokens import TOKEN_COUNT, VOCABULARY_SIZE
from hearts_env.engine.encoding.vector import observation_bounds
from hearts_env.observations import CARDS, TEXT, TOKENS, row_size
from hearts_env.rules import MAX_TOTAL, Rules
from hearts_env.text.prompts import MAX_PROMPT_CHARACTERS


class PromptSpace(spaces.Text):
    """Text that `AsyncVectorEnv` reads afresh. Plain `Text` it decodes once, before any step."""


class _SharedPrompts(Sequence[str]):
    """The prompts that are in shared memory now. A copy is a tuple, as `SyncVectorEnv` gives."""

    def __init__(self, space: PromptSpace, shared_memory: Any, n: int = 1) -> None:
        self._characters = np.array(space.character_list)
        self._rows = np.frombuffer(shared_memory.get_obj(), np.int32).reshape(n, space.max_length)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        row = self._rows[index]
        return "".join(self._characters[row[row < len(self._characters)]].tolist())

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (list(self),)


read_from_shared_memory.register(PromptSpace)(cast(Any, _SharedPrompts))


def _flat_space(rules: Rules, form: str) -> spaces.Space:
    if form == TEXT:
        return PromptSpace(MAX_PROMPT_CHARACTERS, charset=string.printable)
    if form == TOKENS:
        return spaces.Box(0, VOCABULARY_SIZE - 1, (TOKEN_COUNT,), np.int32)
    if form == CARDS:  # Nearly all lie within -1 and 4, but a rule's points or a score need not.
        return spaces.Box(-MAX_TOTAL, MAX_TOTAL, (row_size(form, rules),), np.float32)
    return spaces.Box(*observation_bounds(rules.players), dtype=np.float32)


def observation_space(rules: Rules, form: str, flat: bool = False) -> Any:
    """A Dict with the mask, unless `flat`."""
    if flat:
        return _flat_space(rules, form)
    mask = spaces.Box(0, 1, (rules.action_count,), np.int8)
    return spaces.Dict({"observation": _flat_space(rules, form), "action_mask": mask})


def action_space(rules: Rules) -> spaces.Discrete:
    return spaces.Discrete(rules.action_count)
