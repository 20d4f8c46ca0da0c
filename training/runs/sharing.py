"""A copy of a checkpoint to share: half-precision weights, and no trainer state or local path."""

import re
from pathlib import Path
from typing import Any

from hearts_env import HeartsError
from hearts_env.nn.catalogue import CHAMPION, shipped_checkpoints, snapshots
from hearts_env.nn.checkpoint import DESCRIPTION_FILE, WEIGHTS_FILE, Checkpoint
from hearts_env.policies.rule_based.baselines import BASELINES
from hearts_env.util.storage import atomic_write

from ..system.checkpoint import Description, read_description, read_tensors, write_checkpoint
from .folder import closing_scores

_NAMING_POLICIES = {"start_from", "critic_from", "opponents", "final_opponents", "named", "results"}
_NAMING_POLICIES |= {"teachers", "match_teacher", "name", "partner", "populations"}


def pack_checkpoint(checkpoint: Checkpoint, out: Path) -> dict[str, str]:
    """Make the folder `out`. Returns each text that was kept out of it, with what stands there."""
    if checkpoint.module.startswith("__main__"):
        raise HeartsError(
            f"Nobody could load a copy of {checkpoint.folder}: its class, {checkpoint.module}, was "
            "defined in a script or a notebook. Move the class to a module that can be imported, "
            f"and put its name, such as my_networks:{re.split('[:.]', checkpoint.module)[-1]}, in "
            f"place of the old one in {checkpoint.folder / DESCRIPTION_FILE}."
        )
    description, run = read_description(checkpoint), checkpoint.folder.resolve().parent.parent
    if checkpoint.folder.resolve() in snapshots(run):  # The monitor's scores chose the best.
        description.results = closing_scores(run, description.progress.updates)
    labels: dict[str, str] = {}
    scrubbed = _scrubbed(description.model_dump(), "", labels)
    tensors = read_tensors(checkpoint)
    weights = {k: v.half() if v.is_floating_point() else v for k, v in tensors.items()}
    with atomic_write(out) as draft:
        write_checkpoint(draft, Description(**scrubbed), {WEIGHTS_FILE: weights})
    return labels


def _scrubbed(data: Any, key: str, labels: dict[str, str]) -> Any:
    """`data`, found under `key`, with a label for each text that may be a path."""
    if isinstance(data, list):
        return [_scrubbed(item, key, labels) for item in data]
    if isinstance(data, dict):
        if key == "populations":  # The rest of the config calls each `population:NAME`.
            return {
                _scrubbed(f"population:{name}", key, labels): _scrubbed(members, "named", labels)
                for name, members in data.items()
            }
        of_keys = key if key in ("named", "teachers", "results") else ""
        return {
            _scrubbed(name, of_keys, labels): _scrubbed(
                value, key if key == "options" else name, labels
            )
            for name, value in data.items()
        }
    if not isinstance(data, str):
        return data
    private = re.search(r"[/\\]|^~", data) or (key in _NAMING_POLICIES and not _is_public(data))
    return labels.setdefault(data, f"private-{len(labels) + 1}") if private else data


def _is_public(policy: str) -> bool:
    """Whether the name means the same on every machine. Any other word may be a folder's."""
    names = "|".join([*BASELINES, CHAMPION, *shipped_checkpoints(), r"(search|level)(:\d+)?"])
    pattern = rf"({names}|openspiel:[\w:]+)(\+search(:\d+)?|\+sampled)?"
    return bool(re.fullmatch(pattern, policy.strip().lower()))
