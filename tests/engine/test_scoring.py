import copy
import random

import numpy as np
import pytest

from hearts_env import Game, IllegalActionError
from hearts_env.cards import ALL_HEARTS, from_set, parse_cards, to_set
from hearts_env.engine.scoring import score_deal
from hearts_env.rules import MOONS
from tests.support import legal, play, play_randomly, position, random_rules, small_position

SUITS = ["...AKQJT98765432", "..AKQJT98765432.", ".AKQJT98765432..", "AKQJT98765432..."]


def moon(shooter=0, rules="standard", **keywords):
    """A deal in which the seat with all the clubs takes every trick."""
    hands = SUITS[-shooter:] + SUITS[:-shooter]
    return play_randomly(position(hands, "", rules, **keywords), steps=52)


def scored(taken, rules="standard", **keywords):
    """The points of a deal whose seats took these cards."""
    game = Game(rules, seed=0, **keywords)
    for seat, cards in enumerate(map(parse_cards, taken)):
        game.state.public.taken[seat] = to_set(cards)
        game.state.public.points[seat] = sum(game.rules.points[card] for card in cards)
    score_deal(game.state, game.packed[0], int(game.packed["moon"][0]))
    return game.scores


@pytest.mark.parametrize(
    ("rule", "totals"),
    [("add", [46, 66, 81, 70]), ("subtract", [20, 40, 55, 44]), ("off", [20, 40, 55, 96])],
)
def test_a_moon_is_added_subtracted_or_ignored(rule, totals):
    assert moon(3, scores=[20, 40, 55, 70], moon=rule).scores == totals


@pytest.mark.parametrize(
    ("choice", "totals"), [("add", [26, 26, 0, 26]), ("subtract", [0, 0, -26, 0])]
)
def test_the_shooter_chooses_the_moon_as_an_action(choice, totals):
    game = moon(2, moon="choose")
    assert (game.turn, legal(game), game.scores) == (2, {"add", "subtract"}, [0, 0, 0, 0])
    with pytest.raises(IllegalActionError, match="must choose"):
        game.step(0)
    assert play(game, choice).scores == totals


@pytest.mark.parametrize("rules", ["standard", "omnibus"])
def test_sixteen_points_are_no_moon(rules):
    assert scored(["2C", ".T98765432..", "Q.KQJ..", ".A.."], rules) == [0, 9, 16, 1]


def test_a_sum_equal_to_the_moons_is_no_moon():
    assert scored(["Q.AKQJT9876543..", "2H JD", "2C", "3C"], "omnibus") == [25, -9, 0, 0]


@pytest.mark.parametrize(
    ("rule", "jack", "points"),
    [
        ("add", 0, [-10, 26, 26, 26]),
        ("add", 1, [0, 16, 26, 26]),
        ("subtract", 0, [-36, 0, 0, 0]),
        ("subtract", 1, [-26, -10, 0, 0]),
    ],
)
def test_the_omnibus_jack_is_scored_apart_from_the_moon(rule, jack, points):
    taken = [[*from_set(ALL_HEARTS), "QS"], [], [], []]
    taken[jack].append("JD")
    assert scored(taken, "omnibus", moon=rule) == points


def test_spot_hearts_cost_their_face():
    assert scored([".32..", ".AKQJ..", "Q...", ".T987654.."], "spot") == [5, 50, 25, 49]
    assert moon(0, "spot").scores == [0, 129, 129, 129]


def test_black_maria_needs_all_three_spades_for_a_moon():
    assert scored(["Q.AKQJT98765432..", "KS", "AS"], "black_maria") == [26, 10, 7]
    assert scored(["AKQ.AKQJT98765432..", "", ""], "black_maria") == [0, 43, 43]


def test_with_hearts_only_the_queen_is_not_needed_for_a_moon():
    assert scored([".AKQJT98765432..", "QS", "", ""], points={"hearts": 1}) == [0, 13, 13, 13]


def test_the_no_tricks_bonus_needs_no_trick_and_no_moon():
    assert scored([".AKQJT98765432..", "QS", "2C", ""], no_tricks_bonus=-5) == [13, 13, 0, -5]
    assert moon(no_tricks_bonus=-5).scores == [0, 26, 26, 26]


