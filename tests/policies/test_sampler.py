import collections
import itertools
import math
import random

import numpy as np
import pytest

from hearts_env import Game, HeartsError, IllegalActionError, Record, parse_card
from hearts_env.cards import from_set, to_set
from hearts_env.engine.state import PLAYING
from hearts_env.policies.sampler import deal_log, sample_hands, sample_states
from tests.policies.players import decisions, ending, views_of
from tests.support import play_randomly, position, random_rules


def splits(cards, sizes):
    if not sizes:
        yield ()
        return
    for hand in itertools.combinations(cards, sizes[0]):
        for rest in splits([card for card in cards if card not in hand], sizes[1:]):
            yield (to_set(hand), *rest)


def fitting_hands(view, rules):
    """The other seats' possible hands, found by replaying every split of the hidden cards."""
    public, seats = view.public, range(rules.players)
    hidden = from_set(to_set(rules.deck) & ~public.played & ~view.hand)
    played_by = public.played_by.tolist()
    game, fitting = Game(rules, pass_cycle=(0,), seed=0), []
    for others in splits(hidden, [rules.hand_size - played_by[s].bit_count() for s in seats[1:]]):
        hands = [int(hand) | played_by[seat] for seat, hand in enumerate((view.hand, *others))]
        if view.passed & ~hands[public.pass_offset]:
            continue
        if rules.misdeal and any(all(rules.points[c] > 0 for c in from_set(h)) for h in hands):
            continue
        game.reset(options={"hands": map(from_set, hands), "dealer": int(public.dealer)})
        try:
            for card in public.plays[: public.play_count].tolist():
                game.step(card)
        except IllegalActionError:
            continue
        if game.turn == 0:
            fitting.append(others)
    return fitting


def split_count(view, rules):
    sizes = [rules.hand_size - int(p).bit_count() for p in view.public.played_by[1 : rules.players]]
    return math.factorial(sum(sizes)) // math.prod(map(math.factorial, sizes))


def assert_uniform(tally, outcomes):
    assert set(tally) == set(outcomes)
    expected, freedom = tally.total() / len(outcomes), len(outcomes) - 1
    chi_square = sum((seen - expected) ** 2 / expected for seen in tally.values())
    assert chi_square < freedom + 5 * math.sqrt(2 * freedom) + 12


def assert_exact(views, rules):
    fitting = fitting_hands(views[0], rules)
    states = sample_states(views, rules, 2000 + 40 * len(fitting), np.array([7]))[0]
    drawn = map(tuple, states["hands"][:, 1 : rules.players].tolist())
    assert_uniform(collections.Counter(drawn), fitting)
    return fitting


@pytest.mark.parametrize("seed", range(120))
def test_frequencies_match_enumeration_on_small_decks(seed):
    chance = random.Random(seed)
    players = chance.randint(3, 6)
    dealt = [*chance.sample(range(13), 1), parse_card("QS"), *chance.sample(range(26, 39), 3)]
    size = players * {3: 4, 4: 3, 5: 2, 6: 2}[players]
    dealt += chance.sample(sorted(set(range(52)) - set(dealt)), size - len(dealt))
    rules = random_rules(
        seed, players=players, unpassable=(), removed=sorted(set(range(52)) - set(dealt))
    )
    views = views_of(rules, seed)
    playing = np.flatnonzero(views["public"]["phase"] == PLAYING)
    small = [row for row in playing if 1 < split_count(views[row], rules) <= 200]
    for row in {*small[:2], chance.choice(small)}:
        assert_exact(views[row : row + 1], rules)


@pytest.mark.parametrize("seed", range(12))
def test_frequencies_match_enumeration_in_endgames_of_whole_deals(seed):
    rules = random_rules(seed, players=4, removed=[], deals=1, unpassable=())
    views = views_of(rules, seed)
    row = next(row for row, view in enumerate(views) if split_count(view, rules) <= 600)
    assert_exact(views[row : row + 1], rules)


@pytest.mark.parametrize("seed", range(12))
def test_with_odds_a_deal_is_as_likely_as_the_product_of_its_cards_odds(seed):
    game = Game(seed=seed, deals=1)
    while game.state.public.play_count < 44:
        play_randomly(game, seed, steps=1)
    views, odds = game.views(game.turn), np.random.default_rng(seed).uniform(0.1, 1, (3, 52))
    fitting = fitting_hands(views[0], game.rules)
    weights = np.array(
        [
            math.prod(odds[seat, card] for seat in range(3) for card in from_set(hands[seat]))
            for hands in fitting
        ]
    )
    states = sample_states(views, game.rules, 20_000, np.array([7]), odds)[0]
    tally = collections.Counter(map(tuple, states["hands"][:, 1:4].tolist()))
    assert set(tally) <= set(fitting)
    shares = [tally[hands] / 20_000 for hands in fitting]
    assert shares == pytest.approx(weights / weights.sum(), abs=0.012)


