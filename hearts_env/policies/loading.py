"""Finding a policy by its name."""

import os
import re
from importlib import metadata
from typing import Any

from hearts_env.arena.seating import policy_name
from hearts_env.errors import HeartsError, check_seed, shown, suggestion
from hearts_env.nn.catalogue import CHAMPION, checked_for, find_checkpoint
from hearts_env.nn.layers import BUILT_IN_MODULE
from hearts_env.policies.base import Policy, parse_budget
from hearts_env.policies.external.user import UserPolicy
from hearts_env.policies.network import checkpoint_policy
from hearts_env.policies.rule_based.baselines import BASELINES, Baseline
from hearts_env.policies.rule_based.levels import HEURISTIC, SKILLS, Level
from hearts_env.policies.searching.monte_carlo import DEFAULT_PLAYOUTS, SearchPolicy
from hearts_env.policies.searching.network_search import DEFAULT_SAMPLES, NetworkSearch
from hearts_env.rules import Rules, RulesLike, resolve_rules
from hearts_env.util.importing import import_object, require_trust, trusting

ENTRY_POINT_GROUP = "hearts_env.policies"
"""Each entry is a function `(name, rules, seed)` that returns a policy, or None if not its name."""
_IMPORTABLE = re.compile(r"\w+(\.\w+)*:\w+")


def load_policy(
    policy: Any,
    rules: RulesLike = "standard",
    seed: int | None = None,
    *,
    trust_code: bool = False,
    **overrides: Any,
) -> Policy:
    """A policy from a name or path (see docs/policies.md), a function or an object with `act`.

    `trust_code` lets a checkpoint import the module that it names.
    """
    rules = resolve_rules(rules, **overrides)
    seed = None if seed is None else check_seed(seed)
    with trusting(trust_code):
        if isinstance(policy, str | os.PathLike):
            return _named_policy(os.fspath(policy).strip(), rules, seed)
    return _as_policy(policy, policy_name(policy), rules, seed)


def _as_policy(player: Any, name: str, rules: Rules, seed: int | None) -> Policy:
    if isinstance(player, Policy):
        return player.seated_at(rules)
    return UserPolicy(player, name, rules, seed)


def _named_policy(name: str, rules: Rules, seed: int | None) -> Policy:
    if not name:  # As a path, it would mean the working folder.
        raise HeartsError("An empty text is not a policy's name. Try 'heuristic'.")
    kind, _, argument = name.partition(":")
    if name.lower() in BASELINES:
        return Baseline(name.lower(), rules, seed)
    match kind.lower():
        case "search":
            return SearchPolicy(rules, seed, argument or DEFAULT_PLAYOUTS)
        case "level":
            return _level(argument, rules, seed)
        case "cmd":
            from hearts_env.policies.external.program import ProgramPolicy

            return ProgramPolicy(argument, rules, seed)
        case "openspiel":
            from hearts_env.policies.openspiel import load_openspiel

            return load_openspiel(argument, rules, seed)
    if found := _network(name, rules, seed) or _from_entry_points(name, rules, seed):
        return found
    if _IMPORTABLE.fullmatch(name):
        own = import_object(name)
        if isinstance(own, type):
            own = own(rules, seed) if issubclass(own, Policy) else own()
        return _as_policy(own, name, rules, seed)
    raise HeartsError(
        f"{shown(name)} is not a policy's name, and no checkpoint or run is at that path. "
        f"{suggestion(name, [*BASELINES, 'search', 'level:5', CHAMPION, 'openspiel:ismcts'])} "
        "Also: a path, package.module:name, or cmd:PROGRAM."
    )


def _from_entry_points(name: str, rules: Rules, seed: int | None) -> Policy | None:
    for entry_point in metadata.entry_points(group=ENTRY_POINT_GROUP):
        if (found := entry_point.load()(name, rules, seed)) is not None:
            return load_policy(found, rules, seed)
    return None


def _network(name: str, rules: Rules, seed: int | None) -> Policy | None:
    """`CHECKPOINT`, `CHECKPOINT+search` or `CHECKPOINT+search:N`; None for any other name."""
    searching = re.fullmatch(r"(.+)\+search(?::(.*))?", name, re.IGNORECASE)
    source = searching[1] if searching else name
    if (checkpoint := find_checkpoint(source, rules)) is None:
        return None
    checked_for(checkpoint, source, rules)
    own_module = None
    if checkpoint.module != BUILT_IN_MODULE:
        require_trust(checkpoint.folder, f"import the module {shown(checkpoint.module, 300)}")
        if (own_module := _from_entry_points(str(checkpoint.folder), rules, seed)) is None:
            raise HeartsError(f"{source} has a torch module of its own: install the train extra.")
    policy, guide = checkpoint_policy(checkpoint, rules, seed, own_module)
    if not searching:
        return policy
    return NetworkSearch(policy, guide, seed, searching[2] or DEFAULT_SAMPLES)


def _level(number: str, rules: Rules, seed: int | None) -> Policy:
    skill = SKILLS[parse_budget("level:N", number, len(SKILLS)) - 1]
    champion = _named_policy(CHAMPION, rules, seed) if skill > HEURISTIC else None
    return champion if champion and skill == SKILLS[-1] else Level(skill, rules, seed, champion)


def code_named_by(policy: str) -> str | None:
    """What loading a policy of this name would run, other than our own code."""
    kind, _, argument = (name := policy.strip()).partition(":")
    if kind.lower() == "cmd":
        return f"start the program {shown(argument, 300)}"
    if _IMPORTABLE.fullmatch(name) and kind.lower() not in ("search", "level", "openspiel"):
        return f"import the module {shown(kind, 300)}"
    return None
