"""A checkpoint: a folder with `model.json` and `model.safetensors`. Nothing in it is a pickle."""

import hashlib
import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pydantic
import safetensors.torch
from torch import Tensor

from hearts_env import OBSERVATION_VERSION, HeartsError, Rules
from hearts_env.nn.features import FEATURES_VERSION
from hearts_env.storage import atomic_write, write_durably

from .config import Config, parse_config
from .locations import DESCRIPTION_FILE

CHECKPOINT_FORMAT = 1
WEIGHTS_FILE = "model.safetensors"
TRAINER_FILE = "trainer.safetensors"
MAX_DESCRIPTION_BYTES = 2**22

Tensors = dict[str, Tensor]


class Progress(pydantic.BaseModel):
    updates: int = 0
    deals: int = 0
    decisions: int = 0
    seconds: float = 0.0
    best_update: int = 0
    best_edge: float | None = None


class Description(pydantic.BaseModel):
    """The contents of `model.json`."""

    format: int = CHECKPOINT_FORMAT
    versions: dict[str, int | str] = {}
    rules: dict[str, Any]
    config: dict[str, Any]
    progress: Progress = Progress()
    hardware: str = ""
    results: dict[str, Any] = {}
    earlier_runs: list[dict[str, Any]] = []
    """The config, progress and hardware of the runs that this one started from, oldest first."""
    sha256: dict[str, str] = {}


def current_versions() -> dict[str, int | str]:
    packages = {name: version(name) for name in ("hearts-env", "torch")}
    return {"features": FEATURES_VERSION, "observation": OBSERVATION_VERSION, **packages}


def write_checkpoint(folder: Path, description: Description, files: dict[str, Tensors]) -> None:
    """Make `folder`, with the tensors of each file name in `files`."""
    folder.mkdir()
    digests = {}
    for name, tensors in files.items():
        content = safetensors.torch.save({k: v.cpu().contiguous() for k, v in tensors.items()})
        write_durably(folder / name, content)
        digests[name] = hashlib.sha256(content).hexdigest()
    text = description.model_copy(update={"sha256": digests}).model_dump_json(indent=2)
    write_durably(folder / DESCRIPTION_FILE, f"{text}\n".encode())


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.description = self._read_description()
        try:
            self.config: Config = parse_config(self.description.config)
            self.rules = Rules(**self.description.rules)
        except HeartsError as error:
            raise self.damaged(str(error)) from None

    def tensors(self, name: str = WEIGHTS_FILE) -> Tensors:
        if not (self.folder / name).is_file():
            raise self.damaged(f"{name} is missing.")
        content = (self.folder / name).read_bytes()
        if hashlib.sha256(content).hexdigest() != self.description.sha256.get(name):
            raise self.damaged(f"{name} does not match its checksum in {DESCRIPTION_FILE}.")
        try:
            return safetensors.torch.load(content)
        except safetensors.SafetensorError as error:
            raise self.damaged(f"{name}: {error}") from None

    def pack(self, folder: Path) -> None:
        """Write a copy to share: half-precision weights, and no trainer state or local path."""
        weights = {k: v.half() if v.is_floating_point() else v for k, v in self.tensors().items()}
        description = self.description.model_copy(deep=True)
        for config in (description.config, *(run["config"] for run in description.earlier_runs)):
            if Path(config.get("start_from", "")).is_absolute():
                del config["start_from"]  # `earlier_runs` says what it was.
        with atomic_write(folder) as partial:
            write_checkpoint(partial, description, {WEIGHTS_FILE: weights})

    def misfit(self, rules: Rules) -> str | None:
        """Why this network cannot play under `rules`, if it cannot.

        The length of the match does not matter, nor do rules that only narrow the legal cards.
        """
        trained, wanted = self.rules.to_dict(), rules.to_dict()
        differing = [
            name
            for name in ("players", "removed", "points", "no_tricks_bonus")
            if trained[name] != wanted[name]
        ]
        # Adding and subtracting the moon give the same margins.
        moons = {trained["moon"], wanted["moon"]}
        if len(moons) > 1 and ("off" in moons or wanted["moon"] == "choose"):
            differing.append("moon")
        offsets = [{offset % r.players for offset in r.pass_cycle} for r in (self.rules, rules)]
        if not offsets[1] <= offsets[0]:
            differing.append("pass_cycle")
        if any(rules.pass_cycle) and trained["pass_count"] != wanted["pass_count"]:
            differing.append("pass_count")
        if not differing:
            return None
        return f"it was trained for {self.rules!r}, which differs in {', '.join(differing)}"

    def damaged(self, reason: str) -> HeartsError:
        return HeartsError(f"The checkpoint {self.folder} is damaged: {reason}")

    def _read_description(self) -> Description:
        path = self.folder / DESCRIPTION_FILE
        if path.stat().st_size > MAX_DESCRIPTION_BYTES:
            raise self.damaged(f"{DESCRIPTION_FILE} is over {MAX_DESCRIPTION_BYTES:,} bytes.")
        try:
            data = json.loads(path.read_text(encoding="utf-8-sig"))
            newer = (
                data["format"] > CHECKPOINT_FORMAT
                or data["versions"]["features"] > FEATURES_VERSION
            )
            if not newer:
                return Description.model_validate(data)
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            reason = f"{error} is missing" if isinstance(error, KeyError) else error
            raise self.damaged(f"{DESCRIPTION_FILE}: {reason}") from None
        raise HeartsError(
            f"The checkpoint {self.folder} has a newer format than this hearts-env reads (format "
            f"{CHECKPOINT_FORMAT}, features {FEATURES_VERSION}). Upgrade hearts-env."
        )


def with_prefix(prefix: str, tensors: Tensors) -> Tensors:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def under_prefix(prefix: str, tensors: Tensors) -> Tensors:
    start = f"{prefix}."
    return {k.removeprefix(start): v for k, v in tensors.items() if k.startswith(start)}
