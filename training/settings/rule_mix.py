"""A config's `rules`, in which a list or a range stands for a draw from it."""

import contextlib
import dataclasses
from typing import Any

import numpy as np

from hearts_env.errors import HeartsError, located, shown, whole_number
from hearts_env.rules import MAX_SCORE, Rules, resolve_rules

LISTED_FIELDS = ("removed", "unpassable", "pass_cycle", "points", "rebates")
"""One value of these can be a list, so a choice is a list that holds lists or tables."""
MOST_OPTIONS = 1000
MOST_TRIES = 200
"""For a draw in which the rules go together, such as teams and an even number of seats."""

Place = tuple[str | int, ...]


@dataclasses.dataclass(frozen=True)
class _Choice:
    options: list[Any] | range


class RuleMix:
    def __init__(self, table: dict[str, Any] | list[Any]) -> None:
        self._spec = _parsed(table, "rules")
        self._options = _options_of(self._spec, {})
        if len(self._options) > MOST_OPTIONS:
            raise HeartsError(f"rules may list at most {MOST_OPTIONS:,} values in all.")

    @property
    def mixed(self) -> bool:
        return bool(self._options)

    def draw(self, random: np.random.Generator, fixed: dict[Place, int] | None = None) -> Rules:
        """`fixed` has the index to take at some of the choices."""
        fixed = dict(fixed or {})
        if isinstance(self._spec, _Choice):  # A table that needs more tries is drawn no less often.
            fixed.setdefault((), int(random.integers(len(self._spec.options))))
        for _ in range(MOST_TRIES * self.mixed):
            with contextlib.suppress(HeartsError):
                return resolve_rules(_drawn(self._spec, random, fixed, ()))
        return resolve_rules(_drawn(self._spec, random, fixed, ()))

    def examples(self) -> list[Rules]:
        """Rules with each listed value, and each end of a range. Raises if one is never valid."""
        random = np.random.default_rng(0)
        return [self.draw(random, fixed) for fixed in self._options or [{}]]

    def first(self) -> Rules:
        """With the first of every list and the least of every range, if those go together."""
        fixed = {place: 0 for option in self._options for place in option}
        try:
            return resolve_rules(_drawn(self._spec, np.random.default_rng(0), fixed, ()))
        except HeartsError:
            return self.draw(np.random.default_rng(0))


def _parsed(value: Any, key: str) -> Any:
    """`value` with a `_Choice` for each list of options and each range."""
    key = key.strip().lower()
    if isinstance(value, dict):
        if value.keys() != {"min", "max"}:
            # Storing a config reorders its keys, and a resumed run must draw as it would have.
            return {name: _parsed(value[name], str(name)) for name in sorted(value, key=str)}
        with located(key):
            least = whole_number("min", value["min"], -MAX_SCORE, MAX_SCORE)
            return _Choice(range(least, whole_number("max", value["max"], least, MAX_SCORE) + 1))
    if not isinstance(value, list):
        return value
    nested = dict if key == "rebates" else list | dict  # A list of pairs is one set of rebates.
    if key in LISTED_FIELDS and not any(isinstance(option, nested) for option in value):
        return value
    if not value:
        raise HeartsError(f"{shown(key)} lists nothing to choose from.")
    return _Choice([_parsed(option, key) for option in value])


def _options_of(spec: Any, way: dict[Place, int], place: Place = ()) -> list[dict[Place, int]]:
    """For each option, the indices that lead to it."""
    if isinstance(spec, dict):
        return [o for key, inner in spec.items() for o in _options_of(inner, way, (*place, key))]
    if not isinstance(spec, _Choice):
        return []
    if isinstance(spec.options, range):
        return [way | {place: index} for index in (0, len(spec.options) - 1)]
    found = []
    for index, option in enumerate(spec.options):
        chosen = way | {place: index}
        found += [chosen, *_options_of(option, chosen, (*place, index))]
    return found


def _drawn(spec: Any, random: np.random.Generator, fixed: dict[Place, int], place: Place) -> Any:
    if isinstance(spec, dict):
        return {key: _drawn(inner, random, fixed, (*place, key)) for key, inner in spec.items()}
    if not isinstance(spec, _Choice):
        return spec
    index = fixed[place] if place in fixed else int(random.integers(len(spec.options)))
    return _drawn(spec.options[index], random, fixed, (*place, index))
