"""Where everything lies in a card observation."""

import dataclasses
import functools
from typing import Any

from hearts_env.nn.features import names
from hearts_env.observations.card_rows import CANDIDATE_NAMES
from hearts_env.rules import MAX_SEATS, RulesLike, resolve_rules

_MOON_CHOICES = 2


@dataclasses.dataclass(frozen=True)
class CardLayout:
    """A row is the table's block, and then a slot for each candidate, by ascending action id."""

    table_names: tuple[str, ...] = dataclasses.field(repr=False)
    candidate_names: tuple[str, ...] = dataclasses.field(repr=False)
    """The columns of one slot. An empty slot is all zeros."""
    candidates: int
    """How many slots there are: the most legal actions that a seat can have."""

    @property
    def size(self) -> int:
        return len(self.table_names) + self.candidates * len(self.candidate_names)

    @property
    def table(self) -> slice:
        return slice(0, len(self.table_names))

    @property
    def slots(self) -> tuple[slice, ...]:
        width = len(self.candidate_names)
        return tuple(slice(at, at + width) for at in range(self.table.stop, self.size, width))

    @property
    def names(self) -> tuple[str, ...]:
        """Of every column of a row."""
        slots = [f"candidate{slot}" for slot in range(self.candidates)]
        return self.table_names + tuple(f"{s}.{n}" for s in slots for n in self.candidate_names)

    def split(self, rows: Any) -> tuple[Any, Any]:
        """An array or tensor [..., N] as the table [..., T] and the slots [..., candidates, C]."""
        shape = *rows.shape[:-1], self.candidates, len(self.candidate_names)
        return rows[..., self.table], rows[..., self.table.stop :].reshape(shape)


def card_layout(rules: RulesLike = "standard", **overrides: Any) -> CardLayout:
    """The layout of `observation="cards"` under these rules."""
    rules = resolve_rules(rules, **overrides)
    return layout_for(rules.players, rules.hand_size, rules.moon == "choose")


def layout_for(players: int, hand_size: int, chooses_moon: bool) -> CardLayout:
    """A dealer who names the pass has no more choices than cards, or the rules are refused."""
    most_actions = max(hand_size, _MOON_CHOICES * chooses_moon)
    return CardLayout(_table_names(players), CANDIDATE_NAMES, most_actions)


def layout_of_size(size: int) -> CardLayout | None:
    """The one layout whose rows are so long, if any."""
    for players in range(3, MAX_SEATS + 1):
        slots, rest = divmod(size - len(_table_names(players)), len(CANDIDATE_NAMES))
        if slots > 0 and not rest:
            return CardLayout(_table_names(players), CANDIDATE_NAMES, slots)
    return None


@functools.cache
def _table_names(players: int) -> tuple[str, ...]:
    return tuple(names.table(players))
