"""Writing and reading datasets, and the text of a decision."""

import functools
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import hearts_env
from benchmarks.timing import Figure, Stopwatch, repeated

DEALS = {"heuristic": 16_384, "champion": 2048}
"""Enough for the start and the end, when a core waits, to count for little."""
REPLY = "Left led a diamond and the **QS** is still out, so I'd keep the ace.\nAnswer: 6♦"


def _write(path: Path, policy: str) -> int:
    path.unlink(missing_ok=True)
    return hearts_env.write_dataset(path, policy, deals=DEALS[policy], workers=2)["decisions"]


def _read(path: Path, form: str) -> int:
    batches = hearts_env.load_dataset(path, form, batch_size=4096)
    return sum(len(batch["action"]) for batch in batches)


def figures(watch: Stopwatch) -> Iterator[Figure]:
    """Writing is timed by the wall clock, so the machine must be idle."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "decisions.parquet")
        for policy in DEALS:
            rate = watch.rate(functools.partial(_write, path, policy), time.perf_counter)
            yield Figure(f"`write_dataset` from `{policy}`, two cores", rate, "decisions/s")
        size = path.stat().st_size / hearts_env.dataset_info(path)["decisions"]
        yield Figure("A decision on disk", size, "bytes")
        for form in ("tokens", "vector"):
            rate = watch.rate(functools.partial(_read, path, form))
            yield Figure(f"`load_dataset` in batches, {form}", rate, "decisions/s")

    game = hearts_env.Game(seed=0, observation="text")
    for _ in range(38):
        game.step(game.legal_actions[0])
    yield Figure(
        "A text observation", watch.rate(repeated(lambda: game.observe(0), 20)), "prompts/s"
    )
    read = functools.partial(hearts_env.read_action, REPLY, [1] * 52)
    yield Figure("`read_action`", watch.rate(repeated(read, 20)), "replies/s")
