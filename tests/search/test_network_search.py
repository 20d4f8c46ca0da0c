import numpy as np

from hearts_env import Game, evaluate, load_policy
from hearts_env.search.search import Search
from hearts_env.search.selection import contenders
from tests.support import play_randomly

NO_PRIOR = np.zeros(3)


def results(means, scatter, deals):
    """Each deal has its own luck, which all the moves share."""
    random = np.random.default_rng(0)
    noise = random.normal(0, scatter, (len(means), deals))
    noise -= noise.mean(axis=1, keepdims=True)
    return np.array(means)[:, None] + noise + random.normal(0, 8, deals)


def test_a_clear_loser_is_dropped_and_a_close_rival_is_kept():
    assert contenders(results([0, -6, 0.1], 2, 16), NO_PRIOR).tolist() == [2, 0]


def test_enough_deals_settle_a_small_gap():
    assert contenders(results([0, -6, 0.1], 2, 16_000), NO_PRIOR).tolist() == [2]


def test_the_networks_preference_decides_until_the_deals_outweigh_it():
    priors = np.array([0, -1.0])
    assert contenders(results([0, 0.4], 4, 16), priors)[0] == 0
    assert contenders(results([0, 0.4], 4, 4000), priors)[0] == 1


def test_no_move_is_tried_on_more_deals_than_the_budget(monkeypatch):
    policy, game = load_policy("champion+search:40", seed=0), Game(seed=1)
    try_moves, spent = Search.try_moves, []

    def counted(self, moves, deals):
        spent[-1] += deals
        return try_moves(self, moves, deals)

    monkeypatch.setattr(Search, "try_moves", counted)
    for turn in range(30):
        spent.append(0)
        assert policy.choose(game.views(game.turn), np.array([turn]))[0] in game.legal_actions
        play_randomly(game, turn, steps=1)
    assert max(spent) == 40
    assert {16, 32} & set(spent)


def test_a_decision_is_searched_alike_alone_and_in_a_batch():
    policy, game, views = load_policy("champion+search:32"), Game(seed=2), []
    for turn in range(40):
        views.append(game.views(game.turn))
        play_randomly(game, turn, steps=1)
    alone = [policy.choose(view, np.array([turn]))[0] for turn, view in enumerate(views)]
    together = policy.choose(np.concatenate(views).view(views[0].dtype), np.arange(40))
    assert together.tolist() == alone


def test_search_beats_its_own_network():
    name = "champion_3_players"
    result = evaluate(f"{name}+search:32", name, players=3, deals=300, seats=1, seed=0)
    assert result["ci95"][0] > 0
