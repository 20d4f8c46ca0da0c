"""Runs that differ only in their seed, and what they show together."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from hearts_env.evaluation.intervals import t_quantile
from hearts_env.nn.catalogue import CONFIG_FILE

from ..config import load_config
from .folder import RunFolder, public


def runs_of_sweep(folder: Path) -> list[Path]:
    return sorted(path.parent for path in folder.glob(f"*/seed*/{CONFIG_FILE}"))


def group_by_settings(folders: Sequence[Path]) -> dict[str, list[Path]]:
    """The runs and sweeps' runs, under a label for each group."""
    groups: list[tuple[dict[str, Any], dict[int, Path]]] = []
    for run in dict.fromkeys(run for each in folders for run in runs_of_sweep(each) or [each]):
        settings = load_config(RunFolder(run).path / CONFIG_FILE).to_dict()
        seed = settings.pop("seed")
        # A second run of one seed is no independent sample.
        fitting = [runs for theirs, runs in groups if theirs == settings and seed not in runs]
        if fitting:
            fitting[0][seed] = run
        else:
            groups.append((settings, {seed: run}))
    members = [list(runs.values()) for _, runs in groups]
    labelled = {_label(runs, members): runs for runs in members}
    return {label: labelled[name] for name, label in public(labelled).items()}


def across_seeds(edges: Any) -> tuple[np.ndarray, np.ndarray]:
    """For edges [seeds, ...] of two seeds or more: the mean, and the reach of its 95% interval."""
    seeds = len(edges)
    error = np.std(edges, axis=0, ddof=1) / seeds**0.5
    return np.mean(edges, axis=0), t_quantile(seeds - 1) * error


def _label(runs: list[Path], groups: list[list[Path]]) -> str:
    name = runs[0].parent.name
    alone = [run for group in groups for run in group if run.parent.name == name] == runs and name
    if len(runs) == 1:
        return unquote(name) if alone and runs[0].name.startswith("seed") else str(runs[0])
    if alone:
        return f"{unquote(name)}, {len(runs)} seeds"
    return f"{runs[0]} and others, {len(runs)} seeds"
