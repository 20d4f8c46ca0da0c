import io
import json
import re
import signal
import subprocess
import sys
import urllib.request

import pytest

from hearts_env.cli.main import main
from hearts_env.records import Record, load_records, save_records
from hearts_env.web.server import listen
from tests.playing.games import moon_game

PLAY = ["play", "--opponents", "heuristic", "--coach", "heuristic", "--record", "game.json"]
CLUBS = ["2c", "C3", "4♣", "5♣️", " 6 c ", "7C\r", "8C", "9C", "10c", "JC", "QC", "KC", ""]


@pytest.fixture
def hearts(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder, with lines typed at it."""
    monkeypatch.chdir(tmp_path)
    handler = signal.getsignal(signal.SIGTERM)

    def run(*arguments, typed=()):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in typed)))
        status = main(arguments)
        return status, "".join(capsys.readouterr())

    yield run
    signal.signal(signal.SIGTERM, handler)


def test_a_match_is_played_with_cards_typed_any_usual_way_and_then_reviewed(hearts):
    save_records("start.json", Record.from_game(moon_game(moon="choose", deals=1)))
    status, output = hearts(*PLAY, "--resume", "start.json", typed=[*CLUBS, "qs", "Subtract", "y"])
    assert status == 0 and "illegal" not in output
    for expected in ("Choose one of: add, subtract", "Match won by You", "Review by heuristic"):
        assert expected in output
    assert load_records("game.json")[0].scores == [-26, 0, 0, 0]
    assert load_records("start.json")[0].steps == 0


def test_a_wrong_card_gets_the_rule_it_broke_and_another_try(hearts):
    save_records("start.json", Record.from_game(moon_game()))
    typed = ["AC", "QS", "\x1b[2J", "hint", "2C", "quit", "3C"]
    _, output = hearts(*PLAY, "--resume", "start.json", typed=typed)
    for expected in ("[2♣]", "must be led with 2C", "not in the hand", "not a card", "Hint: 2♣"):
        assert expected in output
    assert "\x1b" not in output
    assert load_records("game.json")[0].steps == 4


def test_the_dealer_names_the_pass_and_passes_in_one_line(hearts):
    game = moon_game(pass_cycle=[1], pass_count="dealer", dealer=0)
    save_records("start.json", Record.from_game(game))
    status, output = hearts(*PLAY, "--resume", "start.json", typed=["2", "ac", "ac, K♣"])
    assert status == 0 and "Choose 2 cards, not 1" in output and "You passed K♣ A♣" in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--opponents", "heuristic", "random"], "one policy or 3"),
        (["--opponents", "hueristic"], "Did you mean 'heuristic'"),
        (["--coach", "nobody"], "nobody"),
        (["--record", "nowhere/game.json"], "does not exist"),
        (["--resume", "absent.json"], "No such file"),
        (["--resume", "absent.json", "--rules", "spot"], "record's rules"),
        (["--web", "--port", "70000"], "port must be"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_file(hearts, tmp_path, arguments, message):
    status, output = hearts(*PLAY, *arguments)
    assert status == 2 and message in output
    assert not list(tmp_path.iterdir())


def test_a_port_in_use_is_a_mistake_that_leaves_no_file(hearts, tmp_path):
    with listen() as taken:
        status, output = hearts(*PLAY, "--web", "--port", str(taken.getsockname()[1]))
    assert status == 2 and "in use" in output and not list(tmp_path.iterdir())


def start(folder, *arguments):
    save_records(folder / "start.json", Record.from_game(moon_game()))
    command = [sys.executable, "-um", "hearts_env", *PLAY, "--resume", "start.json", *arguments]
    return subprocess.Popen(
        command,
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        # A test run in the background would hand down an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_game_saved(ending, tmp_path):
    with start(tmp_path) as process:
        print("2C", file=process.stdin, flush=True)
        next(line for line in process.stdout if "Last trick" in line)
        process.send_signal(ending)
        output = process.stdout.read()
    assert "hearts replay game.json" in output and "Traceback" not in output
    assert load_records(tmp_path / "game.json")[0].steps == 4


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_the_web_table_is_served_and_saved_until_it_is_stopped(tmp_path):
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    with start(tmp_path, "--web", "--no-browser") as process:
        try:
            greeting = next(line for line in process.stdout if "The table is at" in line)
            address = re.search(r"http://127\.0\.0\.1:\d+/", greeting)[0]
            move = {
                "version": json.load(fetch(f"{address}api/state"))["version"],
                "actions": ["2C"],
            }
            headers = {"Content-Type": "application/json"}
            fetch(urllib.request.Request(f"{address}api/move", json.dumps(move).encode(), headers))
        finally:
            process.terminate()
        assert "hearts replay game.json" in process.stdout.read()
    assert load_records(tmp_path / "game.json")[0].steps == 4
