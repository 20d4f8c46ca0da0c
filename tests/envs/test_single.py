import copy
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import hearts_env
from hearts_env import HeartsError, IllegalActionError, Policy, Rules, parse_cards
from hearts_env.engine.bits import count
from tests.support import random_rules

NAME = "hearts_env/Hearts-v0"
SUITED_HANDS = "...AKQJT98765432 ..AKQJT98765432. .AKQJT98765432.. AKQJT98765432..."


def lowest_card(observation):
    return int(observation["action_mask"].argmax())


def highest_card(observation):
    return int(np.flatnonzero(observation["action_mask"])[-1])


def illegal_card(observation):
    return int(observation["action_mask"].argmin())


def episode(env, policy=lowest_card, **reset):
    """Every (observation, reward, terminated, truncated, info), the reset's included."""
    observation, info = env.reset(**reset)
    steps = [(observation, 0.0, False, False, info)]
    while not any(steps[-1][2:4]):
        steps.append(env.step(policy(steps[-1][0])))
    return steps


class Relay(Policy):
    """Passes for an outside policy, and notes what it is asked."""

    def __init__(self, name, rules):
        super().__init__(rules)
        self.inner, self.asked, self.closed = hearts_env.load_policy(name, rules), [], False

    def choose(self, views, noise):
        self.asked += views["legal"].tolist()
        return self.inner.choose(views, noise)

    def close(self):
        self.closed = True


@pytest.mark.parametrize("seed", range(24))
def test_the_learner_sees_and_earns_what_its_seat_would_in_the_aec_environment(seed):
    rules = random_rules(seed)
    mode = {"reward": ["margin", "points", "win"][seed % 3], "dense": seed % 2 == 0}
    clockwise = [highest_card] + [lowest_card] * (rules.players - 2)
    steps = episode(gymnasium.make(NAME, rules=rules, opponents=clockwise, **mode), seed=seed)
    seat = steps[0][4]["seat"]

    turns, expected = hearts_env.env(rules, **mode), []
    turns.reset(seed=seed)
    for agent in turns.agent_iter():
        observation, reward, terminated, truncated, info = turns.last()
        place = (turns.possible_agents.index(agent) - seat) % rules.players
        if place == 0:
            expected.append((observation, reward, terminated, truncated, info["scores"]))
        policy = clockwise[place - 1] if place else lowest_card
        turns.step(None if terminated or truncated else policy(observation))

    assert len(steps) == len(expected)
    for got, wanted in zip(steps, expected, strict=True):
        assert data_equivalence(got[0], wanted[0], exact=True)
        assert got[1:4] == pytest.approx(wanted[1:4])
        assert got[4]["scores"].tolist() == wanted[4].tolist()


@pytest.mark.parametrize("name", ["random", "heuristic"])
@pytest.mark.parametrize("seed", range(6))
def test_a_baseline_plays_alike_in_the_kernel_and_in_batches_and_is_not_asked_when_forced(
    name, seed
):
    rules = random_rules(seed, removed=None)
    relay = Relay(name, rules)
    inside = episode(gymnasium.make(NAME, rules=rules, opponents=name), seed=seed)
    outside = episode(gymnasium.make(NAME, rules=rules, opponents=relay), seed=seed)
    assert data_equivalence(inside, outside, exact=True)
    assert min(map(count, relay.asked)) == 2


def test_one_seed_fixes_deals_seats_and_opponents_for_episodes_to_come():
    def three_episodes(seed):
        env = gymnasium.make(NAME, opponents="random", deals=1)
        return [episode(env, seed=seed), episode(env), episode(env)]

    first = three_episodes(1)
    assert data_equivalence(first, three_episodes(1), exact=True)
    assert not data_equivalence(first[0], three_episodes(2)[0])
    assert not data_equivalence(first[0][0][0], first[1][0][0])


def test_the_seat_is_drawn_each_episode_unless_it_is_fixed():
    for seat, expected in ((None, {0, 1, 2, 3}), (2, {2})):
        env = gymnasium.make(NAME, seat=seat)
        assert {env.reset(seed=seed)[1]["seat"] for seed in range(40)} == expected


def test_reset_options_set_the_first_deal():
    env = gymnasium.make(NAME, seat=1, flat=True)
    options = {"hands": SUITED_HANDS, "scores": [20, 40, 55, 70], "deal_index": 0}
    observation, info = env.reset(seed=0, options=options)
    hand = observation[hearts_env.observation_blocks()["hand"]]
    assert hand.nonzero()[0].tolist() == sorted(parse_cards("..AKQJT98765432."))
    assert info["scores"].tolist() == [20, 40, 55, 70]


