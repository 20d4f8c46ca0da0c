"""Our trainer beside sb3-contrib's MaskablePPO, each using two cores."""

import collections
import multiprocessing
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.timing import Figure, Stopwatch

SECONDS_PER_STOPWATCH_SECOND = 40
WARM_UP_UPDATES = 5
RANKS = 8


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


def _rank_share(rank: int, ends: list[socket.socket], updates: int) -> tuple[float, float]:
    """Of one rank's processor time: the optimiser's steps, and their sums over the ranks."""
    import torch

    from hearts_training.config import load_config
    from hearts_training.networks.model import Networks
    from hearts_training.system import distributed, soap
    from hearts_training.system.device import one_thread
    from hearts_training.update import Learner

    seconds = collections.Counter[str]()

    def timed(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            seconds[name] -= time.process_time()
            result = function(*arguments, **keywords)
            seconds[name] += time.process_time()
            return result

        return call

    soap.Soap.minimise = timed("step", soap.Soap.minimise)
    torch.autograd.grad = timed("gradient", torch.autograd.grad)
    config = load_config("quick", {"device": "cpu"})
    group = distributed.LocalGroup(
        rank, RANKS, [(e.makefile("rb"), e.makefile("wb")) for e in ends]
    )
    group.add_up = timed("sums", group.add_up)
    with one_thread():
        torch.manual_seed(0)
        learner = Learner(config, Networks(config.network, config.game_rules), group)
        learner.update(1, 0)
        for shard in learner.optimizer._shards.values():  # Past the first steps' frequent bases.
            shard.steps = soap.STEPS_PER_BASIS
        seconds.clear()
        started = time.process_time()
        for number in range(updates):
            learner.update(2 + number, 0)
    whole, step = time.process_time() - started, seconds["step"] - seconds["gradient"]
    return (step - seconds["sums"]) / whole, seconds["sums"] / whole


def optimiser_shares(updates: int) -> list[tuple[float, float]]:
    """For each of RANKS real processes, which need not have a core each."""
    near, far = zip(*(socket.socketpair() for _ in range(1, RANKS)), strict=True)
    jobs = [(rank, ends, updates) for rank, ends in enumerate([near, *([end] for end in far)])]
    with multiprocessing.get_context("spawn").Pool(RANKS) as pool:
        return pool.starmap(_rank_share, jobs, chunksize=1)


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
    by_rank = optimiser_shares(max(1, round(seconds)))
    for name, shares in zip(
        ("The optimiser", "Sums over the ranks"), zip(*by_rank, strict=True), strict=True
    ):
        yield Figure(
            f"{name}, in the busiest of eight", round(100 * max(shares), 1), "% of the time"
        )
