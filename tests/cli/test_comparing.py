import io
import json
import shlex
import signal
import subprocess
import sys

import pytest

from hearts_env import Game, Rules
from hearts_env.cli.main import main
from hearts_env.evaluation import evaluate
from hearts_env.policies.external.protocol import view_lines
from hearts_env.records import load_records
from tests.full_disk import disk_full_at
from tests.programs import LOWEST, all_gone, copies_started, eventually, program

HEARTS = [sys.executable, "-m", "hearts_env"]


@pytest.fixture
def hearts(capsys, monkeypatch, tmp_path):
    """Runs a command line in an empty folder: its status, output and error output."""

    def run(command, given=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given)))
        return main(shlex.split(command)), *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return run


def test_json_is_alone_on_standard_output_even_if_a_policy_prints(hearts, tmp_path):
    source = "def play(seen):\n    print('hm')\n    return int(seen['action_mask'].argmax())"
    (tmp_path / "chatty_policy.py").write_text(source)
    status, output, errors = hearts("eval heuristic chatty_policy:play --deals 3 --json")
    assert status == 0 and json.loads(output)["deals"] == 3
    assert "hm" in errors and "of 3 deals" in errors


def test_eval_passes_on_its_options(hearts):
    options = "--matches 2 --seats 2 --rules omnibus --set players=5 --seed 7 --record games.jsonl"
    _, output, errors = hearts(f"eval heuristic random {options} --quiet")
    rules = Rules.preset("omnibus", players=5)
    expected = evaluate("heuristic", "random", matches=2, seats=2, rules=rules, seed=7)
    assert f"win share: {expected['win_share']:.3f}" in output and not errors
    assert [record.rules for record in load_records("games.jsonl")] == [rules] * 20


def test_a_tournament_writes_new_files_and_keeps_old_ones(hearts, tmp_path):
    pytest.importorskip("matplotlib")
    command = "tournament random heuristic --deals 20 --json --csv table.csv --plot ratings.svg"
    status, output, _ = hearts(command)
    table = (tmp_path / "table.csv").read_text()
    assert status == 0 and json.loads(output)["ratings"][0]["name"] == "heuristic"
    assert table.splitlines()[1].startswith("heuristic,")
    assert "<svg" in (tmp_path / "ratings.svg").read_text()
    assert hearts(f"{command} --seed 1")[0] == 2
    assert (tmp_path / "table.csv").read_text() == table


@pytest.mark.parametrize("output", ["--csv table.csv", "--plot ratings.png"])
def test_a_full_disk_leaves_no_half_file_and_the_result_is_printed(hearts, tmp_path, output):
    pytest.importorskip("matplotlib.figure")
    command = f"tournament random heuristic --deals 2 --quiet {output}"
    with disk_full_at(50):
        status, printed, errors = hearts(command)
    assert status == 2 and output.split()[1] in errors and "Rating" in printed
    assert not list(tmp_path.iterdir())
    assert hearts(command)[0] == 0


@pytest.mark.parametrize("command", ["eval", "tournament"])
def test_a_failure_is_reported_with_the_partial_result(hearts, tmp_path, command):
    name = shlex.quote(program(tmp_path, f"assert number < 500\n{LOWEST}"))
    status, output, errors = hearts(f"{command} {name} random --seats 2 --workers 1 --json")
    result = json.loads(output)
    assert status == 2 and "exited with status 1" in result["error"] and result["error"] in errors
    assert result["partial"] and result["deals"] > 0


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("eval heuristc random", "heuristic"),
        ("eval random random --seats 4", "seats"),
        ("eval random random --record nowhere/games.jsonl", "folder"),
        ("eval random cmd:false", "exited with status 1"),
        ("tournament random", "from 2"),
        ("tournament random random --plot ratings.doc", "png"),
        ("bot nobody", "nobody"),
    ],
)
def test_a_mistake_exits_with_status_2(hearts, command, message):
    status, output, errors = hearts(command)
    assert (status, output) == (2, "") and message in errors


def test_the_bot_answers_each_view_and_stops_at_a_bad_line(hearts):
    games = Game(seed=1), Game("black_maria", seed=1), Game(seed=1)
    lines = [view_lines(game.views(0), game.rules)[0] for game in games]
    given = "\ufeff" + "\r\n\r\n".join([*lines, "hello", lines[0]])
    status, output, errors = hearts("bot random", given.encode())
    answers = [json.loads(line)["action"] for line in output.splitlines()]
    for answer, line in zip(answers, lines, strict=True):
        assert answer in json.loads(line)["legal"]
    assert answers[0] == answers[2]
    assert status == 2 and "Line 7: It is not JSON" in errors


def test_a_policy_plays_the_same_through_the_bot():
    name = "cmd:" + shlex.join([*HEARTS, "bot", "heuristic"])
    options = {"rules": "omnibus", "matches": 1, "seats": 1, "workers": 1, "pass_count": "dealer"}
    through = evaluate(name, "random", time_limit=600, **options)
    assert through["edge"] == evaluate("heuristic", "random", **options)["edge"]


@pytest.mark.parametrize(("ending", "workers"), [("SIGINT", 1), ("SIGINT", 2), ("SIGTERM", 2)])
def test_an_interrupted_evaluation_leaves_no_process(tmp_path, ending, workers):
    name, number = program(tmp_path, "time.sleep(99)"), getattr(signal, ending)
    with subprocess.Popen(
        [*HEARTS, "eval", name, "random", "--workers", str(workers), "--time-limit", "90"],
        stderr=subprocess.PIPE,
        # A test run in the background would hand down its own deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as evaluation:
        assert eventually(lambda: copies_started(tmp_path) == workers)
        evaluation.send_signal(number)
        assert b"Traceback" not in evaluation.communicate(timeout=60)[1]
    assert evaluation.returncode == 128 + number and all_gone(tmp_path)
