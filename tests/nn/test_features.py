from pathlib import Path

import numpy as np
import pytest

from hearts_env import Game, parse_cards
from hearts_env.cards import from_set, set_names
from hearts_env.nn.features import names
from hearts_env.policies.base import distinct_actions
from hearts_env.policies.sampler import sample_states
from tests.nn.rows import ROWS, features_by_rules, features_of, means, turns
from tests.support import play_randomly

HANDS = ["AK9.AK32.65.AKQJ", "QJT.QJT.AKQJT.T9", "876.987.987.8765", "5432.654.432.432"]


def test_every_feature_keeps_the_name_place_and_mean_that_stored_networks_know():
    lines = (Path(__file__).parent / "fixtures" / "features.txt").read_text().splitlines()
    pinned, found = dict(line.split() for line in lines), dict(means())
    print(*found, sep="\n")
    assert list(found) == list(pinned) and len(found) == len(lines)
    assert found == pytest.approx({name: float(mean) for name, mean in pinned.items()}, abs=1e-5)


def test_a_name_says_what_its_feature_holds():
    game = Game(
        pass_cycle=[0],
        options={"hands": HANDS[1:] + HANDS[:1], "dealer": 3},
        opening="left_of_dealer",
    )
    found = features_of(game)
    table = dict(zip(names.table(4), found["table"][0], strict=True))
    assert [table[f"hand.{card}"] for card in ("QS", "AS")] == [1, 0]
    assert (table["diamonds.length"], table["trick.leading"], table["trick.first"]) == (5 / 4, 1, 1)
    ten_of_clubs = dict(zip(names.CARD, found["card"][1], strict=True))
    assert [ten_of_clubs[name] for name in ("suit=clubs", "rivals_above=4", "leads")] == [1, 1, 1]
    critic = dict(zip(names.critic(4), found["critic"][0], strict=True))
    assert (critic["slot1.8S"], critic["slot2.AS"], critic["slot2.catcher_unguarded"]) == (1, 1, 1)


@pytest.mark.parametrize("seed", range(12))
def test_features_fill_their_rows_and_stay_small(seed):
    for game in turns(seed):
        assert all(np.abs(rows).max() < 20 for rows in features_of(game).values())
        assert all(np.abs(rows).max() < 20 for rows in features_by_rules(game).values())


def test_hidden_cards_reach_the_critics_and_never_the_policy_or_the_beliefs():
    game = Game(seed=3)
    for turn in range(40):
        real, told = features_of(game), features_by_rules(game)
        for table in sample_states(game.views(game.turn), game.rules, 2, np.array([turn]))[0]:
            twin = Game(seed=0)
            twin.states[0], twin.turn = table, 0
            seen = features_of(twin)
            same = {kind for kind in ROWS if (seen[kind] == real[kind]).all()}
            assert same >= {"table", "card", "belief"} and "critic" not in same
            for kind, rows in features_by_rules(twin).items():
                assert (rows == told[kind]).all() or kind == "suit_by_rules"
        play_randomly(game, turn, steps=1)


def test_touching_cards_of_equal_cost_are_one_candidate():
    game = Game(options={"hands": HANDS})
    (moves,) = distinct_actions(game.views(0), game.packed)
    assert set_names(moves) == ["AC", "6D", "3H", "AH", "9S", "AS"]


def test_the_queen_is_never_the_equal_of_the_jack():
    game = Game(options={"hands": HANDS[1:] + HANDS[:1]})
    (moves,) = distinct_actions(game.views(0), game.packed)
    assert set(parse_cards("QS JS")) <= set(from_set(moves))


def test_scores_show_only_when_playing_to_win():
    game, match = Game(seed=0, options={"scores": [90, 10, 50, 70]}), len(names.MATCH)
    shown, hidden = (features_of(game, flag)["table"][0] for flag in (True, False))
    assert shown[:match].any()
    assert not hidden[:match].any()
    assert (shown[match:] == hidden[match:]).all()
