import errno
import time

import pytest

from hearts_env import HeartsError
from hearts_env.evaluation import evaluate, recording, tournament
from hearts_env.evaluation.report import comparison_text, tournament_csv, tournament_text
from hearts_env.records import load_records
from hearts_env.util.threads import map_in_order
from tests.full_disk import disk_full_at
from tests.programs import LOWEST, program


class Lowest:
    """Plays its lowest card, until it has made `lasts` decisions."""

    def __init__(self, lasts=10**9, failure=None):
        self.lasts, self.failure = lasts, failure

    def act(self, observations, masks):
        self.lasts -= len(masks)
        if self.lasts < 0:
            raise self.failure
        return masks.argmax(axis=1)


@pytest.mark.parametrize(
    "failure", [ZeroDivisionError("oops"), OSError(errno.EIO, "its own"), KeyboardInterrupt()]
)
def test_a_short_evaluation_that_fails_keeps_its_first_deals(tmp_path, failure):
    with pytest.raises(type(failure)) as raised:
        evaluate(Lowest(300, failure), "random", deals=10, seats=1, record=tmp_path / "kept.jsonl")
    kept = raised.value.partial_result
    assert raised.value is failure and kept["error"] == (str(failure) or "Interrupted.")
    assert kept["partial"] and 4 <= kept["deals"] < 10
    whole = evaluate(Lowest(), "random", deals=kept["deals"], seats=1, record=tmp_path / "all")
    assert not whole["partial"] and "Partial" not in comparison_text(whole)
    assert (kept["ci95"], kept["records"]) == (whole["ci95"], whole["records"])
    assert load_records(tmp_path / "kept.jsonl") == load_records(tmp_path / "all")
    assert f"Partial result, stopped after {kept['deals']} deals" in comparison_text(kept)


def test_a_failure_before_any_deal_is_finished_keeps_nothing(tmp_path):
    with pytest.raises(KeyError) as raised:
        evaluate(Lowest(0, KeyError()), "random", record=tmp_path / "games.jsonl")
    assert raised.value.partial_result is None and not list(tmp_path.iterdir())


@pytest.mark.parametrize("workers", [1, 3])
def test_a_programs_illegal_answer_keeps_the_finished_deals(tmp_path, workers):
    name = program(tmp_path, f'if number == 200: view["legal"] = ["subtract"]\n{LOWEST}')
    with pytest.raises(HeartsError, match="illegal") as raised:
        evaluate(name, "random", deals=40, seats=1, workers=workers, record=tmp_path / "games")
    kept = raised.value.partial_result
    assert kept["ci95"] == evaluate(Lowest(), "random", deals=kept["deals"], seats=1)["ci95"]
    assert len(load_records(tmp_path / "games")) == 4 * kept["deals"]


def test_jobs_before_a_failed_one_are_given_time_to_finish():
    def work(job):
        time.sleep(0.1 * (job == 0))
        return 2 // (2 - job)

    results = map_in_order(work, range(9), 3, lambda: None, patience=60)
    assert [next(results), next(results)] == [1, 2]
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_a_full_disk_keeps_the_whole_records_that_fit(tmp_path):
    evaluate("heuristic", "random", deals=9, record=tmp_path / "all")
    lines = (tmp_path / "all").read_bytes().splitlines(keepends=True)
    room = len(b"".join(lines[:21])) - 1
    with pytest.raises(OSError, match=r"kept\.jsonl") as raised, disk_full_at(room):
        evaluate("heuristic", "random", deals=9, record=tmp_path / "kept.jsonl")
    assert (tmp_path / "kept.jsonl").read_bytes() == b"".join(lines[:20])
    assert "records of 20 of these 126 tables" in comparison_text(raised.value.partial_result)
    assert len(list(tmp_path.iterdir())) == 2


def test_an_interruption_waits_for_the_records_of_counted_deals(tmp_path, monkeypatch):
    def interrupted(*arguments):
        monkeypatch.undo()
        yield next(recording.records_of(*arguments))
        raise KeyboardInterrupt

    evaluate("heuristic", "random", deals=3, record=tmp_path / "all")
    monkeypatch.setattr(recording, "records_of", interrupted)
    with pytest.raises(KeyboardInterrupt):
        evaluate("heuristic", "random", deals=3, record=tmp_path / "kept")
    assert (tmp_path / "kept").read_bytes() == (tmp_path / "all").read_bytes()


def test_a_tournament_that_fails_keeps_the_deals_that_every_pairing_finished():
    with pytest.raises(KeyError) as raised:
        tournament(["random", "heuristic", Lowest(3000, KeyError())], deals=30, seats=2)
    kept = raised.value.partial_result
    whole = tournament(["random", "heuristic", Lowest()], deals=kept["deals"], seats=2)
    assert kept["partial"] and 0 < kept["deals"] < 30
    assert kept["edges_ci95"] == whole["edges_ci95"]
    for text in (tournament_text, tournament_csv):
        assert "partial" in text(kept).lower() and "partial" not in text(whole).lower()


def test_progress_is_a_flag():
    with pytest.raises(HeartsError, match="progress must be true or false"):
        evaluate("random", "random", progress="False")
