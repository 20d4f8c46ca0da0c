import copy
import itertools

import numpy as np
import pytest

from hearts_env import Game, HeartsError, Rules, evaluate, load_policy
from hearts_env.cards import ACTION_NAMES
from tests.support import play_randomly, random_rules

LEVELS = [f"level:{number}" for number in range(1, 11)]


@pytest.mark.parametrize(("weaker", "stronger"), list(itertools.pairwise(LEVELS)))
def test_each_level_beats_the_one_below(weaker, stronger):
    assert evaluate(stronger, weaker, deals=200, seats=2, seed=0)["ci95"][0] > 0


def test_the_levels_run_from_a_little_above_random_to_the_champion():
    assert 1 < evaluate("level:1", "random", deals=500, seats=2, seed=0)["edge"] < 3
    assert evaluate("level:10", "champion", deals=20, seats=2, seed=0)["edge"] == 0


@pytest.mark.parametrize("seed", range(20))
def test_every_level_plays_any_rules_with_the_chances_that_it_states(seed):
    game = Game(rules := random_rules(seed), seed=seed)
    policy = copy.deepcopy(load_policy(LEVELS[seed % 9], rules, seed))
    while not game.over and seed < 200:
        views = np.repeat(game.views(game.turn), 200)
        chosen = policy.choose_legal(views, policy.next_noise(200))
        shares = np.bincount(chosen, minlength=rules.action_count) / 200
        assert shares == pytest.approx(policy.preferences(views[:1])[0], abs=0.17)
        play_randomly(game, seed, steps=11)
        seed += 10


@pytest.mark.parametrize("name", ["level:1", "level:9", "heuristic", "champion"])
def test_threads_that_are_both_first_to_play_get_the_same_addresses(name):
    policy = load_policy(name)
    assert policy._new_player().tobytes() == policy._new_player().tobytes()


def test_a_beginner_passes_its_lowest_cards_or_its_highest_and_nothing_between():
    hands = ["AK9.AK32.65.AKQJ", "QJT.QJT.AKQJT.T9", "876.987.987.8765", "5432.654.432.432"]
    (probs,) = load_policy("level:1").preferences(Game(options={"hands": hands}).views(0))
    assert [ACTION_NAMES[action] for action in probs.nonzero()[0]] == ["2H", "AS"]


@pytest.mark.parametrize("name", ["level", "level:0", "level:11", "level:easy", "level:2.5"])
def test_a_level_that_does_not_exist_is_refused(name):
    with pytest.raises(HeartsError, match=r"level:N.*1 to 10"):
        load_policy(name, Rules())
