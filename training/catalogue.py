"""Trained networks by name, for `hearts_env.load_policy`, which finds this as an entry point."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hearts_env import HeartsError, Policy, Rules
from hearts_env.errors import shown, suggestion

from .locations import find_checkpoint, shipped_checkpoints

if TYPE_CHECKING:
    from .checkpoint import Checkpoint

CHAMPION = "champion"


def find_policy(name: str, rules: Rules, seed: int | None) -> Policy | None:
    """`CHECKPOINT`, `CHECKPOINT+search` or `CHECKPOINT+search:N`; None for any other name."""
    searching = re.fullmatch(r"(.+)\+search(?::(.*))?", name, re.IGNORECASE)
    source = searching[1] if searching else name
    if find_checkpoint(source) is None:
        return None
    try:
        from .policy import NetworkPolicy
        from .search import DEFAULT_SAMPLES, NetworkSearch
    except ModuleNotFoundError as error:
        raise HeartsError(
            f"{shown(name)} is a trained network and needs {error.name}. Install hearts-env with "
            "its train extra, or choose a baseline such as heuristic or search."
        ) from None
    checkpoint = _playable_checkpoint(source, rules)
    if searching:
        return NetworkSearch(checkpoint, rules, seed, searching[2] or DEFAULT_SAMPLES)
    return NetworkPolicy(checkpoint, rules, seed)


def open_checkpoint(name: str, rules: Rules | None = None) -> "Checkpoint":
    """The checkpoint of a name or path. `champion` is the one that plays `rules`, if any does."""
    from .checkpoint import Checkpoint

    if rules and name.lower() == CHAMPION:
        for champion in _champions():
            if not champion.misfit(rules):
                return champion
    if (folder := find_checkpoint(name)) is None:
        raise HeartsError(
            f"There is no checkpoint or run at {shown(name)}, and none of that name is shipped. "
            + suggestion(name, shipped_checkpoints())
        )
    return Checkpoint(folder)


def _champions() -> Iterator["Checkpoint"]:
    return (open_checkpoint(name) for name in shipped_checkpoints() if name.startswith(CHAMPION))


def _playable_checkpoint(name: str, rules: Rules) -> "Checkpoint":
    checkpoint = open_checkpoint(name, rules)
    if not (reason := checkpoint.misfit(rules)):
        return checkpoint
    if name.lower() != CHAMPION:
        raise HeartsError(f"{checkpoint.folder} cannot play {rules!r}: {reason}.")
    covered = dict.fromkeys(repr(champion.rules) for champion in _champions())
    raise HeartsError(
        f"No shipped network can play {rules!r}. There are champions for {', '.join(covered)}. "
        "Use heuristic or search, which play any rules, or train a network with hearts-train."
    )
