"""A run keeps the checkpoints that it began with, and its results say which they were."""

import json
import shutil
from pathlib import Path

import pytest

import hearts_env
from hearts_env.nn.catalogue import manifest, open_checkpoint, snapshots
from hearts_training import resume, train
from tests.training.test_checkpoint import edit
from tests.training.tiny import TINY, same_weights


def against(*names):
    watched = {"opponents": names, "final_opponents": names, "deals": 2, "final_deals": 2}
    return {"deals": 16, "monitor": watched, "opponents.named": dict.fromkeys(names, 1)}


def results(run):
    return list(json.loads((run.path / "results.json").read_text()).values())


def test_results_name_the_release_and_each_checkpoint_and_no_local_path(finished_run, tmp_path):
    twin = shutil.copytree(finished_run, tmp_path / "tiny")
    names = "champion", "random", str(finished_run), str(twin)
    run = train(TINY, out=tmp_path / "run", overrides=against(*names))
    champion, random, *own = results(run)
    assert champion["checkpoint"] == {
        "name": "champion_v2",
        "sha256": open_checkpoint("champion_v2").sha256,
    }
    assert (random["checkpoint"], random["release"]) == (None, hearts_env.__version__)
    assert [each["checkpoint"]["name"] for each in own] == ["tiny/checkpoints/update-00000008"] * 2
    assert str(tmp_path.parent) not in (run.path / "results.json").read_text()


def test_a_run_keeps_its_champion_when_a_release_brings_another(tmp_path, monkeypatch):
    run = train(TINY, out=tmp_path, overrides=against("champion", "level:9"))
    monkeypatch.setitem(manifest(), "champion", ["champion_fast"])
    seen = []
    look = [lambda metrics: seen.append(open_checkpoint("champion").folder.name)]
    run = resume(run, overrides={"deals": 32}, callbacks=look)
    assert [each["checkpoint"]["name"] for each in results(run)] == ["champion_v2"] * 2
    assert seen == ["champion_fast"]


@pytest.mark.parametrize(
    ("release", "rules", "champion"),
    [
        ("0.1.0", "standard", "champion_v1"),
        ("0.1.0", "omnibus", "champion_omnibus"),
        ("0.2.0", "omnibus", "champion_any_rules"),
    ],
)
def test_a_run_of_an_earlier_release_keeps_that_releases_champion(
    release, rules, champion, tmp_path
):
    def as_released(description):
        del description["champion"]
        description["versions"]["hearts-env"] = release

    run = train(
        TINY, out=tmp_path, overrides=against("champion") | {"rules": rules, "monitor.keep": 0}
    )
    edit(*snapshots(tmp_path), as_released)
    for deals in (32, 48):
        assert results(resume(run, overrides={"deals": deals}))[0]["checkpoint"]["name"] == champion


def test_a_run_keeps_its_opponent_and_teacher_when_their_run_has_gone(finished_run, tmp_path):
    other = Path(shutil.copytree(finished_run, tmp_path / "other"))
    settings = against(str(other)) | {"distillation.teachers": {other: 1}, "training.decay_from": 1}
    whole = train(TINY, out=tmp_path / "whole", overrides=settings | {"deals": 32})
    train(TINY, out=tmp_path / "part", overrides=settings)
    shutil.rmtree(other)
    parted = resume((tmp_path / "part").rename(tmp_path / "moved"), overrides={"deals": 32})
    assert same_weights(whole.path, parted.path)
    assert results(parted) == results(whole)
