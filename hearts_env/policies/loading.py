"""Finding a policy by its name."""

import os
import re
from importlib import metadata
from typing import Any

from hearts_env.errors import HeartsError, shown, suggestion
from hearts_env.importing import import_object
from hearts_env.policies.base import Policy
from hearts_env.policies.baselines import BASELINES, Baseline
from hearts_env.policies.user import UserPolicy
from hearts_env.rules import Rules, RulesLike, resolve_rules

ENTRY_POINT_GROUP = "hearts_env.policies"
"""Each entry is a function `(name, rules, seed)` that returns a policy, or None if not its name."""


def load_policy(
    policy: Any, rules: RulesLike = "standard", seed: int | None = None, **overrides: Any
) -> Policy:
    """A policy from a name or path (see docs/policies.md), a function or an object with `act`."""
    rules = resolve_rules(rules, **overrides)
    if isinstance(policy, Policy):
        return _under_rules(policy, rules)
    if not isinstance(policy, str | os.PathLike):
        return UserPolicy(policy, policy_name(policy), rules, seed)

    name = os.fspath(policy).strip()
    if not name:  # As a path, it would mean the working folder.
        raise HeartsError("An empty text is not a policy's name. Try 'heuristic'.")
    kind, _, argument = name.partition(":")
    if name.lower() in BASELINES:
        return Baseline(name.lower(), rules, seed)
    match kind.lower():
        case "search":
            from hearts_env.policies.search import load_search

            return load_search(argument, rules, seed)
        case "cmd":
            from hearts_env.policies.program import ProgramPolicy

            return ProgramPolicy(argument, rules, seed)
        case "openspiel":
            from hearts_env.policies.openspiel import load_openspiel

            return load_openspiel(argument, rules, seed)
    for entry_point in metadata.entry_points(group=ENTRY_POINT_GROUP):
        if (found := entry_point.load()(name, rules, seed)) is not None:
            return load_policy(found, rules, seed)
    if re.fullmatch(r"\w+(\.\w+)*:\w+", name):
        found = import_object(name)
        if isinstance(found, type):
            found = found(rules, seed) if issubclass(found, Policy) else found()
        if isinstance(found, Policy):
            return _under_rules(found, rules)
        return UserPolicy(found, name, rules, seed)
    raise HeartsError(
        f"{shown(name)} is not a policy's name, and no checkpoint or run is at that path. "
        f"{suggestion(name, [*BASELINES, 'search', 'champion', 'openspiel:ismcts'])} "
        "Also: a path, package.module:name, or cmd:PROGRAM."
    )


def policy_name(policy: Any) -> str:
    """What to call a policy in messages and tables."""
    if isinstance(policy, str | os.PathLike):
        return os.fspath(policy)
    return getattr(policy, "__name__", type(policy).__name__)


def _under_rules(policy: Policy, rules: Rules) -> Policy:
    """The same policy, if it was loaded for these rules or for a match of another length."""
    length = {name: getattr(rules, name) for name in ("deals", "target", "ties", "max_deals")}
    if policy.rules.replace(**length) != rules:
        raise HeartsError(f"That policy was loaded for {policy.rules!r}, not for {rules!r}.")
    return policy
