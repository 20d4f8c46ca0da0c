"""What is done with one game: copying, rendering and records."""

import copy
import functools
import pickle
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import hearts_env
from benchmarks import peers
from benchmarks.timing import Figure, Stopwatch, repeated

RECORDS, BATCH = 200, 1024


def _env_after(steps: int, **settings: Any) -> hearts_env.HeartsEnv:
    env = hearts_env.env(deals=1, **settings)
    env.reset(seed=0, options={"deal_index": 0})
    for _ in range(steps):
        env.step(env.game.legal_actions[0])
    return env


def _openspiel_after(steps: int) -> Any:
    state = peers.dealt_state()
    for _ in range(steps):
        if legal := state.legal_actions():
            state.apply_action(legal[0])
    return state


def _branch(tables: hearts_env.Tables, rows: np.ndarray, moves: np.ndarray, observe: bool) -> None:
    tables.select(rows).step(moves, observe)


def figures(watch: Stopwatch) -> Iterator[Figure]:
    def figure(
        name: str, call: Callable[[], object], unit: str, peer: Figure | None = None, units: int = 1
    ) -> Figure:
        return Figure(name, watch.rate(repeated(call, 20 if units == 1 else 1, units)), unit, peer)

    env, theirs = _env_after(30, render_mode="ansi"), _openspiel_after(30)
    clone = figure("OpenSpiel's `clone`", theirs.clone, "copies/s")
    game, their_move = env.game, theirs.legal_actions()[0]
    move = game.legal_actions[0]
    yield figure("`Game.clone`", game.clone, "copies/s", clone)
    stepped = figure("OpenSpiel's", lambda: theirs.clone().apply_action(their_move), "steps/s")
    yield figure("`Game.clone` and `step`", lambda: game.clone().step(move), "steps/s", stepped)
    rows, moves = np.zeros(BATCH, np.int64), np.full(BATCH, move)
    tables = hearts_env.Tables.from_games([game], threads=1)
    for name, observe in (("with", True), ("without", False)):
        branch = functools.partial(_branch, tables, rows, moves, observe)
        title = f"`select` and `step` of {BATCH:,} tables, {name} observations"
        yield figure(title, branch, "steps/s", stepped, BATCH)
    yield figure("`deepcopy` of the AEC environment", lambda: copy.deepcopy(env), "copies/s", clone)
    pickled = figure("OpenSpiel's", lambda: pickle.loads(pickle.dumps(theirs)), "copies/s")
    yield figure(
        "Pickling it and back", lambda: pickle.loads(pickle.dumps(env)), "copies/s", pickled
    )

    text = figure("OpenSpiel's `str`", theirs.to_string, "frames/s")
    yield figure("Rendering `ansi`", env.render, "frames/s", text)
    pictured = _env_after(30, render_mode="rgb_array")
    yield figure("Rendering `rgb_array`", pictured.render, "frames/s")

    record, finished = _env_after(64).record(), _openspiel_after(64)
    serialized = finished.serialize()
    writing = figure("OpenSpiel's `serialize`", finished.serialize, "deals/s")
    reading = figure(
        "OpenSpiel's `deserialize_state`",
        lambda: peers.GAME.deserialize_state(serialized),
        "deals/s",
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "deals.jsonl")

        def save() -> None:
            hearts_env.save_records(path, [record] * RECORDS, overwrite=True)

        yield figure("Saving records", save, "deals/s", writing, RECORDS)
        yield figure(
            "Loading and checking records",
            lambda: hearts_env.load_records(path),
            "deals/s",
            reading,
            RECORDS,
        )
    yield figure("Replaying a record", record.replay, "deals/s", reading)
