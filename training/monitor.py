"""The leader's side of a run: scoring the network, logging, and saving checkpoints."""

import platform
import time
from collections.abc import Sequence
from typing import Any

import torch

from hearts_env import HeartsError
from hearts_env.evaluation import evaluate
from hearts_env.evaluation.report import printable

from .checkpoint import TRAINER_FILE, WEIGHTS_FILE, Description, Progress, current_versions
from .display import Display, edge_text
from .learner import Learner
from .policy import ModulePolicy
from .run_folder import RunFolder
from .starting import Start

# The best checkpoint is chosen on the first seed, so the figures reported come from another.
MONITOR_SEED = 1_000_001
FINAL_SEED = 1_000_002
FIRST_CHECKPOINT_SECONDS = 10
"""The wait doubles from this to `every_seconds`, as a new network changes fastest."""


class Monitor:
    def __init__(self, folder: RunFolder, start: Start, learner: Learner, display: Display) -> None:
        self._folder, self._start, self._learner, self._display = folder, start, learner, display
        self._settings = start.config.monitor
        self._wait = min(FIRST_CHECKPOINT_SECONDS, self._settings.every_seconds)
        self._due = time.monotonic() + self._wait

    def after_update(self, row: dict[str, Any], progress: Progress, last: bool) -> None:
        saving = last or time.monotonic() >= self._due
        if saving:
            self._wait = min(2 * self._wait, self._settings.every_seconds)
            self._due = time.monotonic() + self._wait
            if not all(weight.isfinite().all() for weight in self._learner.networks.parameters()):
                raise HeartsError("The weights are not finite. Try a lower ppo.learning_rate.")
            seats = self._start.config.opponents.learner_seats or self._learner.rules.players // 2
            settings = self._settings
            row["edges"] = self._score(settings.opponents, settings.deals, MONITOR_SEED, seats)
            edge = next((score["edge"] for score in row["edges"].values()), None)
            if edge is None or progress.best_edge is None or edge >= progress.best_edge:
                progress.best_update, progress.best_edge = progress.updates, edge
        self._folder.log(row)
        if saving:
            self._save(progress, row["edges"])
        self._display.show(row)

    def final_report(self) -> str:
        deals = self._settings.final_deals
        seats: int | str = self._start.config.opponents.learner_seats or "all"
        scores = self._score(self._settings.final_opponents, deals, FINAL_SEED, seats)
        self._folder.save_results(scores)
        lines = [f"  {edge_text(score):>14}  {printable(name)}" for name, score in scores.items()]
        heading = f"Edge in points per deal, with 95% intervals, on {deals:,} fresh deals:"
        return "\n".join([heading, *lines] if scores else [])

    def _score(
        self, opponents: Sequence[str], deals: int, seed: int, seats: int | str
    ) -> dict[str, Any]:
        rules = self._learner.rules.replace(deals=1)
        policy = ModulePolicy(
            self._learner.networks.policy.eval(), rules, hardware=self._learner.hardware
        )
        scores = {}
        for name in opponents:
            result = evaluate(policy, name, rules=rules, deals=deals, seats=seats, seed=seed)
            scores[name] = {key: result[key] for key in ("edge", "ci95", "deals", "seed")}
            scores[name]["seats"] = seats
        return scores

    def _save(self, progress: Progress, edges: dict[str, Any]) -> None:
        config, learner = self._start.config, self._learner
        device = learner.hardware.device
        processor = torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"
        precision = "bfloat16" if learner.hardware.bfloat16 else "float32"
        description = Description(
            versions=current_versions(),
            rules=config.game_rules.to_dict(),
            config=config.to_dict(),
            progress=progress,
            hardware=f"{learner.team.size} x {platform.machine()} {processor}, {precision}",
            results=edges,
            earlier_runs=self._start.earlier_runs,
        )
        files = {WEIGHTS_FILE: learner.networks.state_dict(), TRAINER_FILE: learner.tensors()}
        self._folder.save(description, files, self._settings.keep)
