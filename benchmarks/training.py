"""Our trainer beside sb3-contrib's MaskablePPO, each using two cores."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Figure, Stopwatch

SECONDS_PER_STOPWATCH_SECOND = 40
WARM_UP_UPDATES = 5


def _ours(seconds: float, workers: int) -> float:
    """Decisions a second of a real `quick` run, with its scoring and its checkpoints."""
    from hearts_training.runs.folder import read_metrics

    with tempfile.TemporaryDirectory() as folder:
        settings = [f"minutes={seconds / 60}", f"workers={workers}", "monitor.final_opponents=[]"]
        command = [sys.executable, "-m", "hearts_training", "run", "quick", "--out", folder]
        subprocess.run(
            [*command, *(f"--set={s}" for s in settings)], check=True, capture_output=True
        )
        rows = read_metrics(Path(folder))
    first, last = rows[min(WARM_UP_UPDATES, len(rows) // 2 - 1)], rows[-1]
    return (last["decisions"] - first["decisions"]) / (last["seconds"] - first["seconds"])


def _maskable_ppo(watch: Stopwatch, tuned: bool) -> float:
    import torch
    from sb3_contrib import MaskablePPO

    from examples.sb3_maskable_ppo import SETTINGS, build
    from hearts_env.envs.sb3 import HeartsVecEnv

    model = build(0) if tuned else MaskablePPO("MlpPolicy", HeartsVecEnv(8, **SETTINGS), seed=0)
    rates = []
    for threads in (2, 1):  # It gets whichever suits it better.
        torch.set_num_threads(threads)
        rates.append(watch.rate(lambda: model.learn(1).num_timesteps, time.perf_counter))
    return max(rates)


def figures(watch: Stopwatch) -> Iterator[Figure]:
    unit, seconds = "decisions/s", watch.seconds * SECONDS_PER_STOPWATCH_SECOND
    stock = Figure("MaskablePPO at its defaults", _maskable_ppo(watch, tuned=False), unit)
    yield stock
    rate = _maskable_ppo(watch, tuned=True)
    tuned = Figure("MaskablePPO as in our example", rate, unit)
    yield tuned
    yield Figure("`quick`, one core", _ours(seconds, 1), unit, tuned)
    both = _ours(seconds, 2)
    yield Figure("`quick`, two cores", both, unit, tuned)
    yield Figure("`quick`, two cores", both, unit, stock)