def test_a_refused_reset_leaves_the_episode_as_it_was():
    env = gymnasium.make(NAME)
    observation, _ = env.reset(seed=0)
    twin = copy.deepcopy(env)
    for bad in ({"seed": -1}, {"seed": 1.5}, {"seed": 1, "options": {"scores": [1]}}):
        with pytest.raises(HeartsError):
            env.reset(**bad)
    action = lowest_card(observation)
    assert data_equivalence(env.step(action), twin.step(action), exact=True)


def test_the_mask_is_the_same_in_the_observation_the_info_and_the_method():
    env = gymnasium.make(NAME, deals=1)

    def policy(observation):
        assert env.action_masks().tolist() == observation["action_mask"].astype(bool).tolist()
        return lowest_card(observation)

    for observation, *_, info in episode(env, policy, seed=0):
        assert observation["action_mask"].tolist() == info["action_mask"].tolist()


def test_forgetting_the_mask_is_explained_once_however_many_environments_forfeit():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        for env in [gymnasium.make(NAME), gymnasium.make(NAME)]:
            for seed in range(3):
                assert episode(env, illegal_card, seed=seed)[-1][4]["forfeit"]
    assert len(caught) == 1
    assert "action_mask" in str(caught[0].message)


@pytest.mark.filterwarnings("ignore:An illegal action")
@pytest.mark.parametrize("seed", range(12))
def test_a_forfeit_at_any_turn_returns_less_than_playing_on(seed):
    mode = {"reward": ["margin", "points", "win"][seed % 3], "dense": seed % 2 == 0}
    env = gymnasium.make(NAME, rules=random_rules(seed), **mode)
    rewards = [step[1] for step in episode(env, highest_card, seed=seed)][1:]
    observation, _ = env.reset(seed=seed)
    for turn in range(len(rewards)):
        _, penalty, terminated, _, info = copy.deepcopy(env).step(illegal_card(observation))
        assert terminated and info["forfeit"]
        assert penalty < sum(rewards[turn:])
        observation = env.step(highest_card(observation))[0]


@pytest.mark.parametrize("illegal", ["raise", "forfeit"])
def test_a_refused_action_changes_nothing(illegal):
    env = gymnasium.make(NAME, illegal=illegal)
    observation, _ = env.reset(seed=0)
    twin = copy.deepcopy(env)
    for action in [52, -1, 1.0, None, "QX", True] + [illegal_card(observation)] * (
        illegal == "raise"
    ):
        with pytest.raises(IllegalActionError):
            env.step(action)
    action = lowest_card(observation)
    assert data_equivalence(env.step(action), twin.step(action), exact=True)


def test_stepping_outside_an_episode_asks_for_a_reset():
    env = gymnasium.make(NAME, deals=1)
    for _ in range(2):
        with pytest.raises(HeartsError, match="reset"):
            env.step(0)
        episode(env)


def test_an_opponent_that_breaks_a_rule_is_named_and_nobody_plays_its_turn():
    class Cheat(Policy):
        def choose(self, views, noise):
            return np.full(len(views), 60)

    env = gymnasium.make(NAME, seat=0, opponents=Cheat(Rules()))
    with pytest.raises(IllegalActionError, match="Opponent 'Cheat'"):
        episode(env, seed=0)
    with pytest.raises(HeartsError, match="reset"):
        env.step(0)


def test_closing_leaves_the_callers_own_policy_open():
    relay = Relay("random", Rules())
    env = gymnasium.make(NAME, opponents=relay)
    env.set_opponents("random")
    env.close()
    assert not relay.closed


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_as_the_original_does(clone):
    env = gymnasium.make(NAME, opponents="random", deals=1)
    observation, _ = env.reset(seed=3)
    twin, action = clone(env), lowest_card(observation)
    assert data_equivalence(env.step(action), twin.step(action), exact=True)
    assert data_equivalence(episode(env), episode(twin), exact=True)


def test_the_render_is_the_learners_own():
    env, turns = (
        gymnasium.make(NAME, seat=0, render_mode="ansi"),
        hearts_env.env(render_mode="ansi"),
    )
    env.reset(seed=5)
    turns.reset(seed=5)
    assert env.render() == turns.render()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"opponents": ["random"] * 2}, "one per other seat"),
        ({"opponents": "heurstic"}, "heuristic"),
        ({"seat": 4}, "seat"),
        ({"flat": "no"}, "flat"),
        ({"illegal": "ignore"}, "forfeit"),
        ({"playrs": 3}, "players"),
    ],
)
def test_a_bad_setting_is_named(setting, message):
    with pytest.raises(HeartsError, match=message):
        gymnasium.make(NAME, **setting)
