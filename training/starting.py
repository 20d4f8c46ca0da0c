"""What a run starts from: fresh weights, another run's weights, or its own latest checkpoint."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from hearts_env import HeartsError, load_policy
from hearts_env.errors import shown
from hearts_env.threads import thread_count

from .catalogue import open_checkpoint
from .checkpoint import TRAINER_FILE, Checkpoint, Progress, Tensors
from .config import Config, NetworkConfig, load_config
from .hardware import choose_hardware
from .locations import CONFIG_FILE, shipped_checkpoints, snapshots
from .model import Networks, adopt_weights, load_networks

MOST_DEFAULT_WORKERS = 8
CRITIC_KEYS = {"critic", "critic_suit"}
FIXED_FOR_A_RUN = ("seed", "start_from", "objective", "game_rules", "network")


@dataclasses.dataclass
class Start:
    """The leader hands this to every rank, so the others need no files."""

    config: Config
    weights: Tensors
    trainer_state: Tensors | None = None
    progress: Progress = dataclasses.field(default_factory=Progress)
    earlier_runs: list[dict[str, Any]] = dataclasses.field(default_factory=list)


def new_start(config: Config) -> Start:
    """Check everything that the config names, and settle what it leaves open."""
    changes: dict[str, Any] = {}
    if config.workers is None:
        on_cpu = choose_hardware(config.device).device.type == "cpu"
        most = min(thread_count(), MOST_DEFAULT_WORKERS, config.ppo.deals_per_update)
        changes["workers"] = most if on_cpu else 1
    source = (
        None if config.start_from is None else open_checkpoint(config.start_from, config.game_rules)
    )
    if source:
        changes["network"] = _inherited_network(config.network, source)
        if source.folder not in shipped_checkpoints().values():
            changes["start_from"] = str(source.folder.absolute())
    config = config.model_copy(update=changes)
    _check_names(config)

    torch.manual_seed(config.seed)
    networks = Networks(config.network, config.game_rules.players)
    if not source:
        return Start(config, networks.state_dict())
    inherited, same_seats = load_networks(source), source.rules.players == config.game_rules.players
    adopt_weights(networks.policy, inherited.policy.state_dict())
    if config.network == source.config.network:
        adopt_weights(networks.critic, inherited.critic.state_dict())
    if same_seats:
        networks.belief = inherited.belief
    parent = source.description
    history = [*parent.earlier_runs, parent.model_dump(include={"config", "progress", "hardware"})]
    return Start(config, networks.state_dict(), earlier_runs=history)


def _inherited_network(asked: NetworkConfig, source: Checkpoint) -> NetworkConfig:
    for key in sorted(asked.model_fields_set - CRITIC_KEYS):
        if getattr(asked, key) != getattr(source.config.network, key):
            raise HeartsError(
                f"network.{key} differs from that of start_from, {source.folder}. Leave it out: "
                "only the critic can be replaced."
            )
    if not asked.model_fields_set & CRITIC_KEYS:
        return source.config.network
    return source.config.network.model_copy(update=asked.model_dump(include=CRITIC_KEYS))


def resumed_start(run: Path, settings: Mapping[str, Any]) -> Start:
    config = load_config(run / CONFIG_FILE, settings)
    if not (saved := snapshots(run)):
        return new_start(config)
    latest = Checkpoint(saved[-1])
    for name in FIXED_FOR_A_RUN:
        if getattr(config, name) != getattr(latest.config, name):
            raise HeartsError(
                f"{name.removeprefix('game_')} cannot change within a run. Start a new run with "
                f"start_from = {shown(str(run))}."
            )
    _check_names(config)
    return Start(
        config,
        load_networks(latest).state_dict(),
        latest.tensors(TRAINER_FILE),
        latest.description.progress,
        latest.description.earlier_runs,
    )


def _check_names(config: Config) -> None:
    """A misspelt opponent should not come to light only as a long run ends."""
    choose_hardware(config.device)
    for key, names in (
        ("opponents.named", config.opponents.named),
        ("monitor.opponents", config.monitor.opponents),
        ("monitor.final_opponents", config.monitor.final_opponents),
    ):
        for name in names:
            try:
                load_policy(name, config.game_rules).close()
            except HeartsError as error:
                raise HeartsError(f"{key}: {error}") from None
