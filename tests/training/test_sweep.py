import json
import os
import shutil
import signal

import numpy as np
import pytest
import scipy.stats

from hearts_training.cli import main
from hearts_training.config import load_config
from hearts_training.runs.folder import read_metrics
from hearts_training.runs.plots import learning_curves
from hearts_training.update import Learner
from tests.training.tiny import config_file, same_weights, tiny

SETTINGS = {
    "network.module": "tests.training.own_modules:Linear",
    "monitor.final_opponents": ["heuristic"],
    "monitor.final_deals": 6,
}
LABELS = ["ppo.entropy=0.05", "ppo.entropy=0.1"]


def sweep(folder, *arguments):
    config = config_file(folder, tiny(SETTINGS, deals=48))
    return main(["sweep", config, "--out", str(folder / "sweep"), *arguments])


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    assert sweep(folder, "--vary", "ppo.entropy=0.05,0.1") == 0
    return folder / "sweep"


def reach(edges):
    return scipy.stats.sem(edges) * scipy.stats.t.ppf(0.975, len(edges) - 1)


def test_the_table_gives_each_settings_mean_and_its_interval_across_seeds(finished):
    rows = (finished / "table.txt").read_text("utf-8").splitlines()[2:]
    for row, label, entropy in zip(rows, LABELS, (0.05, 0.1), strict=True):
        runs = sorted((finished / label).iterdir())
        configs = [load_config(run / "config.toml") for run in runs]
        assert [(c.seed, c.ppo.entropy) for c in configs] == [(s, entropy) for s in range(3)]
        edges = [json.loads((r / "results.json").read_text())["heuristic"]["edge"] for r in runs]
        assert row.split() == [label, "3", f"{np.mean(edges):+.2f}", "±", f"{reach(edges):.2f}"]
    assert (finished / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_a_plot_has_one_curve_for_the_seeds_of_each_setting(finished):
    curves = learning_curves([finished], "deals")["random"]
    assert list(curves) == [f"{label}, 3 seeds" for label in LABELS]
    rows = [read_metrics(run) for run in (finished / LABELS[0]).iterdir()]
    edges = np.array([[row["edges"]["random"]["edge"] for row in run] for run in rows])
    mean = edges.mean(0)
    wanted = [[16, 32, 48], mean, mean - reach(edges), mean + reach(edges)]
    assert curves[f"{LABELS[0]}, 3 seeds"] == pytest.approx(np.array(wanted), abs=1e-3)


def test_seeds_scored_at_other_times_are_averaged_only_where_all_have_been(finished, tmp_path):
    runs = [shutil.copytree(finished / LABELS[0] / f"seed{s}", tmp_path / str(s)) for s in (0, 1)]
    for run, minutes in zip(runs, ([1, 3, 5], [2, 4]), strict=True):
        scores = ((m, {"random": {"edge": m, "ci95": [0, 9]}}) for m in minutes)
        rows = (json.dumps({"update": m, "seconds": 60 * m, "edges": e}) for m, e in scores)
        (run / "metrics.jsonl").write_text("\n".join(rows))
    (curve,) = learning_curves(runs, "minutes")["random"].values()
    assert curve.tolist() == [[2, 3, 4]] * 4


def test_a_budget_in_deals_is_scored_at_each_tenth(tmp_path):
    assert sweep(tmp_path, "--seeds", "1", "--set", "deals=320") == 0
    scored = {row["deals"] for row in read_metrics(tmp_path / "sweep/base/seed0") if "edges" in row}
    assert scored >= set(range(32, 321, 32))


def test_a_stopped_sweep_carries_on_and_repeats_nothing(finished, tmp_path, monkeypatch, capsys):
    update, updates = Learner.update, []

    def interrupted(self, number, progress):
        if self.settings.deals_per_update == 16:  # The module is also tried on fewer deals.
            updates.append(number)
            if len(updates) == 5:
                os.kill(os.getpid(), signal.SIGINT)
        return update(self, number, progress)

    monkeypatch.setattr(Learner, "update", interrupted)
    assert sweep(tmp_path, "--vary", "ppo.entropy=0.05,0.1", "--seeds", "2") == 130
    assert sweep(tmp_path, "--vary", " ppo.entropy = .05, 0.10,") == 0
    assert updates == [1, 2, 3] * 6
    assert capsys.readouterr().out.startswith((finished / "table.txt").read_text("utf-8"))
    assert same_weights(*(each / LABELS[1] / "seed0" for each in (finished, tmp_path / "sweep")))


def test_runs_of_other_settings_are_never_taken_for_the_sweeps_own(finished, capsys):
    assert sweep(finished.parent, "--vary", "ppo.entropy=0.1", "--set", "ppo.clip=0.3") == 2
    assert "trained with another ppo.clip" in capsys.readouterr().err


def test_values_may_be_lists_or_paths_and_stay_inside_the_sweep(finished_run, tmp_path):
    vary = ["--vary", 'monitor.opponents=[],["random"]', "--vary", f"start_from={finished_run}"]
    built_in = ["--set", "network={}", "--set", "deals=1"]
    assert sweep(tmp_path, *vary, *built_in, "--seeds", "1") == 0
    assert len(list(tmp_path.glob("sweep/*/seed0/results.json"))) == 2
    assert str(finished_run.parent) not in (tmp_path / "sweep/table.txt").read_text("utf-8")


def test_a_sweep_with_a_new_value_keeps_its_earlier_rows_and_says_how_they_differ(
    finished, tmp_path
):
    table = shutil.copytree(finished, tmp_path / "sweep") / "table.txt"
    before = [row.split() for row in table.read_text("utf-8").splitlines()[2:]]
    assert sweep(tmp_path, "--vary", "ppo.entropy=0.1,0.2", "--seeds", "1") == 0
    kept, new, earlier = (row.split() for row in table.read_text("utf-8").splitlines()[2:])
    assert ([earlier, kept], new[:2]) == (before, ["ppo.entropy=0.2", "1"])
    assert sweep(tmp_path, "--vary", "ppo.entropy=0.3", "--seeds", "1", "--set", "deals=16") == 0
    assert "ppo.entropy=0.2,deals=48" in table.read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--vary ppo.entropy", "needs KEY=VALUE,VALUE"),
        ("--vary ppo.entropi=1,2", "Did you mean 'entropy'"),
        ("--vary ppo.entropy=0.1,-1", "ppo.entropy=-1: Bad config"),
        ("--vary ppo.entropy=0.1,.10", "a value twice"),
        ("--vary ppo.clip=1,2 --vary PPO.clip=3", "given twice"),
        ("--vary ppo.clip=1,2 --set ppo.clip=3", "given twice"),
        ('--vary monitor.opponents=["random"],["nobody"]', "'nobody' is not a policy"),
        ("--vary seed=1,2", "--seeds"),
        ("--seeds 0", "at least one seed"),
        ("--seeds 501 --vary ppo.clip=1,2", "at most 1,000 runs"),
    ],
)
def test_a_mistake_in_any_run_is_refused_before_the_first(arguments, message, tmp_path, capsys):
    assert sweep(tmp_path, *arguments.split()) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "sweep").exists()


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "sweep").mkdir()
    (tmp_path / "sweep/table.txt").write_text("mine")
    assert sweep(tmp_path) == 2
    assert (tmp_path / "sweep/table.txt").read_text() == "mine"
