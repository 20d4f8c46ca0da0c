"""A policy plays by the rules of the table that it is at, or refuses."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest

from hearts_env import HeartsError, Policy, Rules, Tables, evaluate, load_policy
from hearts_env.policies.rule_based.baselines import Baseline
from tests.policies.players import views_of
from tests.support import random_actions

NAME = "hearts_env/Hearts-v0"


@pytest.mark.parametrize("name", ["champion", "heuristic", "search:2"])
@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"rules": "omnibus"}, "points"),
        ({"rules": "spot"}, "points"),
        ({"rules": "partnership"}, "teams"),
        ({"queen_breaks_hearts": True}, "queen_breaks_hearts"),
    ],
)
def test_another_table_is_refused_as_soon_as_it_shows(name, table, cause):
    tables, twins = Tables(64, seed=0, **table), Tables(64, seed=0)
    policy, batch, twin = load_policy(name), tables.reset(), twins.reset()
    while (batch.observation == twin.observation).all():
        actions = policy.act(batch.observation, batch.action_mask)
        batch, twin = tables.step(actions), twins.step(actions)
    with pytest.raises(HeartsError, match=f"differs in .*{cause}"):
        policy.act(batch.observation, batch.action_mask)
    row = (batch.observation != twin.observation).any(axis=1).argmax()
    with pytest.raises(HeartsError, match=f"differs in .*{cause}"):
        policy({"observation": batch.observation[row], "action_mask": batch.action_mask[row]})


@pytest.mark.parametrize("name", ["champion", "champion+search:2"])
@pytest.mark.parametrize(
    ("loaded", "played"),
    [({"deals": 1}, {"matches": 2, "target": 20}), ({}, {"deals": 6})],
    ids=["match", "deal"],
)
def test_a_policy_plays_the_same_by_name_and_as_an_object(name, loaded, played):
    policy = load_policy(name, **loaded)
    by_name, as_object = (evaluate(a, "heuristic", seats=1, **played) for a in (name, policy))
    assert (by_name["edge"], by_name["ci95"]) == (as_object["edge"], as_object["ci95"])
    assert policy.rules == Rules(**loaded)


def test_a_users_subclass_is_told_the_length_and_keeps_one_state():
    class Counting(Policy):
        calls = 0

        def choose(self, views, noise):
            self.calls, self.length = self.calls + 1, self.rules.deals
            return load_policy("random").choose(views, noise)

    policy = Counting(Rules())
    evaluate(policy, "random", deals=1)
    assert (policy.length, policy.rules.deals) == (1, None) and policy.calls > 10


class Asked(Policy):
    """The same player, asked from Python."""

    def __init__(self, policy):
        super().__init__(policy.rules)
        self.choose = policy.choose

    def choose(self, views, noise):
        raise NotImplementedError


def episodes(env, steps=120):
    random, seen = np.random.default_rng(0), [env.reset(seed=0)[0]]
    for _ in range(steps):
        seen.append(env.step(random_actions(seen[-1]["action_mask"], random))[0])
    return np.array([each["observation"] for each in seen])


@pytest.mark.parametrize("threads", [1, 2])
def test_networks_play_inside_an_environment_as_they_do_outside(threads):
    names = ["champion", "shooter", "champion_base"]
    lineups = [load_policy(n, deals=1) for n in names], [Asked(load_policy(n)) for n in names]
    inside, outside = (
        gymnasium.make_vec(NAME, 20, opponents=lineup, threads=threads) for lineup in lineups
    )
    assert not inside.unwrapped._tables.arena.has_guests
    assert (episodes(inside) == episodes(outside)).all()


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda e: pickle.loads(pickle.dumps(e))])
def test_a_copied_environment_keeps_its_networks(duplicate):
    env = gymnasium.make_vec(NAME, 4, opponents="champion")
    wanted, twin = episodes(env), duplicate(env)
    env.set_opponents("random")
    del env
    assert (episodes(twin) == wanted).all()


def test_a_subclass_that_chooses_otherwise_is_asked():
    class Lowest(Baseline):
        def choose(self, views, noise):
            return np.log2(views["legal"] & -views["legal"]).astype(np.int64)

    policy, batch = Lowest("heuristic", Rules()), Tables(1, seed=0).reset()
    observation = {"observation": batch.observation[0], "action_mask": batch.action_mask[0]}
    assert policy(observation) == batch.action_mask.argmax()


@pytest.mark.parametrize("name", ["heuristic", "search:30", "champion", "champion+search:4"])
def test_the_most_preferred_card_is_the_one_played(name):
    policy, views = load_policy(name, seed=0), views_of(Rules(), 0, 64)
    preferred = policy.preferences(views).argmax(axis=1)
    assert (preferred == policy.choose(views, policy.next_noise(len(views)))).all()
