"""Partners, suns and rebates in scenes, text and score sheets."""

import numpy as np
import pytest

from hearts_env import Game, HeartsError
from hearts_env.playing.transcript import record_lines
from hearts_env.records import Record
from hearts_env.render.renderer import Renderer
from hearts_env.render.scene import Viewpoint
from tests.engine.test_house_rules import FREE, SHARED_MOON
from tests.engine.test_scoring import moon
from tests.support import play, small_position

NAMES = ["Ann", "Bo", "Cy", "Di"]


def told(game):
    lines = record_lines(Record.from_game(game), Viewpoint(game.rules, 0, NAMES))
    return [" ".join(line.plain.split()) for line in lines]


def test_a_trick_lies_with_the_partner_who_won_it_and_its_points_with_both():
    game = small_position(*SHARED_MOON, "partnership", moon="off", deals=1, **FREE)
    viewpoint = Viewpoint(game.rules)
    seats = viewpoint.scene(game.states).seats
    assert [trick.winner for trick in viewpoint.tricks(game.states)] == [0, 2]
    assert [(seat.partner, seat.tricks, seat.points) for seat in seats[::2]] == [
        (2, 1, 17),
        (0, 1, 17),
    ]
    assert (seats[0].taken, seats[2].taken) == (["QS"], ["AH", "4H", "3H", "2H"])
    assert seats[2].hand is None


def test_a_score_sheet_has_a_column_for_each_pair():
    lines = told(small_position(*SHARED_MOON, "partnership", deals=1, **FREE))
    moon = "Ann & Cy shot the moon: 17 points added to every other total"
    assert f"{moon}. Points: Ann & Cy 0, Bo & Di 17" in lines
    assert lines[-4:] == [
        "Deal Ann & Cy Bo & Di",
        "1 0 17 Ann & Cy shot the moon",
        "Total 0 17",
        "Ann & Cy won the match",
    ]


def test_text_and_pictures_name_the_pairs():
    paired, alone = (Game(players=6, teams=teams, seed=0) for teams in (True, False))
    text = Renderer("ansi").render(paired.states, paired.rules, 0)
    assert "Partners: Seat 0 & Seat 3, Seat 1 & Seat 4, Seat 2 & Seat 5" in text
    frames = [Renderer("rgb_array").render(g.states, g.rules, 0) for g in (paired, alone)]
    assert not np.array_equal(*frames)


@pytest.mark.parametrize(
    ("choice", "scoring", "points"),
    [
        (
            "add",
            "added to every other total. Rebate for Bo: 100 becomes 50",
            "0, Bo 2, Cy 52, Di 52",
        ),
        (
            "subtract",
            "taken off the shooter's total. Rebate for Ann: 50 becomes 0",
            "-102, Bo 0, Cy 0, Di 0",
        ),
    ],
)
def test_a_sun_and_a_rebate_are_told(choice, scoring, points):
    game = moon(sun=True, moon="choose", rebates="50:0,100:50", scores=[102, 48, 0, 0], deals=1)
    sun = "Ann shot the moon, with every trick, for double: 52 points"
    assert f"{sun} {scoring}. Points: Ann {points}" in told(play(game, choice))


def test_text_is_not_taken_for_leave_to_show_every_hand():
    with pytest.raises(HeartsError, match="show_all must be true or false"):
        Renderer("ansi", show_all="False")
    with pytest.raises(HeartsError, match="show_all must be true or false"):
        Viewpoint(Game(seed=0).rules, show_all="False")
