import numpy as np
import pytest

from hearts_env import Game, Rules, parse_cards
from hearts_env.cards import to_set
from hearts_env.engine.state import PLAYING
from hearts_env.nn.features import names
from hearts_env.nn.features import v2_playouts as playouts
from tests.nn.rows import turns

NO_PASS = Rules(pass_cycle=(0,))


def seats_of(game):
    seats = np.zeros((playouts.TAKEN + 1, game.rules.players), np.int64)
    seats[playouts.DEALT] = np.roll(game.state["hands"][: game.rules.players], -game.turn)
    return seats


def playouts_of(game):
    out, rules = np.zeros((game.rules.players, len(names.PLAYOUT)), "f"), game.packed[0]
    public, seats = game.views(game.turn)[0]["public"], seats_of(game)
    playouts.write_playouts(out.ravel(), 0, len(names.PLAYOUT), public, rules, seats)
    return out


@pytest.mark.parametrize("seed", range(12))
def test_ducking_hands_out_exactly_the_points_not_yet_taken(seed):
    for game in turns(seed):
        public, rules = game.state["public"], game.packed[0]
        if public["phase"] == PLAYING:
            guess = playouts_of(game)
            left = rules["points"] @ [rules["deck"] >> card & 1 for card in range(52)]
            left -= public["points"][: rules["sides"]].sum()
            handed_out = (13 * guess[:, 0] + 5 * guess[:, 1]).sum() * rules["penalty_total"] / 26
            assert handed_out == pytest.approx(left, abs=1e-2)


def test_a_hand_of_winners_makes_the_moon_unless_a_rival_can_stop_it():
    hands = [parse_cards("AC KC QC JC TC 9C 8C 7C 6C 5C 4C 3C 2C")]
    rest = [card for card in range(52) if not to_set(hands[0]) >> card & 1]
    hands += [rest[seat::3] for seat in range(3)]
    assert playouts_of(Game(NO_PASS, options={"hands": hands}))[0, 3:5].tolist() == [1, 1]

    mixed = playouts_of(Game(NO_PASS, seed=0))
    assert (mixed[:, 3].sum(), mixed[:, 4].sum()) == (1, 0)
