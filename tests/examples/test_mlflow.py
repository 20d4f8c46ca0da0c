import importlib.util
import json
import os
import sqlite3
import subprocess
import sys

import pytest

pytest.importorskip("torch")
if not importlib.util.find_spec("mlflow"):  # Only the example may import it.
    pytest.skip("needs mlflow", allow_module_level=True)

from tests.examples.short_run import SMALL_RUN

# Any look-up or connection ends the process before it is made.
OFFLINE = f"""
import os, sys

def guard(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        print(event, arguments, file=sys.stderr, flush=True)
        os._exit(3)

sys.addaudithook(guard)
from examples import mlflow_tracking as example
from mlflow.telemetry.utils import is_telemetry_disabled

assert is_telemetry_disabled()
example.SETTINGS |= {SMALL_RUN!r}
example.main(["--out", sys.argv[1], "--deals", "48"])
"""


def test_every_update_is_logged_and_no_connection_is_made(tmp_path, pytestconfig):
    # MLflow keeps quiet by itself wherever it sees a test or CI, which would prove nothing.
    kept = ("PATH", "HOME", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "SYSTEMROOT", "OMP_NUM_THREADS")
    done = subprocess.run(
        [sys.executable, "-c", OFFLINE, tmp_path / "out"],
        cwd=pytestconfig.rootpath,
        env={name: os.environ[name] for name in kept if name in os.environ},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    lines = (tmp_path / "out/run/metrics.jsonl").read_text().splitlines()
    edges = [(row["deals"], row["edges"]["heuristic"]["edge"]) for row in map(json.loads, lines)]
    query = "SELECT step, value FROM metrics WHERE key = 'edge/heuristic' ORDER BY step"
    store = sqlite3.connect(tmp_path / "out/mlflow.db")
    assert store.execute(query).fetchall() == edges and len(edges) == 3
    store.close()
    assert list((tmp_path / "out/artifacts").glob("*/artifacts/results.json"))
