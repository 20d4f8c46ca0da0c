import numpy as np
import pytest
import torch

from hearts_env import Game, parse_cards
from hearts_env.cards import card_name
from hearts_env.policies.sampler import sample_states
from hearts_training import critic_features, features
from hearts_training.encoding import MATCH_FEATURES, costly_cards
from hearts_training.rows import Records
from tests.support import play_randomly, random_rules

SHOWN = torch.ones(8, dtype=torch.bool)
HANDS = ["AK9.AK32.65.AKQJ", "QJT.QJT.AKQJT.T9", "876.987.987.8765", "5432.654.432.432"]


def features_of(game, seat, shown=SHOWN):
    return features.featurize(Records.of(game.views(seat)), game.packed, shown)


def turns(seed):
    game = Game(random_rules(seed), seed=seed)
    while not game.over:
        yield game
        play_randomly(game, seed, steps=3)


@pytest.mark.parametrize("seed", range(12))
def test_features_fill_their_rows_and_stay_small(seed):
    for game in turns(seed):
        view, rules, row = game.views(game.turn)[0], game.packed[0], np.zeros(2000, np.float32)
        costly, players = costly_cards(rules), game.rules.players
        written = features.write_table(row, view, rules, costly, True)
        assert written == features.table_size(players)
        assert np.abs(row).max() < 20
        for action in game.legal_actions:
            assert features.write_card(row, view, rules, costly, action) == features.CARD_FEATURES
            assert np.abs(row).max() < 20
        written = critic_features.write_table(row, game.state, view, rules, costly, True)
        assert written == critic_features.critic_size(players)
        assert np.abs(row).max() < 20


def test_hidden_cards_reach_the_critic_and_never_the_policy():
    game, differed = Game(seed=3), 0
    for turn in range(50):
        view = game.views(game.turn)
        tables = Records.of(sample_states(view, game.rules, 8, np.array([turn]))[0])
        seen = features.featurize(features.movers_views(tables, game.packed), game.packed, SHOWN)
        real = features_of(game, game.turn)
        assert (seen.table == real.table).all()
        assert (seen.cards == real.cards.repeat(8, 1)).all()
        judged = critic_features.critic_features(tables, game.packed, SHOWN)
        differed += (judged != judged[0]).any()
        play_randomly(game, turn, steps=1)
    assert differed == 50


def test_touching_cards_of_equal_cost_are_one_candidate():
    game = Game(options={"hands": HANDS})
    actions = features_of(game, 0).action.tolist()
    assert list(map(card_name, actions)) == ["AC", "6D", "3H", "AH", "9S", "AS"]


def test_the_queen_is_never_the_equal_of_the_jack():
    game = Game(options={"hands": HANDS[1:] + HANDS[:1]})
    actions = features_of(game, 0).action.tolist()
    assert set(parse_cards("QS JS")) <= set(actions)


def test_scores_show_only_when_playing_to_win():
    game = Game(seed=0, options={"scores": [90, 10, 50, 70]})
    shown, hidden = (features_of(game, 0, s).table[0] for s in (SHOWN, ~SHOWN))
    assert shown[:MATCH_FEATURES].any()
    assert not hidden[:MATCH_FEATURES].any()
    assert (shown[MATCH_FEATURES:] == hidden[MATCH_FEATURES:]).all()
