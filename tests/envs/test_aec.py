import copy
import itertools
import pickle
import random

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

import hearts_env
from hearts_env import HeartsError, IllegalActionError
from hearts_env.rules import PRESETS
from tests.support import random_rules


def started(seed=0, steps=0, **keywords):
    env = hearts_env.env(**keywords)
    env.reset(seed)
    for _ in range(steps):
        env.step(env.game.legal_actions[0])
    return env


def finish(env, seed=0):
    """Play to the end. Returns each agent's summed rewards, and all that `last` showed."""
    chance, returns, seen = random.Random(seed), dict.fromkeys(env.possible_agents, 0.0), []
    for agent in env.agent_iter():
        observation, reward, terminated, truncated, info = env.last()
        returns[agent] += reward
        seen.append((agent, observation["observation"].tobytes(), reward, info["scores"].tolist()))
        legal = observation["action_mask"].nonzero()[0]
        env.step(None if terminated or truncated else chance.choice(legal))
    return list(returns.values()), seen


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("rules", [*PRESETS, *map(random_rules, range(4))], ids=itertools.count())
def test_pettingzoo_conformance(rules):
    api_test(hearts_env.env(rules, dense=isinstance(rules, str)), num_cycles=100)
    seed_test(lambda: hearts_env.env(rules), num_cycles=100)


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_each_agent_collects_its_own_rewards_through_last(seed, dense):
    for reward in ("margin", "points", "win"):
        env = started(seed, rules=random_rules(seed), reward=reward, dense=dense)
        returns, seen = finish(env)
        totals, sides = np.array(seen[-1][3]), env.game.rules.sides
        winners = (totals == totals.min()) & (not env.game.truncated)
        due = {
            "margin": (totals[:sides].sum() - totals) / (sides - 1) - totals,
            "points": -totals,
            "win": winners / max(1, winners[:sides].sum()),
        }
        assert returns == pytest.approx(due[reward], abs=1e-9)


def test_only_the_seat_to_move_has_legal_actions():
    env = started(steps=4)
    assert [env.observe(agent)["action_mask"].sum() for agent in env.agents] == [0, 12, 0, 0]


def test_observations_are_fresh_and_old_infos_stay_as_they_were():
    env = started()
    first, *_, info = env.last()
    assert not any(np.shares_memory(first[key], env.last()[0][key]) for key in first)
    finish(env)
    assert info["scores"].tolist() == [0, 0, 0, 0]


def test_scores_change_only_as_a_deal_is_scored():
    env = started(steps=63, dense=True)
    assert not env.last()[4]["scores"].any()
    env.step(env.game.legal_actions[0])
    assert env.last()[4]["scores"].sum() in (26, 78)


@pytest.mark.parametrize("illegal", ["raise", "forfeit"])
@pytest.mark.parametrize("action", [52, -1, 2**70, 3.0, "2X", None, True, [0], np.array([0, 1])])
def test_a_malformed_action_raises_and_changes_nothing(action, illegal):
    env = started(steps=12, illegal=illegal)
    with pytest.raises(IllegalActionError, match="integers from 0 to 51"):
        env.step(action)
    assert finish(env) == finish(started(steps=12))


@pytest.mark.parametrize("convert", [int, np.int64, np.int32, np.uint8, np.array])
def test_any_integer_is_an_action(convert):
    env = started(steps=12)
    env.step(convert(0))
    assert type(env.record().actions[-1]) is int


def test_an_illegal_card_raises_and_changes_nothing():
    env = started(steps=12)
    with pytest.raises(ValueError, match=r"Legal: 2C\.$"):
        env.step(49)
    assert finish(env) == finish(started(steps=12))


def test_a_forfeit_ends_the_episode_and_charges_only_the_offender():
    env = started(steps=4, illegal="forfeit", deals=2)
    env.step(int(env.last()[0]["action_mask"].argmin()))
    assert [info["forfeit"] for info in env.infos.values()] == [False, True, False, False]
    assert all(env.terminations.values()) and env.record().steps == 4
    returns, _ = finish(env)
    assert returns[1] < -2 * 26 and returns.count(0) == 3
    env.reset()
    assert not env.last()[4]["forfeit"] and env.record().forfeit is None


def through_read_only_memory(env):
    buffers = []
    pickled = pickle.dumps(env, 5, buffer_callback=buffers.append)
    return pickle.loads(pickled, buffers=[bytes(buffer) for buffer in buffers])


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda e: pickle.loads(pickle.dumps(e)), through_read_only_memory]
)
def test_a_copy_keeps_the_game_and_its_random_stream_and_plays_alone(duplicate):
    env = started(steps=90, deals=3, dense=True, render_mode="ansi")
    env.action_space("player_0").seed(0)
    twin = duplicate(env)
    assert twin.render() == env.render()
    assert twin.action_space("player_0").sample() == env.action_space("player_0").sample()
    assert finish(twin) == finish(env) and twin.record() == env.record()
    twin.reset()
    env.reset()
    assert finish(twin) == finish(env)


@pytest.mark.parametrize("dense", [False, True])
def test_a_resumed_record_goes_on_as_the_match_did(dense):
    env, other = started(steps=90, deals=3, dense=dense), hearts_env.env(deals=3, dense=dense)
    other.resume(env.record())
    assert [step[:2] for step in finish(other)[1]] == [step[:2] for step in finish(env)[1]]
    assert other.record() == env.record()

    other.resume(env.record(), steps=0)
    assert finish(other, 1) == finish(started(deals=3, dense=dense), 1)


def test_resume_refuses_other_rules_and_a_finished_match():
    env = started(deals=1)
    with pytest.raises(HeartsError, match="played under"):
        hearts_env.env("spot").resume(env.record())
    finish(env)
    with pytest.raises(HeartsError, match="match is over"):
        env.resume(env.record())


@pytest.mark.parametrize(
    "call",
    [
        lambda env: env.step(0),
        lambda env: env.last(),
        lambda env: env.observe("player_0"),
        lambda env: env.agent_iter(),
        lambda env: env.state(),
        lambda env: env.render(),
        lambda env: env.record(),
    ],
)
def test_nothing_works_before_reset(call):
    with pytest.raises(HeartsError, match="reset"):
        call(hearts_env.env())


def test_a_loop_that_forgets_to_step_is_stopped():
    with pytest.raises(HeartsError, match="step"):
        list(started().agent_iter())


def test_after_the_end_only_none_is_an_action():
    env = started(steps=52, deals=1, pass_cycle=(0,))
    with pytest.raises(IllegalActionError, match="None"):
        env.step(0)
    finish(env)
    with pytest.raises(HeartsError, match="episode is over"):
        env.step(None)


@pytest.mark.parametrize("keyword", ["reward", "dense", "illegal", "render_mode", "rules"])
def test_a_bad_argument_is_refused_by_name(keyword):
    with pytest.raises(HeartsError, match=keyword):
        hearts_env.env(**{keyword: "nonsense"})
