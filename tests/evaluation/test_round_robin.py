import csv
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from hearts_env import HeartsError, load_policy
from hearts_env.cli.main import main
from hearts_env.evaluation import duplicate, entrants, evaluate, tournament
from hearts_env.evaluation.entrants import Entrant
from hearts_env.evaluation.report import comparison_text, tournament_csv, tournament_text
from hearts_env.nn.catalogue import shipped_checkpoints, snapshot_folder

FIELD = ["random", "heuristic", "shooter"]


def test_each_cell_is_that_pairs_evaluation():
    result = tournament(FIELD, deals=200, seed=4, workers=3)
    names = [entry["name"] for entry in result["ratings"]]
    assert names == ["heuristic", "shooter", "random"]
    for row, column in [(0, 1), (2, 0), (1, 2)]:
        pair = evaluate(names[row], names[column], deals=200, seed=4)
        assert result["edges"][row][column] == pair["edge"] == -result["edges"][column][row]
        assert result["edges_ci95"][row][column] == pair["ci95"]
    ratings = [entry["rating"] for entry in result["ratings"]]
    assert ratings == pytest.approx(np.mean(result["edges"], axis=1))


def test_each_of_a_pair_takes_its_turn_at_the_lone_seat():
    result = tournament(["heuristic", "random"], deals=50, seats=1)
    turns = [evaluate("heuristic", "random", deals=50, seats=seats)["edge"] for seats in (1, 3)]
    assert result["edges"][0][1] == pytest.approx(np.mean(turns))


def test_playing_copies_of_an_opponent_on_the_same_deals_adds_no_precision():
    result = tournament(["shooter", "heuristic", "heuristic", "heuristic"], deals=100)
    pair = evaluate("shooter", "heuristic", deals=100)
    entries = {entry["name"]: entry for entry in result["ratings"]}
    assert set(entries) == {"shooter", "heuristic", "heuristic (2)", "heuristic (3)"}
    assert entries["shooter"]["ci95"] == pytest.approx(np.array(pair["ci95"]) * 3 / 4)


def test_a_run_stands_for_its_finished_snapshots_in_order(tmp_path, monkeypatch):
    folders = [tmp_path / "checkpoints" / f"update-{number:06}" for number in (20, 3, 100)]
    for folder in folders:
        folder.mkdir(parents=True)
    for folder in folders[:2]:
        (folder / "model.json").touch()
    monkeypatch.setattr(
        entrants, "load_policy", lambda _, rules, seed: load_policy("random", rules)
    )
    entered = tournament([str(tmp_path), "random"], deals=2)["entered"]
    assert entered == [str(folders[1]), str(folders[0]), "random"]


def test_each_of_several_runs_stands_for_its_latest_unless_asked(tmp_path, capsys):
    runs = [str(tmp_path / name) for name in "ab"]
    for run in runs:
        for update in (1, 2):
            shutil.copytree(
                shipped_checkpoints()["champion_base"], snapshot_folder(Path(run), update)
            )
    result = tournament(runs, deals=1)
    assert result["entered"] == runs
    assert all(entry["checkpoint"]["name"].endswith("02") for entry in result["ratings"])
    assert len(tournament(runs, deals=1, snapshots=True)["entered"]) == 4
    assert main(["tournament", runs[0], "random", "--no-snapshots", "--deals=1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["entered"] == [runs[0], "random"]


def test_a_name_stays_text_in_the_table_the_csv_and_the_plot():
    policy = load_policy("heuristic")
    policy.__name__ = "=SUM(1,2) $\\oops$ \x1b[31m"
    result = tournament([policy, "random"], deals=5)
    assert "\x1b" not in tournament_text(result)
    header, first, _ = csv.reader(io.StringIO(tournament_csv(result)))
    assert first[0].startswith("'=SUM(1,2)") and header[-1] == "vs random"
    assert float(first[-1]) == pytest.approx(result["edges"][0][1])
    plot = pytest.importorskip("hearts_env.evaluation.plot")
    assert plot.ratings_picture(result, "png").startswith(b"\x89PNG")


@pytest.mark.parametrize("field", [[], "random", ["random"] * 257])
def test_a_field_too_small_or_too_large_is_refused(field):
    with pytest.raises(HeartsError, match="from 2 to 256"):
        tournament(field)


def test_the_field_may_be_an_array_of_names():
    assert tournament(np.array(["random", "shooter"]), deals=2)["entered"] == ["random", "shooter"]


def test_results_name_the_checkpoint_that_a_player_stood_for(monkeypatch):
    checkpoint = {"name": "best", "sha256": "ab" * 32}

    class Network(Entrant):
        def __init__(self, given, *rest):
            super().__init__(given, *rest)
            self.checkpoint = checkpoint if self.name == "heuristic" else None

    monkeypatch.setattr(duplicate, "Entrant", Network)
    result = evaluate("heuristic", "random", deals=20)
    table = tournament(["random", "heuristic"], deals=20)
    for entries in ([result["a"], result["b"]], table["ratings"]):
        assert [entry["checkpoint"] for entry in entries] == [checkpoint, None]
    for text in (comparison_text(result), tournament_text(table)):
        assert "heuristic (checkpoint best, sha256 abababababab)" in text


def test_a_dict_labels_the_field():
    result = tournament({"random": "heuristic", "novice": "random"}, deals=20)
    assert [entry["name"] for entry in result["ratings"]] == ["random", "novice"]
    assert result["edges"] == tournament(["heuristic", "random"], deals=20)["edges"]
    with pytest.raises(HeartsError, match="from labels to them"):
        tournament({load_policy("random"): "a", "heuristic": "b"})
