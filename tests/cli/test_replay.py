import re
from pathlib import Path

import pytest

from hearts_env import Game
from hearts_env.cli.main import main
from hearts_env.records import Record, save_records
from tests.full_disk import disk_full_at
from tests.playing.games import HOSTILE_NAMES, cards_known, cards_named, moon_game
from tests.support import play, play_randomly, position, random_rules

HANDS = "Q.AKQJT987654..A .2..KQJT98765432 ..AKQJT98765432. AKJT98765432.3.."


@pytest.fixture
def replay(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(games, *arguments, names=None):
        records = [Record.from_game(game, names) for game in games]
        save_records("games.json", records, overwrite=True)
        return main(["replay", "games.json", *arguments]), "".join(capsys.readouterr())

    return run


def test_a_record_is_printed_trick_by_trick_as_one_seat_saw_it(replay):
    game = position(HANDS, "2C 2D 2S AC QS 2H 3D AS 3S")
    status, output = replay([game], names=["Ann", "Bo", "Cy", "Di"])
    assert status == 0
    assert output.splitlines()[3:] == [
        "Deal 1 · no pass · dealt by Di",
        "  Ann  A♣  Q♠  4♥ 5♥ 6♥ 7♥ 8♥ 9♥ 10♥ J♥ Q♥ K♥ A♥",
        "   1. Bo 2♣, Cy 2♦, Di 2♠, Ann A♣ → Ann",
        "   2. Ann Q♠, Bo 2♥, Cy 3♦, Di A♠ → Di (+14)",
        "   3. Di 3♠",
        "",
        "Deal     Ann     Bo     Cy     Di",
        "Total      0      0      0      0",
        "Unfinished: the record stops at deal 1, trick 3",
    ]
    assert "K♦" in replay([game], "--show-all")[1]
    assert "K♦" in replay([game], "--seat", "2")[1]


@pytest.mark.parametrize("seed", range(15))
def test_any_record_shows_every_trick_and_ends_on_its_totals(replay, seed):
    game = play_randomly(Game(random_rules(seed), seed=seed))
    _, output = replay([game])
    scored = sum(log.points is not None for log in game.history)
    assert output.count("→") == scored * game.rules.hand_size
    assert output.count("Misdeal:") == len(game.history) - scored
    assert re.search("Total(.*)", output)[1].split() == list(
        map(str, game.scores[: game.rules.sides])
    )


def test_a_moon_its_choice_and_a_forfeit_are_told(replay):
    game = play(play_randomly(moon_game(moon="choose"), steps=52), "subtract")
    game.forfeit()
    _, output = replay([game])
    for told in ("Seat 0 shot the moon: 26 points taken off", "Seat 0 -26", "forfeited the match"):
        assert told in output


def test_many_records_are_printed_in_turn_or_one_is_chosen(replay):
    games = [play_randomly(Game(players=players, deals=1, seed=0)) for players in (3, 4, 5)]
    _, output = replay(games, "--review", "heuristic", "--samples", "16")
    assert re.findall(r"Match \d", output) == ["Match 1", "Match 2", "Match 3"]
    assert output.count("Review by heuristic") == 3
    assert re.findall(r"Match \d", replay(games, "--match", "2")[1]) == ["Match 2"]
    assert replay(games, "--match", "3", "--html", "third.html")[0] == 0
    assert '"Seat 4"' in Path("third.html").read_text(encoding="utf-8")


def test_names_stay_text_in_a_colour_terminal(replay, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.delenv("NO_COLOR", raising=False)
    game = play_randomly(Game(deals=1, seed=0))
    _, output = replay([game], "--review", "heuristic", "--show-all", names=HOSTILE_NAMES)
    assert "\x1b[31mA♥" in output
    assert "[red]$style[/]" in output and ":smile:" in output and "\x1b[2J" not in output


def test_a_page_holds_only_what_its_seat_saw(replay):
    game = play_randomly(Game(seed=0), steps=22)
    replay([game], "--html", "own.html", "--seat", "1", "--review", "heuristic")
    replay([game], "--html", "all.html", "--show-all")
    pages = (Path(name).read_text(encoding="utf-8") for name in ("own.html", "all.html"))
    own, every = (re.search(r'application/json">(.*?)</script>', page)[1] for page in pages)
    assert cards_named(own) == cards_known(game.state, 1)
    assert len(cards_named(every)) == 52


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--html", "games.json"], "exists already"),
        (["--html", "page.html"], "--match N"),
        (["--match", "3"], "from 1 to 2"),
        (["--seat", "4"], "from 0 to 3"),
        (["--review", "nobody"], "nobody"),
        (["--review", "random", "--samples", "0"], "samples must be"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(replay, tmp_path, arguments, message):
    status, output = replay([Game(), Game()], *arguments)
    assert status == 2 and message in output
    assert [path.name for path in tmp_path.iterdir()] == ["games.json"]


def test_a_full_disk_leaves_no_half_page(replay, tmp_path):
    assert replay([moon_game()], "--html", "first.html")[0] == 0
    with disk_full_at(5000):
        status, output = replay([moon_game()], "--html", "game.html")
    assert status == 2 and "game.html" in output
    assert {path.name for path in tmp_path.iterdir()} == {"games.json", "first.html"}
