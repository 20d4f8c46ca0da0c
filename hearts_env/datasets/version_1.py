"""What a dataset of version 1 does not say: its rows' rules, and their matches' keys."""

import functools
from typing import Any

import numpy as np

from hearts_env.engine.batch import new_tables
from hearts_env.engine.bits import lowest
from hearts_env.engine.encoding.tokens import TOKEN_COUNT, decode_tokens
from hearts_env.engine.jit import kernel
from hearts_env.engine.state import PLAYING, SCORED, VIEW, pack
from hearts_env.engine.step import apply_action
from hearts_env.rules import Rules


class Version1:
    def __init__(self, file: Any, rules: Rules) -> None:
        self._file, self._rules = file, rules

    def fits(self, rows: Any) -> bool:
        """Whether each deal's last card scores its player what the file says, under its rules."""
        tokens = rows["tokens"].flatten().to_numpy().reshape(-1, TOKEN_COUNT)
        room = new_tables(1, 0), np.zeros(1, VIEW)
        return _score_alike(tokens, rows["points"].to_numpy(), pack(self._rules), *room)

    def split_keys(self, rows: Any) -> np.ndarray:
        """Each deal had its own key, so a match takes that of its first."""
        if self._rules.deals == 1:
            return rows["split_key"].to_numpy()
        matches, keys = self._first_keys
        return keys[matches.searchsorted(rows["match"].to_numpy())]

    @functools.cached_property
    def _first_keys(self) -> tuple[np.ndarray, np.ndarray]:
        columns = self._file.read(["match", "split_key"])
        matches, firsts = np.unique(columns["match"].to_numpy(), return_index=True)
        return matches, columns["split_key"].to_numpy()[firsts]


@kernel
def _score_alike(
    tokens: np.ndarray,
    points: np.ndarray,
    packed: np.ndarray,
    states: np.ndarray,
    views: np.ndarray,
) -> bool:
    rules, state, view = packed[0], states[0], views[0]
    for row in range(len(tokens)):
        if not decode_tokens(tokens[row], rules, view) or view.public.phase != PLAYING:
            continue
        if view.hand and view.public.play_count == rules.players * rules.hand_size - 1:
            state.public, state.turn = view.public, 0
            apply_action(state, rules, lowest(view.hand))
            if state.public.phase == SCORED and state.last_points[0] != points[row]:
                return False
    return True
