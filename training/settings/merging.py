"""Settings as people write them, in nested tables or under dotted keys, made into one table."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hearts_env.errors import HeartsError, shown
from hearts_env.rules import Rules

from .migration import Key, migrated
from .players import is_player

MAX_CONFIG_BYTES = 2**20
MAX_NESTING = 32
"""The most parts of a dotted key, which tomllib reads in quadratic time, and of any nesting."""
_BUDGETS = {("minutes",), ("deals",)}
_LONG_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_NESTING}}}"""
)
_TOO_DEEP = f"A config's keys and values may be nested at most {MAX_NESTING} deep."

Settings = Mapping[str, Any]


def read_toml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise HeartsError(f"{path} is larger than a config may be ({MAX_CONFIG_BYTES:,} bytes).")
    try:
        text = path.read_text(encoding="utf-8-sig")
        table = None if _LONG_KEY.search(text) else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise HeartsError(f"{path} is not TOML in UTF-8: {error}") from None
    if table is None:
        raise HeartsError(f"{path} has a key of too many parts. {_TOO_DEEP}")
    return table


def merged(table: Settings, *overrides: Settings) -> dict[str, Any]:
    """`table` with the `overrides` on top. Those must agree with each other, as must its own."""
    result: dict[str, Any] = {}
    own, changes = _by_key(table), _by_key(*overrides)
    if any(key in _BUDGETS for key, _ in changes):  # One kind of budget replaces the other.
        own = [(key, value) for key, value in own if key not in _BUDGETS]
    for key, value in own + changes:
        result = _with_value(result, key, value)
    return result


def _by_key(*tables: Settings) -> list[tuple[Key, Any]]:
    """Whole values come before what is set inside them."""
    found = (pair for table in tables for pair in _pairs(table))
    pairs = sorted(found, key=lambda pair: len(pair[0]))
    together: dict[str, Any] = {}
    for key, value in pairs:
        together = _with_value(together, key, value, once=".".join(key))
    return pairs


def _pairs(table: Settings) -> Iterator[tuple[Key, Any]]:
    if not isinstance(table, Mapping):
        raise HeartsError(f"overrides must be a dict, not {shown(table)}.")
    for dotted, value in _plain(table).items():
        if not isinstance(dotted, str):
            raise HeartsError(f"A config's keys must be text, not {shown(dotted)}.")
        if dotted.count(".") >= MAX_NESTING:
            raise HeartsError(f"The key {shown(dotted)} has too many parts. {_TOO_DEEP}")
        parts = dotted.split(".", 2)  # A named opponent's own name may hold dots.
        key = (*(part.strip().lower() for part in parts[:2]), *parts[2:])
        if key == ("rules",):  # Unlike the other tables, they are one value.
            yield key, {"preset": value} if isinstance(value, str) else value
        elif len(key) == 1 and isinstance(value, dict) and value:
            yield from _pairs({f"{dotted}.{name}": inner for name, inner in value.items()})
        else:
            yield migrated(key, value)


def _with_value(table: Any, key: Key, value: Any, once: str = "") -> dict[str, Any]:
    """With `once`, the setting's name, it may not have another value already."""
    if not isinstance(table, dict):
        raise HeartsError(f"Cannot set {shown(key[0])} inside {shown(table)}, which is no table.")
    name = next((name for name in table if str(name).lower() == key[0].lower()), key[0])
    if len(key) > 1:
        value = _with_value(table.get(name, {}), key[1:], value, once)
    elif once and name in table and table[name] != value:
        raise HeartsError(
            f"{shown(once)} is given twice, as {shown(table[name])} and as {shown(value)}."
        )
    return table | {name: value}


def _plain(data: Any, depth: int = MAX_NESTING) -> Any:
    """Python's tuples, paths, rules and NumPy's numbers, as TOML would have given them."""
    if not depth:
        raise HeartsError(_TOO_DEEP)
    if isinstance(data, Rules):
        data = {"preset": "standard"} | data.to_dict()
    if isinstance(data, Mapping):
        keys = [_plain(key) for key in data]
        if odd := [key for key in keys if not (isinstance(key, str) or is_player(key))]:
            raise HeartsError(f"A config's keys must be text, not {shown(odd[0])}.")
        return {k: _plain(v, depth - 1) for k, v in zip(keys, data.values(), strict=True)}
    if isinstance(data, list | tuple):
        return [_plain(value, depth - 1) for value in data]
    if isinstance(data, np.generic | np.ndarray):
        return data.tolist()
    return os.fspath(data) if isinstance(data, os.PathLike) else data
