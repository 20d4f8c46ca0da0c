import pytest

from hearts_training.trainer import train
from tests.training.tiny import tiny


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    """A run for tests that only read it."""
    run = tmp_path_factory.mktemp("runs") / "tiny"
    assert train(tiny({"monitor.every_seconds": 0.001}, deals=128), run) == 0
    return run
