"""How long a new process takes to get going, by the wall clock."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from benchmarks.timing import WINDOWS, Figure, Stopwatch

AEC_STEP = """
import hearts_env
env = hearts_env.env()
env.reset()
env.step(env.last()[0]["action_mask"].argmax())
"""
GYMNASIUM_STEP = """
import gymnasium
env = gymnasium.make("hearts_env:hearts_env/Hearts-v0")
env.step(env.reset()[0]["action_mask"].argmax())
"""
CHAMPION_CARD = """
import hearts_env
env = hearts_env.env()
env.reset()
env.step(hearts_env.load_policy("champion")(env.last()[0]))
"""
CHAMPION_STEP = GYMNASIUM_STEP.replace('-v0"', '-v0", opponents="champion"')
PROGRAMS = {
    "AEC": AEC_STEP,
    "Gymnasium": GYMNASIUM_STEP,
    "AEC, with a card from `champion`": CHAMPION_CARD,
    "Gymnasium, against `champion`": CHAMPION_STEP,
}
OPENSPIEL_STEP = """
from open_spiel.python import rl_environment
env = rl_environment.Environment("hearts")
first = env.reset()
env.step(first.observations["legal_actions"][first.current_player()][:1])
"""


def _seconds(*arguments: str, **variables: str) -> float:
    started = time.perf_counter()
    command = [sys.executable, *arguments]
    subprocess.run(command, env=os.environ | variables, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def _best(*arguments: str) -> float:
    return min(_seconds(*arguments) for _ in range(WINDOWS))


def figures(watch: Stopwatch) -> Iterator[Figure]:
    yield Figure("`hearts --help`", _best("-m", "hearts_env", "--help"), "s")
    peer = Figure("`rl_environment`", _best("-c", OPENSPIEL_STEP), "s")
    for name, program in PROGRAMS.items():
        yield Figure(f"Import to first step, {name}", _best("-c", program), "s", peer)
        with tempfile.TemporaryDirectory() as empty:
            cold = _seconds("-c", program, NUMBA_CACHE_DIR=empty)
        yield Figure("The same, compiling for the first time", cold, "s")