@pytest.mark.parametrize(("total", "over"), [(73, False), (74, True)])
def test_99_plays_on_and_100_ends_the_match(total, over):
    game = moon(scores=[0, total, 0, 0])
    assert (game.scores[1], game.over, game.truncated) == (total + 26, over, False)


def test_the_moon_is_applied_before_the_end_is_tested():
    assert not moon(scores=[90, 0, 0, 0]).over
    assert not moon(scores=[99, 99, 0, 0], moon="subtract").over


def test_a_shooter_can_end_the_match_and_lose_it():
    game = moon(scores=[60, 80, 10, 50], reward="win")
    assert (game.over, game.rewards.tolist()) == (True, [0, 0, 1, 0])


def test_equal_lowest_totals_share_the_win_or_play_on():
    assert moon(scores=[26, 0, 80, 9], reward="win").rewards.tolist() == [0.5, 0.5, 0, 0]
    assert not moon(scores=[26, 0, 80, 9], ties="play_on").over
    assert moon(scores=[25, 0, 80, 0], ties="play_on").over


def test_a_fixed_number_of_deals_replaces_the_target():
    game = moon(scores=[0, 99, 0, 0], deals=3)
    assert not game.over
    assert len(play_randomly(game).history) == 3


def test_another_target_ends_the_match_sooner():
    assert moon(target=26).over and not moon(target=27).over


def test_a_match_is_truncated_at_max_deals_and_nobody_wins():
    game = moon(max_deals=1, reward="win")
    assert game.over and game.truncated and not game.rewards.any()
    assert not moon(max_deals=1, target=26).truncated


@pytest.mark.parametrize(
    ("reward", "paid"), [("margin", [-26, 26 / 3, 26 / 3, 26 / 3]), ("points", [-26, 0, 0, 0])]
)
def test_taking_points_is_punished(reward, paid):
    assert moon(moon="off", reward=reward).rewards.tolist() == paid


def test_dense_rewards_come_with_each_trick_and_a_moon_pays_them_back():
    game = small_position("...32 .32.. ..32.", "2C 2H 2D", reward="points", dense=True)
    assert game.rewards.tolist() == [-1, 0, 0]
    assert play(game, "3C 3H 3D").rewards.tolist() == [1, -2, -2]


def worst_returns(game):
    """Each seat's lowest return over every way to play on. Checks the forfeit at each turn."""
    if game.over:
        return np.zeros(game.rules.players)
    returns = []
    for action in game.legal_actions:
        after = copy.deepcopy(game)
        after.step(action)
        returns.append(after.rewards + worst_returns(after))
    worst, quitter = np.min(returns, axis=0), copy.deepcopy(game)
    quitter.forfeit()
    assert quitter.rewards[game.turn] < worst[game.turn], game.rules
    assert np.count_nonzero(quitter.rewards) <= 1
    return worst


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("reward", ["margin", "points", "win"])
@pytest.mark.parametrize("rule", MOONS)
def test_a_forfeit_is_worse_than_every_way_of_playing_on(rule, reward, dense):
    for seed in range(24):
        chance, players = random.Random(f"{seed}{rule}{dense}"), 3 + seed % 2
        deck = [0, *chance.sample(range(1, 52), 2 * players - 1)]
        points = {card: chance.choice([-9, -1, 0, 0, 1, 5]) for card in deck} | {deck[1]: 4}
        fixed = {"removed": set(range(52)) - set(deck), "points": points, "pass_cycle": (0,)}
        rules = random_rules(seed, players=players, moon=rule, misdeal=False, max_deals=2, **fixed)
        scores = [chance.randint(-5, rules.target + 1) for _ in range(rules.sides)]
        scores *= players // rules.sides
        worst_returns(
            Game(rules, seed=seed, reward=reward, dense=dense, options={"scores": scores})
        )


def test_a_forfeit_is_worse_than_a_moon_against_the_seat_in_every_deal():
    game = Game(seed=0, deals=1)
    game.forfeit()
    assert game.rewards.min() < -26
    game = Game(seed=0, reward="points")
    game.forfeit()
    assert game.rewards.min() < -(99 + 26)
