"""Teams, the sun, rebates and cards that may not be passed."""

import pytest

from hearts_env import Game, IllegalActionError, Rules
from hearts_env.engine.encoding.vector import POINTS_SCALE, observation_blocks
from tests.engine.test_scoring import moon, scored
from tests.support import cards, legal, play, small_position

# Seat 0 takes the queen, and then seat 2 takes the hearts.
SHARED_MOON = "A.2.. Q.3.. 2.A.. 3.4..", "AS QS 2S 3S 2H 3H AH 4H"
FREE = {"opening": "left_of_dealer", "first_trick_points": True, "must_break_hearts": False}


@pytest.mark.parametrize("dense", [False, True])
def test_partners_both_score_the_pairs_points_and_the_margin_over_the_other_pair(dense):
    points = {"2C": 9, "2D": 16, "2H": 1}
    hands = ".3.3.3 .4.4.A .2.A.2 .A.2.4"
    game = small_position(hands, "", "partnership", points=points, dense=dense, deals=1, **FREE)
    tricks = "3C AC 2C 4C 4D AD 2D 3D 2H AH 3H 4H"
    paid = sum(play(game, card).rewards for card in tricks.split())
    assert game.scores == [16, 10, 16, 10] and paid.tolist() == [-6, 6, -6, 6]


def test_a_seat_observes_its_pairs_points():
    game = small_position(SHARED_MOON[0], "AS QS 2S 3S", "partnership", **FREE)
    seen = game.observe(1)["observation"][observation_blocks()["points"]] * POINTS_SCALE
    assert seen.tolist() == [0, 13, 0, 13]


@pytest.mark.parametrize(("rule", "due"), [("add", [0, 17, 0, 17]), ("subtract", [-17, 0, -17, 0])])
def test_a_pair_shoots_the_moon_together(rule, due):
    assert small_position(*SHARED_MOON, "partnership", moon=rule, **FREE).scores == due


def test_the_partner_who_took_the_last_penalty_card_chooses_the_moon():
    hands, tricks = "A.2..A Q.3..2 2.A..3 3.4..4", SHARED_MOON[1] + " 3C 4C AC 2C"
    game = small_position(hands, tricks, "partnership", moon="choose", **FREE)
    assert (game.turn, legal(game)) == (2, {"add", "subtract"})
    state = play(game, "add").state
    assert (state.last_shooter, state.last_queen_taker) == (2, 0)


def test_a_winning_pair_both_win_and_only_pairs_can_tie():
    won = moon(0, "partnership", scores=[0, 80, 0, 80], ties="play_on", reward="win")
    assert won.over and won.rewards.tolist() == [1, 0, 1, 0]
    level = {"scores": [106, 80, 106, 80], "reward": "win"}
    assert moon(0, "partnership", **level).rewards.tolist() == [0.5] * 4
    assert not moon(0, "partnership", ties="play_on", **level).over


def test_the_sun_doubles_only_a_moon_with_every_trick():
    assert moon(sun=True).scores == [0, 52, 52, 52]
    assert moon(sun=True, moon="subtract").scores == [-52, 0, 0, 0]
    assert moon(0, "omnibus", sun=True).scores == [-10, 52, 52, 52]
    assert scored(["Q.AKQJT98765432..", "2C", "", ""], sun=True) == [0, 26, 26, 26]
    assert small_position(*SHARED_MOON, "partnership", sun=True, **FREE).scores == [0, 34, 0, 34]


def test_a_rebate_is_made_once_to_a_total_that_moved_and_before_the_end_is_tested():
    keywords = {"points": {"2C": 4, "2D": 5, "2H": 17}, "rebates": {50: 0, 100: 50}, **FREE}
    hands, tricks = ".3.3.A .4.A.2 .2.2.3 .A.4.4", "AC 2C 3C 4C 3D AD 2D 4D 4H 2H AH 3H"
    game = small_position(hands, tricks, scores=[96, 45, 50, 20], reward="points", **keywords)
    assert game.scores == [50, 0, 50, 37] and not game.over
    assert game.history[0].points == [-46, -45, 0, 17] == (-game.rewards).tolist()


def test_no_total_moves_further_than_the_deal_swing():
    rules = Rules(sun=True, rebates={52: -30, 60: 200})
    assert moon(0, rules, scores=[0, 0, 8, 0]).history[0].points == [0, -30, 192, -30]
    assert rules.deal_swing == 192


def test_an_unpassable_card_goes_only_when_no_other_can():
    hands = "AKQ...2 .AKQJ.. ..AKQJ. ...AKQJ"
    game = small_position(hands, pass_cycle=(1,), pass_count=2, unpassable="QS KS AS")
    assert legal(game) == {"2C"}
    with pytest.raises(IllegalActionError, match="may not be passed while any other"):
        play(game, "QS")
    assert legal(play(game, "2C")) == cards("QS KS AS")


def test_mini_is_one_deal_of_three_tricks_with_no_pass():
    game = Game("mini", seed=0)
    assert (game.phase, game.rules.deals, len(game.legal_actions)) == ("play", 1, 3)
