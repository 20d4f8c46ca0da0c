import random
import sys

import numpy as np
import pytest

from hearts_env import Game, HeartsError, IllegalActionError, load_policy
from hearts_env.policies.openspiel import OpenSpielPolicy
from hearts_env.records.openspiel import FROM_OPENSPIEL, openspiel_flags, rules_from_openspiel
from tests.policies.players import decisions


@pytest.fixture
def pyspiel():
    return pytest.importorskip("pyspiel")


class Spy:
    """A bot that keeps each state it is shown."""

    def __init__(self, answer=None):
        self.states, self.answer = [], answer

    def step(self, state):
        self.states.append(state)
        return state.legal_actions()[0] if self.answer is None else self.answer


def random_flags(seed):
    chance = random.Random(seed)
    flags = openspiel_flags(rules_from_openspiel())
    return rules_from_openspiel({flag: chance.random() < 0.6 for flag in flags})


@pytest.mark.parametrize("seed", range(12))
def test_ismcts_passes_and_plays_from_every_seat(pyspiel, seed):
    game = Game(random_flags(seed), seed=seed)
    policy = load_policy("openspiel:ismcts:20", game.rules, seed)
    while not game.over:
        game.step(policy(game.observe(game.turn)))
    assert game.state.public.play_count == 52


@pytest.mark.parametrize("seed", range(6))
def test_a_bot_gets_our_legal_cards_in_a_deal_that_is_not_the_true_one(pyspiel, seed):
    rules, spy = random_flags(seed), Spy()
    policy = OpenSpielPolicy(lambda game, seed: spy, rules, seed)
    for game in decisions(rules, seed):
        policy(game.observe(game.turn))
        if len(game.legal_actions) > 1:
            state = spy.states.pop()
            assert state.current_player() == 0
            assert sorted(FROM_OPENSPIEL[a] for a in state.legal_actions()) == game.legal_actions
            if game.state.public.play_count < 13:
                dealt = {FROM_OPENSPIEL[card] for card in state.history()[2:53:4]}
                assert not dealt >= set(game.hand((game.turn + 1) % 4))
        assert not spy.states


def test_any_pyspiel_bot_can_be_a_policy(pyspiel):
    policy = OpenSpielPolicy(lambda game, seed: pyspiel.make_uniform_random_bot(0, seed), seed=0)
    observation = Game(seed=0).observe(0)
    chosen = {policy(observation) for _ in range(150)}
    assert chosen == set(np.flatnonzero(observation["action_mask"]))


def test_a_bots_illegal_answer_is_refused(pyspiel):
    with pytest.raises(IllegalActionError, match="OpenSpiel bot"):
        OpenSpielPolicy(lambda game, seed: Spy(-1))(Game(seed=0).observe(0))


@pytest.mark.parametrize("field", [{"players": 5}, {"moon": "subtract"}, {"pass_count": 2}])
def test_rules_that_openspiel_lacks_are_named(field):
    with pytest.raises(HeartsError, match=f"cannot play Hearts with {next(iter(field))}="):
        load_policy("openspiel:ismcts", **field)


def test_a_missing_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    with pytest.raises(HeartsError, match="pip install open_spiel"):
        load_policy("openspiel:ismcts")


def test_an_unknown_bot_is_refused():
    with pytest.raises(HeartsError, match="Did you mean 'ismcts'"):
        load_policy("openspiel:ismct")
