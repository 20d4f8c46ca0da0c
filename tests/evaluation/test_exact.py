import copy
import functools
import itertools

import numpy as np
import pytest

from hearts_env import Game, HeartsError, Rules, load_policy
from hearts_env.evaluation.exact import exploitability, tree
from hearts_env.nn.catalogue import find_checkpoint
from hearts_env.policies.mixed import MixedPolicy
from hearts_env.policies.network import checkpoint_policy
from tests.small_games import deck_of, tilted

TINY = deck_of("2C 3C 2H JS QS KS")


def lowest(observation):
    return int(observation["action_mask"].argmax())


def uniform(observations, masks):
    return masks / masks.sum(axis=1, keepdims=True)


def plain_nash_conv(policy, rules):
    """By recursion over Games, with every dealer. One deal of two cards each, with no pass."""

    def best(seat, weighted):
        """The most that the seat can make of games that it cannot yet tell apart."""
        total, later = 0, {}
        for weight, game in weighted:
            for reach, reached in until_its_turn(seat, weight, game):
                if reached.over:
                    total += reach * reached.rewards[seat]
                else:
                    later.setdefault(reached.views(seat).tobytes(), []).append((reach, reached))
        for group in later.values():
            moves = group[0][1].legal_actions
            total += max(best(seat, [(w, child(g, move)) for w, g in group]) for move in moves)
        return total

    def until_its_turn(seat, weight, game):
        if game.over or game.turn == seat:
            yield weight, game
            return
        probs = policy.preferences(game.views(game.turn))[0]
        for move in game.legal_actions:
            yield from until_its_turn(seat, weight * probs[move], child(game, move))

    def child(game, move):
        twin = copy.deepcopy(game)
        twin.step(move)
        return twin

    orders = {
        tuple(frozenset(o[s::3]) for s in range(3)) for o in itertools.permutations(rules.deck)
    }
    games = [
        Game(rules, seed=0, options={"hands": list(map(sorted, hands)), "dealer": dealer})
        for hands in orders
        for dealer in range(3)
    ]
    return sum(best(seat, [(1 / len(games), game) for game in games]) for seat in range(3))


@pytest.mark.parametrize("name", ["random", "heuristic", "tilted"])
def test_nash_conv_is_what_plain_recursion_over_every_dealer_finds(name):
    policy = tilted(TINY) if name == "tilted" else load_policy(name, TINY)
    assert exploitability(policy, TINY) == pytest.approx(plain_nash_conv(policy, TINY))


def test_mini_is_not_trivial():
    # OpenSpiel's nash_conv gives the same.
    assert exploitability("random") == pytest.approx(6.751848)


def test_a_game_without_choices_cannot_be_exploited():
    assert exploitability("random", deck_of("2C QS KS")) == pytest.approx(0, abs=1e-12)


def test_the_answer_does_not_depend_on_how_many_deals_grow_at_once(monkeypatch):
    rules = TINY.replace(pass_cycle=(1, 0), pass_count=2)
    at_once = exploitability(tilted(rules), rules)
    monkeypatch.setattr(tree, "_LINES_AT_ONCE", 30)
    assert exploitability(tilted(rules), rules) == pytest.approx(at_once)


def test_a_function_of_one_observation_is_measured_by_its_moves():
    same = MixedPolicy(lambda _, masks: np.eye(52)[masks.argmax(axis=1)], TINY)
    assert exploitability(lowest, TINY) == exploitability(same, TINY) > 0


def test_given_probabilities_are_taken_exactly():
    assert exploitability(MixedPolicy(uniform, TINY), TINY) == exploitability("random", TINY)


def test_a_network_is_measured_by_its_probabilities_or_if_greedy_by_its_moves():
    network, _ = checkpoint_policy(find_checkpoint("champion_3_players", TINY), TINY, seed=0)
    measure = functools.partial(exploitability, rules=TINY)
    softmax = MixedPolicy(lambda *seen: network.preferences(network.views_from(*seen)), TINY)
    assert measure(network) == pytest.approx(measure(softmax))
    assert measure(network, greedy=True) == measure(network.__call__) != measure(network)


def test_a_policy_that_only_draws_is_refused_unless_tries_are_given():
    chance = np.random.default_rng(0)

    def draws(observation):
        return chance.choice(observation["action_mask"].nonzero()[0])

    for policy in (draws, "search:4"):
        with pytest.raises(HeartsError, match="without giving its probabilities"):
            exploitability(policy, "mini")
    estimate = exploitability("random", TINY, tries=2000)
    assert 0 < abs(estimate - exploitability("random", TINY)) < 0.1


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("standard", "too large"),
        (Rules.preset("mini", pass_cycle=(1, -1, 1), pass_count=1), "limit is 20,000,000"),
        (Rules.preset("mini", deals=2), "set deals=1"),
        (Rules.preset("mini", deals=None), "set deals=1"),
        (Rules.preset("mini", pass_cycle=(1,), misdeal=True), "misdeal"),
    ],
)
def test_rules_without_an_exact_answer_are_refused_before_the_policy_is_loaded(rules, message):
    with pytest.raises(HeartsError, match=message):
        exploitability("no such policy", rules)


@pytest.mark.parametrize(
    "probabilities",
    [
        lambda _, masks: masks,
        lambda _, masks: np.full(masks.shape, 1 / 52),
        lambda _, masks: np.full(masks.shape, np.nan),
        lambda *seen: uniform(*seen)[:, :5],
        lambda *_: "even",
    ],
)
def test_what_is_no_distribution_over_the_legal_actions_is_refused(probabilities):
    with pytest.raises(HeartsError, match="robabilities must"):
        exploitability(MixedPolicy(probabilities, TINY), TINY)


def test_a_mixed_policy_draws_each_action_as_often_as_it_says():
    policy, game = tilted(Rules()), Game(seed=0)
    views = np.repeat(game.views(game.turn), 20_000)
    counts = np.bincount(policy.choose(views, policy.next_noise(len(views))), minlength=52)
    probs = policy.preferences(views[:1])[0]
    assert not counts[probs == 0].any()
    np.testing.assert_allclose(counts / len(views), probs, atol=0.012)
