import io
import json
import re
import shlex
import shutil
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

from hearts_env import parse_cards
from hearts_env.cli.main import main
from hearts_env.nn.catalogue import open_checkpoint
from hearts_env.records import Record, Sitting, load_records, save_records
from hearts_env.web.server import listen
from tests.playing.games import moon_game
from tests.programs import copies_started, program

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
    assert status == 0 and "cannot" not in output
    for expected in ("Choose one of: add, subtract", "You won the match", "Review by heuristic"):
        assert expected in output
    assert load_records("game.json")[0].scores == [-26, 0, 0, 0]
    assert load_records("start.json")[0].steps == 0


def test_a_wrong_card_gets_the_rule_it_broke_and_another_try(hearts):
    save_records("start.json", Record.from_game(moon_game()))
    typed = ["AC", "QS", "\x1b[2J", "hint", "2C", "quit", "3C"]
    _, output = hearts(*PLAY, "--resume", "start.json", typed=typed)
    for expected in ("[2♣]", "2♣ leads the first", "do not hold it", "not a card", "Hint: 2♣"):
        assert expected in output
    assert "\x1b" not in output
    assert load_records("game.json")[0].steps == 4


def test_a_move_is_taken_back_and_the_replay_says_so(hearts):
    save_records("start.json", Record.from_game(moon_game()))
    _, output = hearts(*PLAY, "--resume", "start.json", typed=["undo", "2C", "3C", "undo", "skip"])
    assert "no move to take back" in output and "can still change the score" in output
    assert "Trick 2: a move was taken back" in hearts("replay", "game.json")[1]


@pytest.mark.parametrize(
    "rules",
    [
        "--rules omnibus --set players=5",
        "--set pass_count=dealer",
        "--set moon=choose",
        "--rules partnership",
    ],
)
def test_any_rules_start_with_default_players_who_are_named(hearts, rules):
    status, output = hearts("play", "--record", "game.json", *rules.split(), typed=["rules"])
    (sitting,) = load_records("game.json")[0].sittings
    assert status == 0 and "Follow suit" in output
    assert f"({sitting.names[1]})" in output and f"Coach: {sitting.coach}." in output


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
        (["--resume", "absent.json", "--rules", "standard"], "record's rules"),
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


def printed(output, after):
    """The arguments of the command that was printed after these words, as a shell reads them."""
    return shlex.split(re.search(f"{after}: hearts (.*)", output)[1])


def record_at_a_table(path, *names, **sitting):
    """A moon game after one trick."""
    game = moon_game()
    game.step_through(bytes(parse_cards("2C 2D 2H 2S")))
    record = Record.from_game(game, names or None)
    save_records(path, record.with_sittings([Sitting(0, names, **sitting)]) if sitting else record)


@pytest.mark.parametrize("sitting", [{}, {"coach": "random", "seed": 0}], ids=["v1", "v2"])
def test_a_resumed_game_keeps_its_table(hearts, sitting):
    names = ("Ann", "random", "shooter", "random")
    record_at_a_table("start.json", *names, **sitting)
    _, output = hearts("play", "--resume", "start.json", "--record", "game.json", typed=["3C"])
    (record,) = load_records("game.json")
    assert (record.steps, record.names) == (8, names)
    kept = Sitting(0, names, **sitting)
    assert record.sittings == ((kept,) if sitting else (kept, Sitting(4, names, "champion")))
    assert "start.json stays at the position" in output


@pytest.mark.parametrize(
    ("names", "credited"),
    [
        (("Ann", *["random"] * 3), ("Ann", *["random / heuristic"] * 3)),
        (("shooter", *["heuristic"] * 3), ("shooter / You", *["heuristic"] * 3)),
        ((), ("unknown / You", *["unknown / heuristic"] * 3)),
    ],
)
def test_old_moves_stay_with_those_who_made_them(hearts, names, credited):
    record_at_a_table("start.json", *names)
    hearts(*PLAY, "--resume", "start.json", typed=["3C"])
    hearts("play", "--resume", "game.json", "--record", "game.json", typed=["4C"])
    (record,) = load_records("game.json")
    assert record.names == credited and [sitting.step for sitting in record.sittings] == [0, 4]
    assert re.search("Trick 2: .* took over seat", hearts("replay", "game.json")[1])


