"""A position that a user gives, and the rules that it is judged under."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from hearts_env.cards import as_python
from hearts_env.engine.sampling.contradictions import contradiction
from hearts_env.engine.scoring import match_ending
from hearts_env.engine.state import RUNNING, pack
from hearts_env.errors import HeartsError, one_of, shown
from hearts_env.observations import arrays_of, decision_views
from hearts_env.policies.base import Policy
from hearts_env.policies.external.protocol import changed_rules, parse_view, states_all_rules
from hearts_env.rules import FIELDS, MATCH_FIELDS, Rules, RulesLike, resolve_rules

_STANDARD = Rules()


def position_view(
    position: Mapping[str, Any], rules: RulesLike | None, overrides: dict[str, Any], policy: Any
) -> tuple[np.ndarray, Rules]:
    """One VIEW [1] and its rules. Where none are given, those of a loaded `policy` hold."""
    if not isinstance(position, Mapping):
        raise HeartsError(
            f"A position is an observation or a view, as a dict; not {shown(position)}."
        )
    usual = policy.rules if isinstance(policy, Policy) else _STANDARD
    if "observation" in position:
        rules = resolve_rules(usual if rules is None else rules, **overrides)
        view = decision_views(*arrays_of(position), rules, pack(rules))
    else:
        fields = json.loads(json.dumps(position, default=_plain))
        stated = fields.pop("rules", None) or {}
        own = changed_rules(usual, json.dumps(stated))
        rules = _agreed_rules(stated, own if rules is None else rules, overrides)
        if rules.deals == 1 and own.deals is None:  # One deal of a match, judged alone.
            fields.pop("deals_played", None)
        view, rules = parse_view(json.dumps(fields), rules)
    if fault := contradiction(view[0], rules):
        raise HeartsError(fault)
    if match_ending(view["public"][0], pack(rules)[0]) != RUNNING:
        public = view[0].public
        raise HeartsError(
            f"Under {rules!r} the match is already over, with the totals "
            f"{public.scores[: rules.players].tolist()} and {public.deals_played} deals played. "
            "Give them as they were before this deal, or set another target or deals."
        )
    return view, rules


def _agreed_rules(stated: Any, rules: RulesLike, overrides: dict[str, Any]) -> Rules:
    """A view's own rules and the caller's, as one. A field that is set beats one left standard."""
    asked = resolve_rules(rules, **overrides)
    own = changed_rules(asked, json.dumps(stated))
    unusual = {name for name in FIELDS if getattr(asked, name) != getattr(_STANDARD, name)}
    changed = {one_of("rule", name, FIELDS) for name in overrides} | unusual & set(MATCH_FIELDS)
    yielding = (name for name in changed if getattr(own, name) == getattr(_STANDARD, name))
    agreed = own.replace(**{name: getattr(asked, name) for name in yielding})
    binding = changed | (set(FIELDS) - set(MATCH_FIELDS) if states_all_rules(stated) else unusual)
    if clash := sorted(name for name in binding if getattr(agreed, name) != getattr(asked, name)):
        raise HeartsError(
            f"The position is under {own!r}, but {asked!r} was asked for. They disagree in "
            f"{', '.join(clash)}: change one, or leave one out."
        )
    return agreed


def _plain(value: Any) -> Any:
    if isinstance(value, Rules):
        return value.to_dict()
    return as_python(value) if isinstance(value, np.ndarray | np.generic) else shown(value)
