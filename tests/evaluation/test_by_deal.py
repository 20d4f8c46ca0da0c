import csv

import numpy as np
import pytest

from hearts_env import HeartsError, evaluate, load_records
from hearts_env.cli.main import main
from hearts_env.records import record_from_dict, record_to_dict


def figures(result):
    timeless = {side: result[side] | {"seconds_per_decision": 0} for side in "ab"}
    return {key: value for key, value in (result | timeless).items() if key != "per_deal"}


@pytest.mark.parametrize(
    "setting",
    [{"deals": 30}, {"matches": 6, "target": 40, "seats": 1}, {"until": 5, "rules": "partnership"}],
)
def test_each_row_tells_what_its_record_holds(setting, tmp_path):
    result = evaluate("shooter", "random", **setting, per_deal=True, record=tmp_path / "games")
    rows, records = result["per_deal"], load_records(tmp_path / "games")
    unit = "match" if "matches" in setting else "deal"
    assert [row["record"] for row in rows] == list(range(1, len(records) + 1))
    for row, record in zip(rows, records, strict=True):
        assert record.label == f"seed 0, {unit} {row[unit]}, seating {row['seating']}"
        assert [{"A": "shooter", "B": "random"}[side] for side in row["seating"]] == [*record.names]
        scores, is_a = np.array(record.scores), np.array(list(row["seating"])) == "A"
        a, b = scores[is_a].mean(), scores[~is_a].mean()
        assert (row["a_points"], row["b_points"]) == pytest.approx((a, b))
        assert row["edge"] == pytest.approx((b - a) / len(record.deals))
        if unit == "match":
            assert row["a_won"] == pytest.approx(is_a[scores == scores.min()].mean())
        elif not record.rules.teams:
            moon = scores.sum() == 78
            assert (row["a_moons"], row["b_moons"]) == (moon and a < 26, moon and b < 26)
    edge = np.average([row["edge"] for row in rows], weights=[row.get("deals", 1) for row in rows])
    assert edge == pytest.approx(result.pop("edge"))


def test_asking_for_rows_changes_no_figure():
    results = (evaluate("shooter", "random", deals=300, per_deal=asked) for asked in (True, False))
    assert figures(next(results)) == figures(next(results))


def test_the_command_writes_the_same_rows_and_labels_twins(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    command = ["eval", "heuristic", "heuristic", "--deals", "200", "--per-deal", "rows.csv"]
    assert main([*command, "--record", "games.jsonl"]) == 0
    rows = evaluate("heuristic", "heuristic", deals=200, per_deal=True)["per_deal"]
    with open("rows.csv") as file:
        assert list(csv.DictReader(file)) == [{k: str(v) for k, v in r.items()} for r in rows]
    assert len(set((tmp_path / "games.jsonl").read_text().splitlines())) == 2800
    assert main(["replay", "games.jsonl", "--match", str(rows[30]["record"])]) == 0
    assert f"deal 2, seating {rows[30]['seating']}" in capsys.readouterr().out
    assert main(command) == 2 and "exists already" in capsys.readouterr().err


def test_a_failure_keeps_the_rows_of_the_finished_deals(tmp_path):
    calls = iter(range(900))

    def tiring(observation):
        return observation["action_mask"].argmax() if next(calls, None) is not None else 99

    with pytest.raises(HeartsError) as raised:
        evaluate(tiring, "random", deals=100, seats=1, per_deal=tmp_path / "rows.csv")
    lines = (tmp_path / "rows.csv").read_text().splitlines()
    assert len(lines) == 1 + 4 * raised.value.partial_result["deals"] > 1


def test_rows_and_records_cannot_share_a_file(tmp_path):
    with pytest.raises(HeartsError, match="a file each"):
        evaluate("random", "random", per_deal=tmp_path / "a", record=tmp_path / "a")


def test_a_label_stays_text(tmp_path):
    evaluate("random", "random", deals=1, record=tmp_path / "games")
    written = record_to_dict(load_records(tmp_path / "games")[0])
    assert record_from_dict(written | {"label": "a\x1bb"}).label == "a\ufffdb"
    with pytest.raises(HeartsError, match="label must be text"):
        record_from_dict(written | {"label": 3})
