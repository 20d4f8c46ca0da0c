"""A run from start to finish: updates until the budget is spent or a signal asks to stop."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch

from hearts_env import HeartsError

from .checkpoint import Progress
from .config import Config
from .display import Display
from .hardware import choose_hardware, one_thread
from .learner import Learner
from .locations import snapshots
from .lookahead import Lookahead
from .model import Networks
from .monitor import Monitor
from .ppo import PPO
from .run_folder import RunFolder, check_unused
from .starting import Start, new_start, resumed_start
from .team import Team, join_team, under_torchrun


def train(config: Config, out: Path) -> int:
    """Start a run in the new folder `out`. Returns the exit status: 0, or 128 + a signal."""
    if not _is_leader():
        return _join_and_follow()
    check_unused(out)
    start = new_start(config)
    folder = RunFolder.create(out, start.config)
    with folder.locked():
        return _lead(folder, start)


def resume(run: Path, settings: Mapping[str, Any] | None = None) -> int:
    """Carry on from a run's latest checkpoint. A larger budget in `settings` extends it."""
    if not _is_leader():
        return _join_and_follow()
    folder = RunFolder(run)
    with folder.locked():
        start = resumed_start(run, settings or {})
        if _spent(start.config, start.progress) >= 1:
            _say(f"{run} has used its budget. To extend it, set more minutes or deals with --set.")
        return _lead(folder, start)


def follow(team: Team) -> None:
    """Train as a rank other than the leader."""
    start = team.share(None)
    with _new_learner(start, team) as learner:
        _run_updates(learner, start, None, time.monotonic())


def _is_leader() -> bool:
    return not under_torchrun() or int(os.environ["RANK"]) == 0


def _join_and_follow() -> int:
    with join_team(0) as team:
        follow(team)
    return 0


def _lead(folder: RunFolder, start: Start) -> int:
    began = time.monotonic()
    _say(f"Training in {folder.path}. Ctrl-C saves and stops.")
    try:
        folder.rewind(start.config, start.progress.updates)
        with (
            join_team(start.config.workers or 1) as team,
            _new_learner(team.share(start), team) as learner,
        ):
            with Display(str(folder.path)) as display:
                monitor = Monitor(folder, start, learner, display)
                stopped_by = _run_updates(learner, start, monitor, began)
            if not stopped_by:
                print(monitor.final_report())
    except (HeartsError, OSError) as error:
        saved = snapshots(folder.path)
        intact = f"The last good checkpoint is {saved[-1]}." if saved else "Nothing was saved yet."
        raise HeartsError(
            f"Training stopped: {error}\n{intact} Carry on with: hearts-train resume {folder.path}"
        ) from None
    if stopped_by:
        _say(f"Saved. Carry on with: hearts-train resume {folder.path}")
        return 128 + stopped_by
    print(f"Saved as {folder.path}, which is now a policy's name for `hearts` and `load_policy`.")
    return 0


@contextlib.contextmanager
def _new_learner(start: Start, team: Team) -> Iterator[Learner]:
    config = start.config
    networks = Networks(config.network, config.game_rules.players)
    networks.load_state_dict(start.weights)
    method = Lookahead if config.lookahead.comparisons else PPO
    learner = method(config, networks, choose_hardware(config.device, config.precision), team)
    if start.trainer_state:
        learner.restore(start.trainer_state)
    with contextlib.closing(learner.league), one_thread():
        yield learner


def _run_updates(learner: Learner, start: Start, monitor: Monitor | None, began: float) -> int:
    """Returns the number of the signal that stopped the run, or 0 once the budget is spent."""
    config, progress, team = start.config, start.progress, learner.team
    seconds_before, stopped_by = progress.seconds, 0
    with _noting_signals() as signals:
        while not stopped_by and _spent(config, progress) < 1:
            update_began = time.monotonic()
            metrics = learner.update(progress.updates + 1, _spent(config, progress))

            # Every rank must see the same clock and the same signal, to stop at the same update.
            seconds = seconds_before + time.monotonic() - began
            mine = torch.tensor([*metrics.values(), bool(signals)], dtype=torch.float64)
            team.average([mine])
            metrics = dict(zip(metrics, mine[:-1].tolist(), strict=True))
            decisions = round(metrics["decisions"] * team.size)
            progress.updates += 1
            progress.deals += config.ppo.deals_per_update
            progress.decisions += decisions
            progress.seconds = team.share(seconds)
            spent = min(1.0, _spent(config, progress))
            if mine[-1] and spent < 1:
                stopped_by = signals[0] if signals else signal.SIGTERM
            if monitor:
                row = {"update": progress.updates, "progress": spent, **metrics}
                row |= progress.model_dump(include={"deals", "decisions", "seconds"})
                row["decisions_per_second"] = decisions / (time.monotonic() - update_began)
                monitor.after_update(row, progress, last=bool(stopped_by) or spent == 1)
    return stopped_by


def _spent(config: Config, progress: Progress) -> float:
    """The share of the budget used."""
    if config.minutes:
        return progress.seconds / 60 / config.minutes
    return progress.deals / (config.deals or 1)


@contextlib.contextmanager
def _noting_signals() -> Iterator[list[int]]:
    """Let Ctrl-C and SIGTERM wait for the end of the update, where there is a state to save."""
    received: list[int] = []
    with contextlib.ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            with contextlib.suppress(ValueError):  # Only the main thread may handle signals.
                before = signal.signal(number, lambda number, _: received.append(number))
                stack.callback(signal.signal, number, before)
        yield received


def _say(message: str) -> None:
    print(message, file=sys.stderr)
