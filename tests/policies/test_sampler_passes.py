"""The sampler under rules with cards that may not be passed."""

import collections
import itertools
import math
import random

import numpy as np
import pytest

from hearts_env import Game, Rules, parse_card
from hearts_env.cards import from_set, to_set
from hearts_env.engine.state import PLAYING
from hearts_env.policies.sampler import sample_hands, sample_states
from tests.policies.players import views_of
from tests.policies.test_sampler import fitting_hands, splits
from tests.support import play, play_randomly, position, random_rules


def legal_passes(hand, rules, size):
    passable = {card for card in from_set(hand) if card not in rules.unpassable}
    passes = map(set, itertools.combinations(from_set(hand), size))
    return [to_set(cards) for cards in passes if cards <= passable or passable <= cards]


def chances(view, rules):
    """Of the others' hands and passes, by trying every deal and every legal pass from it."""
    public, players = view.public, rules.players
    played_by, offset = public.played_by.tolist(), int(public.pass_offset)
    dealt = int((view.hand | played_by[0]) & ~view.received | view.passed)
    fitting, found = set(fitting_hands(view, rules)), collections.Counter()
    for others in splits(from_set(to_set(rules.deck) & ~dealt), [rules.hand_size] * (players - 1)):
        options = [legal_passes(hand, rules, public.pass_count) for hand in others]
        for picks in itertools.product(*options):
            passed = [int(view.passed), *picks]
            held = [h & ~passed[s] | passed[s - offset] for s, h in enumerate((dealt, *others))]
            hands = tuple(held[seat] ^ played_by[seat] for seat in range(1, players))
            if passed[-offset] == view.received and hands in fitting:
                found[hands + picks] += 1 / math.prod(map(len, options))
    return {outcome: weight / found.total() for outcome, weight in found.items()}


@pytest.mark.parametrize("seed", range(60))
def test_a_deal_is_as_likely_as_random_legal_passes_make_it(seed):
    chance = random.Random(seed)
    players, size = chance.choice([(3, 3), (3, 4), (4, 2), (5, 2)])
    deck = [0, 26, *chance.sample([*range(1, 7), *range(27, 32), 48, 49], players * size - 2)]
    rules = random_rules(
        seed,
        players=players,
        removed=sorted(set(range(52)) - set(deck)),
        points={"hearts": 1} if deck.count(27) else {"2H": 1, "QS": 13},
        pass_cycle=[chance.randrange(1, players)],
        pass_count=chance.randint(1, size - 1),
        unpassable=chance.sample(deck, chance.randint(1, len(deck) - 1)),
    )
    views = views_of(rules, seed)
    row = chance.choice(np.flatnonzero(views["public"]["phase"] == PLAYING)[: players + 1])
    expected = chances(views[row], rules)
    states = sample_states(views[row : row + 1], rules, 20_000, np.array([7]))[0]
    drawn = np.hstack([states["hands"][:, 1:players], states["passed"][:, 1:players]])
    tally = collections.Counter(map(tuple, drawn.tolist()))
    assert set(tally) <= set(expected)
    chi_square = sum((tally[key] - 20_000 * p) ** 2 / (20_000 * p) for key, p in expected.items())
    assert chi_square < len(expected) + 5 * math.sqrt(2 * len(expected)) + 12


def test_a_queen_that_cannot_be_passed_is_as_likely_where_the_viewer_passed_as_elsewhere():
    hands = "32.432.432.65432 Q54.765.765.T987 876.T98.T98.AKQJ AKJT9.AKQJ.AKQJ."
    passes = "2H 3H 4H 5H 6H 7H 8H 9H TH JH QH KH"
    game = play(position(hands, pass_cycle=(1,), unpassable="QS"), passes)
    shares = sample_hands(game.observe(0), 12_000, game.rules, seed=0).mean(axis=0)
    assert shares[1:, parse_card("QS")] == pytest.approx([1 / 3] * 3, abs=0.015)  # Not 10 in 36.


@pytest.mark.parametrize("odds", [None, np.full((3, 52), 0.5)])
def test_a_seat_that_passed_an_unpassable_card_has_kept_no_other_kind(odds):
    rules = Rules(pass_cycle=(1,), unpassable=range(26, 39))
    hands = "432..432.8765432 T98765.2.765.JT9 AKQJ.3.QJT98.AKQ .AKQJT987654.AK."
    passes = "2D 3D 4D 5D 6D 7D 8D 9D TD AD KD AH"
    game = play(Game(rules, seed=0, options={"hands": hands}), passes)
    states = sample_states(game.views(0), rules, 200, np.array([0]), odds)[0]
    kept = states["hands"][:, 3] & ~states["received"][:, 3]
    assert not (kept & ~to_set(rules.unpassable)).any()


@pytest.mark.parametrize("seed", range(30))
def test_every_sampled_pass_is_a_legal_one_in_whole_deals(seed):
    rules = random_rules(seed, removed=None, pass_cycle=(-1,), pass_count=3, deals=1)
    game = play_randomly(Game(rules, seed=seed), seed, steps=3 * rules.players + seed)
    for state in sample_states(game.views(game.turn), rules, 5, np.array([seed]))[0]:
        dealt = (state.hands | state.public.played_by) & ~state.received | state.passed
        for seat in range(rules.players):
            assert state.passed[seat] in legal_passes(int(dealt[seat]), rules, 3)
