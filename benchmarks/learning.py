"""How well each library's example learns in a given processor time, on one thread.

python -m benchmarks.learning run plain_ppo --seconds 300 --seed 0   # adds a line to RESULTS
python -m benchmarks.learning report                                 # the table and the plot

It stands apart from `python -m benchmarks`, as some libraries need an environment of their own.
"""

import argparse
import collections
import contextlib
import functools
import importlib
import json
import os
import time
from pathlib import Path
from typing import Any

# One core means one thread in the numerical libraries too, which read this as they load.
os.environ["OMP_NUM_THREADS"] = "1"

import hearts_env

RESULTS = Path(__file__).with_name("learning.jsonl")
MARKS = (4, 8, 15, 30, 60, 120, 240, 420)
"""The seconds after which a run is scored for its curve."""
CURVE_DEALS, FINAL_DEALS = 200, 2000
CURVE_SEED, FINAL_SEED = 10_000, 20_000
"""With the run's own seed added, so that each run meets other deals."""

Result = dict[str, Any]


class TrainingClock:
    """Stands in for an example's `time`. It counts child processes, and leaves out scoring."""

    def __init__(self) -> None:
        self._left_out: float | None = None

    def process_time(self) -> float:
        """Seconds since the first reading, which is when the example starts to train."""
        spent = _seconds_spent()
        if self._left_out is None:
            self._left_out = spent
        return spent - self._left_out

    def set_back(self, seconds: float) -> None:
        self._left_out = _seconds_spent() - seconds


def _seconds_spent() -> float:
    own = time.process_time()
    return own + _seconds_of_descendants(int(own))


@functools.lru_cache(maxsize=1)
def _seconds_of_descendants(second: int) -> float:
    """Such as Ray's daemons, as Linux lists them. That is slow, so it is read once a `second`."""
    children, ticks = collections.defaultdict(list), {}
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):  # It has just ended.
            fields = (path / "stat").read_bytes().rpartition(b")")[2].split()
            children[int(fields[1])].append(int(path.name))
            ticks[int(path.name)] = sum(map(int, fields[11:15]))
    family = children[os.getpid()]
    for member in family:
        family += children[member]
    return sum(ticks[member] / os.sysconf("SC_CLK_TCK") for member in family)


def _score(policy: Any, deals: int, seed: int) -> Result:
    return hearts_env.evaluate(policy, "heuristic", deals=deals, seed=seed, workers=1)


def measure(name: str, seconds: float, seed: int, final_deals: int = FINAL_DEALS) -> Result:
    """Train one example. Its last network is the one scored: no checkpoint is chosen."""
    example: Any = importlib.import_module(f"examples.{name}")
    example.train(min(seconds, 0.5), seed)  # So that compiling is not counted.
    clock, marks, curve = TrainingClock(), [mark for mark in MARKS if mark < seconds], []

    def watch(policy: Any) -> None:
        if marks and (now := clock.process_time()) >= marks[0]:
            marks[:] = [mark for mark in marks if mark > now]
            edge = _score(policy, CURVE_DEALS, CURVE_SEED + seed)["edge"]
            curve.append([round(now, 1), round(edge, 3)])
            clock.set_back(now)

    example.time = clock
    try:
        policy, steps = example.train(seconds, seed, watch)
    finally:
        example.time = time
    final = _score(policy, final_deals, FINAL_SEED + seed)
    run = {"example": name, "seed": seed, "seconds": seconds, "steps": steps, "deals": final_deals}
    edge = {"edge": round(final["edge"], 3), "ci95": [round(end, 3) for end in final["ci95"]]}
    return run | edge | {"curve": curve, "release": hearts_env.__version__}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--results", type=Path, default=RESULTS)
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run")
    run.add_argument("example", help="a file of examples/, without .py")
    run.add_argument("--seconds", type=float, default=300)
    run.add_argument("--seed", type=int, default=0)
    report = commands.add_parser("report")
    report.add_argument("--plot", type=Path, default=Path("docs/images/libraries.png"))
    options = parser.parse_args(arguments)
    if options.command == "run":
        print(line := json.dumps(measure(options.example, options.seconds, options.seed)))
        with options.results.open("a", encoding="utf-8") as file:
            print(line, file=file)
    else:
        from benchmarks.learning_report import draw, read_runs, table

        runs = read_runs(options.results)
        print(table(runs))
        draw(runs, options.plot)


if __name__ == "__main__":
    main()
