import copy
import pickle

import numpy as np
import pytest

from examples.ismcts import ismcts
from hearts_env import Game, HeartsError, Record, Tables, evaluate, load_policy
from hearts_env.analysis import sample_games
from tests.playing.games import with_hidden_cards_shuffled
from tests.support import play_randomly, random_rules


def midway(seed, **fixed):
    game = play_randomly(
        Game(random_rules(seed, deals=3, **fixed), seed=seed), seed, steps=seed * 2
    )
    return Game(game.rules, seed=seed) if game.over else game


@pytest.mark.parametrize("seed", range(20))
def test_sampled_games_show_the_viewer_the_same_and_play_on(seed):
    game = midway(seed)
    seen = game.observe(game.turn)
    for sampled in sample_games(seen, 3, game.rules, seed):
        assert sampled.turn == 0 and sampled.key() == game.key()
        assert (sampled.observe(0)["observation"] == seen["observation"]).all()
        replayed = Record.from_game(sampled).replay()
        assert [replayed.hand(seat) for seat in range(3)] == [
            sampled.hand(seat) for seat in range(3)
        ]
        assert play_randomly(sampled).over


def test_a_networks_beliefs_find_the_true_hands_more_often_than_chance():
    policy, game, found = load_policy("champion"), Game(seed=1), {"champion": [], "random": []}
    for step in range(400):
        if step % 8 == 0 and game.phase == "play":
            left = set(game.hand((game.turn + 1) % 4))
            for beliefs, shares in found.items():
                games = sample_games(game.observe(game.turn), 30, seed=step, beliefs=beliefs)
                shares += [len(left & set(each.hand(1))) for each in games]
        game.step(policy(game.observe(game.turn)))
    assert np.mean(found["champion"]) > 1.1 * np.mean(found["random"])


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(
    "duplicate", [Game.clone, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_a_clone_and_its_original_each_go_their_own_way(seed, duplicate):
    game = midway(seed)
    twin, idle = duplicate(game), duplicate(game)
    for played, choices in ((twin, 1), (game, 2)):
        play_randomly(played, choices)
        assert Record.from_game(played) == Record.from_game(play_randomly(midway(seed), choices))
    assert Record.from_game(idle) == Record.from_game(midway(seed))


def test_a_key_tells_views_apart_and_hides_the_other_hands():
    game, keys = Game(seed=0), set()
    for step in range(150):
        keys.add(game.key())
        play_randomly(game, step, steps=1)
    assert len(keys) == 150
    game = play_randomly(Game(seed=2), steps=16)
    twin, other = with_hidden_cards_shuffled(game, game.turn, seed=0), (game.turn + 1) % 4
    assert twin.key() == game.key() and twin.key(other) != game.key(other)


@pytest.mark.parametrize("observe", [True, False])
def test_selected_tables_step_as_clones_of_their_games_do(observe):
    games, rows = [play_randomly(Game(seed=n), n, steps=60 + n) for n in range(3)], [2, 0, 2, 1]
    tables = Tables.from_games(games)
    before, chosen, clones = tables.current(), tables.select(rows), [games[r].clone() for r in rows]
    for step in range(8):
        actions = [
            each.legal_actions[(step + n) % len(each.legal_actions)]
            for n, each in enumerate(clones)
        ]
        batch = chosen.step(actions, observe)
        for row, (clone, action) in enumerate(zip(clones, actions, strict=True)):
            clone.step(action)
            seen = clone.observe(clone.turn)
            assert batch.rewards[row] == pytest.approx(clone.rewards)
            assert (batch.action_mask[row] == seen["action_mask"]).all()
            assert (chosen.current().observation[row] == seen["observation"]).all()
        assert len(batch.observation) == (4 if observe else 0)
    assert (tables.current().observation == before.observation).all()
    assert len(tables.select(np.array([True, False, True]))) == 2


@pytest.mark.parametrize("rows", [[], [3], [-1], [0.5], [[0]], [True]])
def test_rows_that_are_not_there_are_refused(rows):
    with pytest.raises(HeartsError, match="rows from 0 to 2"):
        Tables.from_games([Game()] * 3).select(rows)


def test_games_that_cannot_share_a_batch_are_refused():
    for games, message in [
        ([], "one Game or more"),
        ([Game(), Game("omnibus")], "Game 1 differs"),
        ([play_randomly(Game(deals=1))], "Game 0 is over"),
    ]:
        with pytest.raises(HeartsError, match=message):
            Tables.from_games(games)
    with pytest.raises(HeartsError, match="was loaded for"):
        load_policy("champion").values([Game("omnibus")])


def test_a_networks_values_foretell_each_seats_margin():
    policy, games = load_policy("champion", deals=1), [Game(seed=n, deals=1) for n in range(100)]
    for step in range(64):
        if step == 30:
            expected = policy.values(games)
            assert (policy.values(Tables.from_games(games)) == expected).all()
        for game in (game for game in games if not game.over):
            game.step(policy(game.observe(game.turn)))
    margins = np.array([game.rewards for game in games])
    assert policy.values(games) == pytest.approx(margins)
    assert all(np.corrcoef(expected[:, s], margins[:, s])[0, 1] > 0.5 for s in range(4))


def test_the_example_beats_random_play():
    assert evaluate(ismcts, "random", deals=6, seats=1)["edge"] > 4
