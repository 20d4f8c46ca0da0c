import copy

import numpy as np
import pytest

from hearts_env import Game, HeartsError, Rules, Tables
from hearts_env.cards import CARD_NAMES, parse_hands
from hearts_env.engine.deal import MAX_REDEALS
from tests.support import cards, legal, play, play_randomly, position, small_position

EVEN = "432.432.432.5432 765.765.8765.876 T98.JT98.JT9.JT9 AKQJ.AKQ.AKQ.AKQ"


def names(game, seat):
    return {CARD_NAMES[card] for card in game.hand(seat)}


def pass_offset_as_played(game):
    """Pass, and see where seat 0's cards arrive."""
    if game.phase != "pass":
        return 0
    card = game.legal_actions[0]
    while game.phase == "pass":
        game.step(game.legal_actions[0])
    return next(seat for seat in range(game.rules.players) if card in game.hand(seat))


@pytest.mark.parametrize(
    ("rules", "offsets"),
    [
        (Rules(), [1, 3, 2, 0, 1]),
        (Rules(players=3), [1, 2, 0, 1]),
        (Rules(players=5), [1, 4, 2, 3, 0, 1]),
        (Rules(players=6), [1, 5, 2, 4, 3, 0, 1]),
        (Rules(pass_cycle=(-1, 1, 2, 0)), [3, 1, 2, 0]),
        (Rules.preset("black_maria"), [2, 2]),
    ],
)
def test_the_pass_follows_its_cycle_and_the_deal_moves_left(rules, offsets):
    game = Game(rules, seed=1, deals=len(offsets))
    for offset in offsets:
        assert pass_offset_as_played(game) == offset
        play_randomly(game, steps=len(rules.deck))
    dealers = [log.dealer for log in game.history]
    assert dealers == [(dealers[0] + n) % rules.players for n in range(len(offsets))]


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_seats_pass_in_order_all_their_cards_in_a_row(count):
    game, turns = Game(seed=0, pass_count=count), []
    while game.phase == "pass":
        turns.append(game.turn)
        game.step(game.legal_actions[0])
    assert turns == sorted([0, 1, 2, 3] * count)


def test_the_dealer_names_the_size_of_the_pass():
    game = position(EVEN, pass_cycle=(1,), pass_count="dealer", dealer=2)
    assert (game.turn, legal(game)) == (2, {"1", "2", "3", "4"})
    play(game, "1 2S 5S 8S QS")
    assert game.phase == "play" and "QS" in names(game, 0)


def test_the_dealer_is_not_asked_on_a_deal_with_no_pass():
    assert Game(seed=0, pass_count="dealer", options={"deal_index": 3}).phase == "play"


def test_incoming_cards_cannot_be_passed_on():
    game = position(EVEN, "2C 3C 4C", pass_cycle=(1,))
    assert legal(game) == names(game, 1) == cards("765.765.8765.876")


def test_a_hand_of_penalty_cards_after_the_pass_is_a_misdeal():
    def passed(misdeal):
        options = {"pass_cycle": (1, 0), "pass_count": 1, "misdeal": misdeal}
        return small_position(".2..2 .3..3 ..32.", "2H 3C 2D", **options)

    assert passed(False).phase == "play"
    game = passed(True)
    first, second = game.history
    assert (game.phase, game.scores, first.points) == ("pass", [0, 0, 0], None)
    assert (second.dealer, second.deal_index) == (first.dealer, first.deal_index)


def test_seats_that_misdeal_for_ever_are_truncated():
    game = small_position(".2..2 .3..3 ..32.", pass_cycle=(1,), pass_count=1, misdeal=True)
    game.state.redeals = MAX_REDEALS - 1
    play(game, "2H 3C 2D")
    assert game.over and game.truncated and not game.legal_actions


def test_a_misdeal_with_no_pass_is_dealt_again_at_once():
    game = small_position("...32 .32.. ..32.", misdeal=True)
    assert all(names(game, seat) != {"2H", "3H"} for seat in range(3))


def test_the_seed_picks_the_dealer_and_for_single_deals_the_pass():
    singles = [Game(seed=seed, deals=1).history[0] for seed in range(40)]
    assert {log.dealer for log in singles} == {log.deal_index for log in singles} == {0, 1, 2, 3}
    assert {Game(seed=seed).history[0].deal_index for seed in range(10)} == {0}


def test_later_deals_do_not_depend_on_play():
    first, second = (play_randomly(Game(seed=5, deals=3), seed=seed) for seed in (1, 2))
    assert first.history[0].actions != second.history[0].actions
    assert [log.hands for log in first.history] == [log.hands for log in second.history]
    assert len({tuple(log.hands) for log in first.history}) == 3


def test_a_reset_without_a_seed_deals_anew_and_reproducibly():
    game = Game(seed=5)
    twin, before = copy.deepcopy(game), game.hand(0)
    game.reset()
    play_randomly(twin, steps=70).reset()
    assert game.hand(0) == twin.hand(0) != before


def test_every_card_goes_to_every_seat_equally_often():
    tables = Tables(400, seed=0)
    tables.reset()
    held = (tables.states["hands"][:, :4, None] >> np.arange(52) & 1).sum(axis=0)
    chi_square = ((held - 100) ** 2 / 100).sum()
    assert 100 < chi_square < 230  # 153 degrees of freedom.


def test_a_seeded_reset_keeps_its_options():
    game = Game(seed=0)
    game.reset(7, {"hands": EVEN, "scores": [1, 2, 3, 4], "deal_index": 3, "dealer": 2})
    assert [game.hand(seat) for seat in range(4)] == [sorted(h) for h in parse_hands(EVEN)]
    assert (game.scores, game.phase, game.history[0].dealer) == ([1, 2, 3, 4], "play", 2)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"hands": EVEN.split()[:3]}, "4 are needed"),
        ({"hands": [EVEN.split()[0]] * 4}, "dealt twice"),
        ({"hands": EVEN[1:]}, "seat 0 has 12 cards"),
        ({"hands": 5}, "one hand per seat"),
        ({"scores": [1, 2, 3]}, "4 totals"),
        ({"scores": [1, 2, 3, 4.5]}, "whole number"),
        ({"scores": {0: 5, 1: 5, 2: 5, 3: 5}}, "4 totals"),
        ({"dealer": 4}, "dealer"),
        ({"deal_index": -1}, "deal_index"),
        ("hands", "must be a dict"),
    ],
)
def test_bad_reset_options_are_refused_and_change_nothing(options, reason):
    game = play_randomly(Game(seed=0), steps=20)
    before = game.states.tobytes()
    with pytest.raises(HeartsError, match=reason):
        game.reset(options=options)
    assert game.states.tobytes() == before


def test_a_misspelt_reset_option_is_pointed_out():
    with pytest.warns(UserWarning, match="Did you mean 'scores'"):
        Game(seed=0, options={"score": [1, 2, 3, 4]})
