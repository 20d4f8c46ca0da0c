import random

import numba
import numpy as np
import pytest

from hearts_env import Game
from tests.engine.plain_hearts import plain_deal, plain_ending, plain_total
from tests.engine.soak import EVENTS, play_checked, soak
from tests.support import random_rules

SIZE = 1 if numba.config.DISABLE_JIT else 15


def test_invariants_hold_at_every_step():
    happened = soak(15_000, 250) if numba.config.DISABLE_JIT else soak(2_000_000, 2000)
    assert all(happened[event] for event in EVENTS)


def test_a_broken_invariant_is_noticed():
    game = Game(seed=0)
    game.state.hands[1] = game.state.hands[0]
    with pytest.raises(AssertionError, match="not conserved"):
        play_checked(game.states, game.packed, 0, 1, game.views(0), np.zeros(6), np.zeros(7, int))


def referee_deal(game, dealer, offset, chance):
    hands = [game.hand(seat) for seat in range(game.rules.players)]
    referee, action = plain_deal(game.rules, hands, dealer, offset), None
    try:
        while True:
            assert referee.send(action) == (game.turn, game.legal_actions), game.rules
            game.step(action := chance.choice(game.legal_actions))
    except StopIteration as stop:
        return stop.value


def test_matches_agree_with_a_plain_statement_of_the_rules():
    for seed in range(40 * SIZE):
        rules, chance = random_rules(seed), random.Random(seed)
        game = Game(rules, seed=seed)
        dealer, place = game.history[0].dealer, game.history[0].deal_index
        assert place == 0 or rules.deals == 1
        totals, deals = [0] * rules.players, 0
        while not (ending := plain_ending(rules, totals, deals)):
            offset = rules.pass_cycle[(place + deals) % len(rules.pass_cycle)]
            if points := referee_deal(game, (dealer + deals) % rules.players, offset, chance):
                totals = [plain_total(rules, *both) for both in zip(totals, points, strict=True)]
                deals += 1
            assert game.scores == totals, rules
        assert game.over and game.truncated == (ending == "truncated"), rules


@pytest.mark.parametrize("reward", ["margin", "points", "win"])
def test_dense_rewards_sum_to_the_sparse_ones_in_every_deal(reward):
    for seed in range(6 * SIZE):
        rules, chance = random_rules(seed), random.Random(seed)
        sparse, dense = (Game(rules, seed=seed, reward=reward, dense=d) for d in (False, True))
        gap, logs = np.zeros(rules.players), 1
        while not sparse.over:
            action = chance.choice(sparse.legal_actions)
            assert sparse.step(action) | 1 == dense.step(action) | 1
            gap += dense.rewards - sparse.rewards
            if sparse.over or len(sparse.history) > logs:
                logs = len(sparse.history)
                assert abs(gap).max() < 1e-12
            else:
                assert not sparse.rewards.any()
