import types

import numpy as np
import pytest

from hearts_env import (
    Game,
    HeartsError,
    IllegalActionError,
    Record,
    Rules,
    Tables,
    load_policy,
    parse_card,
)
from hearts_env.policies.base import action_masks
from hearts_env.policies.lookahead import action_estimates, action_values, mean_margins, play_out
from hearts_env.policies.sampler import deal_log, sample_states
from hearts_env.search import search
from tests.policies.players import ending, views_of
from tests.support import random_rules


def test_values_are_margins_in_points():
    game = ending(["QS 2C", "2H 3C", "AS 2S"], "QS 2H", moon="off")
    values = action_values(load_policy("random", game.rules), game.views(2), np.array([0]), 3)[0]
    assert values[parse_card("AS")] == -14 and values[parse_card("2S")] == 7


@pytest.mark.parametrize("seed", range(15))
def test_values_equal_those_of_whole_games_played_one_by_one(seed):
    rules = random_rules(seed, misdeal=False, deals=1)
    policy, views = load_policy("heuristic", rules), views_of(rules, seed)[seed % 3 :: 11]
    noise = policy.next_noise(len(views))
    values = action_values(policy, views, noise, 1)
    assert (np.isnan(values) != action_masks(views, rules)).all()
    for row, state in enumerate(sample_states(views, rules, 1, noise)[:, 0]):
        game = Record(rules, (deal_log(state, rules),)).replay()
        game.step(action := game.legal_actions[-1])
        while not game.over:
            game.step(policy(game.observe(game.turn)))
        assert values[row, action] == pytest.approx(game.rewards[0])


@pytest.mark.parametrize("seed", range(8))
def test_a_row_does_not_depend_on_its_batch(seed, monkeypatch):
    rules = random_rules(seed)
    policy, views = load_policy("random", rules), views_of(rules, seed)[::9]
    noise = policy.next_noise(len(views))
    whole = action_values(policy, views, noise, 5)
    monkeypatch.setattr(search, "TABLES_AT_ONCE", 17)
    np.testing.assert_allclose(action_values(policy, views[1:], noise[1:], 5), whole[1:])


def test_the_policy_is_asked_in_batches_and_never_for_a_forced_move():
    choices = []

    class Lowest:
        def act(self, observations, masks):
            choices.append(masks.sum(axis=1))
            return masks.argmax(axis=1)

    action_values(load_policy(Lowest()), views_of(Rules(), 0, 1), np.array([0]), 4)
    assert len(choices[0]) == 13 * 4 and np.concatenate(choices).min() == 2


def test_an_illegal_first_action_is_refused():
    states = sample_states(views_of(Rules(), 0, 1), Rules(), 1, np.array([0]))[0]
    with pytest.raises(IllegalActionError):
        play_out(load_policy("random"), states, np.array([57]))


def test_an_error_is_the_spread_of_its_value_over_other_deals():
    policy, views = load_policy("heuristic"), views_of(Rules(), 0, 20)[-1:].repeat(300)
    values, errors = action_estimates(policy, views, np.arange(300), 32)
    legal = action_masks(views, policy.rules)[0]
    assert errors[:, legal].mean(axis=0) == pytest.approx(values[:, legal].std(axis=0), rel=0.15)


def test_a_compiled_policy_gives_the_values_that_it_does_when_asked_from_python():
    policy, views = load_policy("champion", deals=1), views_of(Rules(deals=1), 0, 30)[::7]
    noise = np.arange(len(views))
    values = action_values(policy, views, noise, 3)
    asked = load_policy(types.SimpleNamespace(act=policy.act), deals=1)
    np.testing.assert_array_equal(action_values(asked, views, noise, 3), values)
    rows, actions = action_masks(views, policy.rules).nonzero()
    deals = sample_states(views, policy.rules, 3, noise)
    np.testing.assert_allclose(mean_margins(policy, deals, rows, actions), values[rows, actions])


def test_a_playout_gives_each_seat_its_own_policy():
    seats = [load_policy(name, deals=1) for name in ("heuristic", "shooter", "champion_fast")]
    seats.append(load_policy(lambda observation: observation["action_mask"].argmax(), deals=1))
    games = [Game(seed=seed, deals=1, options={"deal_index": 0}) for seed in range(6)]
    tables, firsts = Tables.from_games(games), [game.legal_actions[-1] for game in games]
    before, margins = tables.state(), play_out(seats, tables, firsts)
    for game, first in zip(games, firsts, strict=True):
        game.step(first)
        while not game.over:
            game.step(seats[game.turn](game.observe(game.turn)))
    assert margins == pytest.approx([game.rewards[0] for game in games])
    assert (tables.state() == before).all()
    with pytest.raises(HeartsError, match="one for each seat"):
        play_out(seats[:3], tables, firsts)