def test_misdeals_are_left_out_without_bias():
    game = ending(["2C 2H 3H", "3C 4H 5H", "4C 6H 7H", "5C 6C 8H"], misdeal=True)
    assert len(assert_exact(game.views(0), game.rules)) == 1080  # Of 1,680 splits.


def test_an_opening_queen_beside_a_harmless_heart_needs_another_non_heart():
    rules = {"points": "QS:13,KS:10,3H:1", "first_trick_points": False, "must_break_hearts": True}
    hands = ["QS KS 2H", "2S 2C 3C", "3H 4H 5H"]
    game = ending(hands, "QS", hearts_instead_of_queen=True, **rules)
    openers = {hands[1] for hands in assert_exact(game.views(1), game.rules)}
    assert len(openers) == 4 and all(hand >> parse_card("KS") & 1 for hand in openers)


@pytest.mark.parametrize("seed", range(40))
def test_every_sampled_deal_replays_to_the_same_view(seed):
    rules = random_rules(seed)
    for step, game in enumerate(decisions(rules, seed, 90)):
        views = game.views(game.turn)
        state = sample_states(views, rules, 1, np.array([step]))[0, 0]
        twin = Record(rules, (deal_log(state, rules),)).replay()
        twin.state.public.deals_played = state.public.deals_played
        assert twin.turn == 0 and twin.views(0).tobytes() == views.tobytes()
        for field in ("hands", "passed", "received", "legal"):
            assert np.array_equal(twin.state[field], state[field])


def test_cards_that_others_passed_each_other_are_uniform_too():
    game = ending(["2C 2H", "3C 3H", "4C 4H"], "2H 3H 4H", pass_cycle=(1,), pass_count=1)
    states = sample_states(game.views(0), game.rules, 4000, np.array([0]))[0]
    tally = collections.Counter(zip(states["hands"][:, 2], states["passed"][:, 1], strict=True))
    held = [to_set(map(parse_card, pair)) for pair in itertools.combinations(["3C", "4C", "3H"], 2)]
    assert_uniform(tally, [(hand, 1 << card) for hand in held for card in from_set(hand)])


def test_before_the_exchange_every_hidden_card_may_be_anywhere():
    game = Game(seed=0)
    game.step(picked := game.legal_actions[0])
    shares = sample_hands(game.observe(0), 6000, seed=0).mean(axis=0)
    hidden = sorted(set(range(52)) - {picked, *game.hand(0)})
    assert (shares[0, game.hand(0)] == 1).all() and not shares[:, picked].any()
    assert np.abs(shares[1:, hidden] - 1 / 3).max() < 0.03


def test_no_seat_is_given_a_suit_that_it_has_shown_out_of():
    hands = "AKQJ.AKQ.AKQ.AK2 T98.JT98.JT9876. 765.765.54.QJT98 432.432.32.76543"
    game = position(hands, "2C 6D")
    sampled = sample_hands(game.observe(2), 500, game.rules, seed=0)
    assert not sampled[:, 3, :13].any() and sampled[:, 2, :13].any()


def test_a_heart_on_the_first_trick_shows_a_hand_of_penalty_cards():
    game = position(
        "...AKQJT98765432 ..AKQJT98765432. Q.AKQJT9876543.. AKJT98765432.2..", "2C 2D 3H"
    )
    sampled = sample_hands(game.observe(3), 50, game.rules, seed=0)
    assert all(np.flatnonzero(hands[3]).tolist() == game.hand(2) for hands in sampled)


def test_passed_cards_stay_with_the_seat_that_got_them():
    game = Game(seed=3)
    while game.phase == "pass":
        game.step(game.legal_actions[-1])
    passed = from_set(game.state.passed[game.turn])
    assert sample_hands(game.observe(game.turn), 200, seed=0)[:, 1, passed].all()


def test_a_view_that_no_deal_fits_is_refused():
    # Under stricter rules, both discards would show a hand of hearts, and there are too few.
    game = ending(["2C 3C", "2H 2D", "3H 3D", "4C 4H"], "2C 2H 3H")
    strict = game.rules.replace(first_trick_points=False)
    with pytest.raises(HeartsError, match="No deal fits"):
        sample_hands(game.observe(3), 1, strict)


def test_the_seed_fixes_the_samples():
    observation = Game(seed=0).observe(0)
    first, again, other = (sample_hands(observation, 5, seed=seed) for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


@pytest.mark.parametrize("count", [0, -1, 2.5, 10**9])
def test_a_bad_count_is_refused(count):
    with pytest.raises(HeartsError, match="number of samples"):
        sample_hands(Game(seed=0).observe(0), count)