def test_a_recorded_name_that_is_no_policy_is_not_replaced_in_silence(hearts):
    record_at_a_table("start.json", "north", "east", "south", "west")
    status, output = hearts("play", "--resume", "start.json")
    assert status == 2 and "'east'" in output and "give --opponents" in output


def test_the_printed_commands_work_when_pasted_and_never_go_back(hearts):
    record_at_a_table("start.json")
    table = ["--opponents", "random", "--coach", "shooter", "--name=-O'Neil", "--seed", "0"]
    _, output = hearts("play", "--resume", "start.json", "--record=-my $game.json", *table)
    command = printed(output, "To play on")
    assert command[5:] == table
    for card in ("3C", "4C"):
        assert printed(hearts(*command, typed=[card])[1], "To play on") == command
    assert load_records("-my $game.json")[0].steps == 12
    assert hearts(*printed(output, "again"))[0] == 0


def test_after_a_new_match_on_the_page_the_printed_command_keeps_its_opponents(hearts, monkeypatch):
    monkeypatch.setattr(
        "hearts_env.web.server.serve", lambda session, *_, **__: session.next_match(None, "random")
    )
    command = printed(hearts(*PLAY, "--web")[1], "To play on")
    assert "--opponents" not in command and load_records(command[2])[0].names[1] == "random"


def test_a_resumed_game_goes_on_as_it_would_have(hearts):
    save_records("start.json", Record.from_game(moon_game()))
    begin = ["play", "--resume", "start.json", "--opponents", "random", "--seed", "5", "--record"]
    hearts(*begin, "whole.json", typed=CLUBS[:6])
    hearts(*begin, "split.json", typed=CLUBS[:2])
    hearts("play", "--resume", "split.json", "--record", "split.json", typed=CLUBS[2:6])
    assert load_records("split.json") == load_records("whole.json")


@pytest.mark.parametrize("role", ["opponent", "coach"])
@pytest.mark.parametrize("kind", ["program", "module"])
def test_code_that_a_record_names_runs_only_with_leave(hearts, tmp_path, monkeypatch, role, kind):
    source = "open('started-0', 'w').close()\nplay = lambda seen: int(seen['action_mask'].argmax())"
    (tmp_path / f"recorded_{role}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    name = f" CMD{program(tmp_path)[3:]}" if kind == "program" else f" recorded_{role}:play"
    opponent, coach = (name, "random") if role == "opponent" else ("random", name)
    record_at_a_table("start.json", "Ann", "shooter", opponent, "random", coach=coach)
    status, output = hearts("play", "--resume", "start.json", typed=["hint", "3C"])
    assert status == 2 and "--trust-code" in output and not copies_started(tmp_path)
    assert hearts(*PLAY, "--resume", "start.json")[0] == 0 and not copies_started(tmp_path)
    status, output = hearts("play", "--resume", "start.json", "--trust-code", typed=["hint", "3C"])
    assert status == 0 and copies_started(tmp_path)
    assert hearts(*printed(output, "To play on"))[0] == 0


def test_no_record_or_page_holds_a_local_path_and_the_game_still_resumes(hearts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    run = str(shutil.copytree(open_checkpoint("champion").folder, folder / "my run"))
    record_at_a_table("old.json", "Ann", run, run, "random", coach=run)
    _, output = hearts("play", "--resume", "old.json", "--record", "game.json", typed=["3C"])
    assert hearts(*printed(output, "To play on"), typed=["4C"])[0] == 0
    (record,) = load_records("game.json")
    assert (record.steps, record.names) == (12, ("Ann", "…/my run", "…/my run", "random"))
    assert "give --opponents" in hearts("play", "--resume", "game.json")[1]
    hearts("replay", "old.json", "--review", run, "--html", "page.html")
    for file in ("game.json", "page.html"):
        assert str(folder)[:12] not in Path(file).read_text(encoding="utf-8")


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
        assert printed(process.stdout.read(), "To play on")[-2:] == ["--web", "--no-browser"]
    assert load_records(tmp_path / "game.json")[0].steps == 4
