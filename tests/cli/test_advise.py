import json
import shutil

import pytest

from hearts_env import Game, __version__
from hearts_env.cli.main import main
from hearts_env.nn.catalogue import open_checkpoint
from hearts_env.policies.external.protocol import view_lines
from tests.support import play_randomly

HAND = "2C 5C KC 3D 9D JD 4H 8H QH 3S 7S QS AS"
PASS = ["--passed", "QS AS QH", "--received", "6C", "6H", "6S"]


@pytest.fixture
def advise(capsys):
    def run(*arguments):
        status = main(["advise", "--samples", "16", *map(str, arguments)])
        return status, "".join(capsys.readouterr())

    return run


def test_the_text_says_what_was_understood_and_puts_the_best_first(advise):
    status, text = advise("--hand", HAND, *PASS, "--plays", "2C 3C 4C AC 2D 3D 4D 5D 6D 7D")
    setting, _, _, best, other, *rest = text.splitlines()
    assert status == 0 and "passed to the seat on your left. Trick 3: you follow 6D 7D" in setting
    assert "best" in best and {best[:2], other[:2]} == {"9D", "JD"}
    assert ["QS", "100%", "0%", "0%"] in [line.split() for line in rest]


@pytest.mark.parametrize(
    ("hand", "plays", "scores"),
    [
        (["2c,", "5c,", *HAND.split()[2:]], ["2♣ 3♣ 4♣ A♣ | 2♦"], ["60,", "48,", "20,", "-5"]),
        (["♠AQ73 ♥Q84 ♦J93 ♣K52"], ["2C3C4CAC/2D"], ["60 48 20 -5"]),
        (["AQ73.Q84.J93.K52"], ["(2c 3c 4c ac)", "(d2)"], ["60/48/20/-5"]),
    ],
)
def test_a_position_reads_the_same_however_it_is_typed(hand, plays, scores, advise):
    clean = advise(
        "--hand", HAND, "--plays", "2C 3C 4C AC 2D", "--scores", 60, 48, 20, -5, "--json"
    )
    assert advise("--hand", *hand, "--plays", *plays, "--scores", *scores, "--json") == clean
    assert {option["action"] for option in json.loads(clean[1])["options"]} == {"3D", "9D", "JD"}


def test_a_view_is_read_from_a_file_as_an_editor_saves_it(advise, tmp_path):
    game = play_randomly(Game("omnibus", seed=0, deals=1), steps=20)
    view = json.loads(view_lines(game.views(game.turn), game.rules)[0])
    (tmp_path / "view.json").write_text(json.dumps(view, indent=2), "utf-8-sig", newline="\r\n")
    found = json.loads(advise(tmp_path / "view.json", "--json")[1])
    assert sorted(option["action"] for option in found["options"]) == sorted(view["legal"])
    assert found["options"][0]["win_chance"] is None and len(found["holders"]) == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give either a file"),
        (["--plays", "2C"], "Give either a file"),
        (["nowhere.json"], "nowhere.json"),
        (["--hand", HAND, "--scores", "1 2 3 x"], "not 'x'"),
        (["--hand", HAND, "--scores", "120 0 0 0"], "already over"),
        (["--hand", HAND, "--plays", "3C"], "cannot have played 3C"),
    ],
)
def test_a_mistake_is_named(arguments, message, advise):
    status, text = advise(*arguments)
    assert status == 2 and message in text


def test_a_result_has_what_repeats_it_and_no_local_path(advise, tmp_path):
    run = shutil.copytree(open_checkpoint("champion").folder, tmp_path / "run")
    asked = ["--hand", HAND, "--plays", "2C 3C 4C AC 2D", "--set", "target=50", "--seed", 7]
    text = advise(*asked, "--policy", run, "--json")[1]
    result, view = json.loads(text), tmp_path / "view.json"
    assert (result["release"], result["policy"]) == (__version__, "…/run")
    assert tmp_path.name not in text
    view.write_text(json.dumps(result["position"]))
    again = json.loads(advise(view, "--seed", result["seed"], "--json")[1])
    assert again == result | {"policy": "champion"}
    assert json.loads(advise(view, "--set", "deals=1", "--json")[1])["rules"]["deals"] == 1
    assert "disagree in points" in advise(view, "--rules", "omnibus")[1]


def test_a_pass_of_ones_own_is_judged_and_a_close_call_is_told(advise):
    status, text = advise("--hand", HAND, "--move", "2c", "3d", "3s", "--samples", 64)
    assert status == 0 and "is the first choice, but it is too close to call against" in text
    assert "You passed 2C 3D 3S. Better was" in text and "Passing 2C 3D 3S costs" in text
