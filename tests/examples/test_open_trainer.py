"""The examples of a network, an algorithm and a curriculum of one's own."""

import pytest

pytest.importorskip("torch")

from examples import curriculum, deep_monte_carlo
from hearts_training import train
from tests.examples.short_run import SMALL_RUN


def test_the_gru_learns_who_holds_the_queen_beside_its_play(tmp_path, monkeypatch, pytestconfig):
    monkeypatch.chdir(pytestconfig.rootpath)
    settings = SMALL_RUN | {"deals": 32, "monitor.final_opponents": [], "monitor.opponents": []}
    run = train("examples/token_gru.toml", out=tmp_path, overrides=settings)
    assert all(0 < row["extra_loss"] < 0.2 for row in run.metrics)
    assert type(run.policy().module).__name__ == "TrickReader"


def test_deep_monte_carlo_soon_beats_random_play():
    results = deep_monte_carlo.main(["--deals", "1536", "--eval-deals", "30"])
    assert results["random"]["ci95"][0] > 2


def test_the_curriculum_moves_up_only_from_a_level_that_it_has_beaten(tmp_path, monkeypatch):
    small = {"training.deals_per_update": 64, "training.minibatches": 6, "monitor.deals": 40}
    monkeypatch.setattr(
        curriculum,
        "SETTINGS",
        curriculum.SETTINGS | SMALL_RUN | small | {"monitor.final_opponents": []},
    )
    run = curriculum.main(["--out", str(tmp_path), "--deals", "1920"])
    scores = [next(iter(row["edges"].items())) for row in run.metrics if "edges" in row]
    levels = [int(name.removeprefix("level:")) for name, _ in scores]
    for (_, score), level, later in zip(scores, levels, levels[1:], strict=False):
        assert later > level if score["ci95"][0] > 0 else later == level
    assert levels[0] == 1 < levels[-1] and run.metrics[-1]["progress"] == 1
