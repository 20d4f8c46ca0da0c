"""Where checkpoints are, by name or path. This imports no torch."""

import os
from importlib import resources
from pathlib import Path

from hearts_env import HeartsError

DESCRIPTION_FILE = "model.json"
CONFIG_FILE = "config.toml"


def shipped_checkpoints() -> dict[str, Path]:
    folder = Path(str(resources.files("hearts_env.checkpoints")))
    return {path.parent.name: path.parent for path in sorted(folder.glob(f"*/{DESCRIPTION_FILE}"))}


def snapshot_folder(run: Path, update: int) -> Path:
    return run / "checkpoints" / f"update-{update:08d}"


def snapshots(run: Path) -> list[Path]:
    """A run's checkpoints, oldest first."""
    return sorted(path.parent for path in run.glob(f"checkpoints/update-*/{DESCRIPTION_FILE}"))


def find_checkpoint(name: str) -> Path | None:
    """The folder for a shipped name, a checkpoint or one of its files, a run, or `RUN/best`."""
    if shipped := shipped_checkpoints().get(name.lower()):
        return shipped
    path = Path(os.path.expanduser(name))
    if not os.path.exists(path):
        is_alias = path.name in ("best", "latest") and os.path.isfile(path.parent / CONFIG_FILE)
        return _of_run(path.parent, path.name == "best") if is_alias else None
    folder = path.parent if path.stem == "model" and path.is_file() else path
    if (folder / DESCRIPTION_FILE).is_file():
        return folder
    if (folder / CONFIG_FILE).is_file() or snapshots(folder):
        return _of_run(folder, best=False)
    raise HeartsError(
        f"{path} is neither a run nor a checkpoint, which is a folder with {DESCRIPTION_FILE} and "
        "model.safetensors. Pickles, such as .pt files, are never opened."
    )


def _of_run(run: Path, best: bool) -> Path:
    if not (saved := snapshots(run)):
        raise HeartsError(f"The run {run} has no checkpoint yet.")
    if not best:
        return saved[-1]
    from .checkpoint import Checkpoint

    folder = snapshot_folder(run, Checkpoint(saved[-1]).description.progress.best_update)
    if folder not in saved:
        raise HeartsError(f"The run's best checkpoint, {folder}, is gone.")
    return folder
