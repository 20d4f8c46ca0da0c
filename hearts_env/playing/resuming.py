"""Playing on from a record: who sat at its table, and who is credited with its moves."""

import dataclasses
import re

from hearts_env.policies.loading import code_named_by
from hearts_env.policies.rule_based.baselines import BASELINES
from hearts_env.records import Record, Sitting
from hearts_env.render.local_paths import without_local_paths
from hearts_env.util.importing import require_trust

UNKNOWN_PLAYER = "unknown"

_BUILT_IN = re.compile(
    "|".join([*BASELINES, r"champion\w*|search|(search|level):\d+|(openspiel|population):.*"])
)


def last_sitting(record: Record) -> Sitting | None:
    """The table as the record left it, if it says. An empty name is a seat for the person."""
    if record.sittings:
        return record.sittings[-1]
    if not record.names:
        return None
    first, *others = record.names
    # In an evaluation's record seat 0 is a policy's, and a person should not play on in its name.
    of_a_policy = first in others or _BUILT_IN.fullmatch(first) or code_named_by(first)
    return Sitting(0, ("" if of_a_policy else first, *others))


def sittings_after(record: Record, sitting: Sitting) -> tuple[Sitting, ...]:
    """The record's sittings that saw a move, and then `sitting` from its end, if that differs."""
    names, steps = record.names or (UNKNOWN_PLAYER,) * record.rules.players, record.steps
    earlier = [
        _shareable(past) for past in record.sittings or [Sitting(0, names)] if past.step < steps
    ]
    if earlier and dataclasses.replace(sitting, step=earlier[-1].step) == earlier[-1]:
        return tuple(earlier)
    return (*earlier, dataclasses.replace(sitting, step=steps))


def _shareable(sitting: Sitting) -> Sitting:
    names, coach = tuple(map(without_local_paths, sitting.names)), sitting.coach
    return dataclasses.replace(sitting, names=names, coach=coach and without_local_paths(coach))


def require_trust_for(file: object, policies: list[str]) -> None:
    """Raise unless the user has allowed all that these names from `file` would run."""
    if actions := dict.fromkeys(filter(None, map(code_named_by, policies))):
        require_trust(file, " and ".join(actions))
