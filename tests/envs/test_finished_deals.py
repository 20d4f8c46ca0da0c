"""Rewards of one's own, finished deals, populations and memory, in every environment."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest

import hearts_env
from hearts_env import HeartsError, IllegalActionError, Population, Rules, Tables
from hearts_env.envs.one_seat import OneSeatTables
from tests.policies.remembering import Counter, Witness

NAME, BLOCKS = "hearts_env/Hearts-v0", hearts_env.observation_blocks()
POINTS = np.array(Rules().points)


def minus_points(taken):
    return -(taken @ POINTS)


def first_legal(observation):
    return observation["action_mask"].argmax(axis=-1)


def aec_rewards(**settings):
    env, rewards = hearts_env.env(**settings), []
    env.reset(seed=0)
    for _ in env.agent_iter():
        observation, reward, over, *_ = env.last()
        rewards.append(reward)
        env.step(None if over else first_legal(observation))
    return rewards


def tables_rewards(**settings):
    tables = Tables(5, seed=0, **settings)
    batch = tables.reset()
    return [(batch := tables.step(batch.action_mask.argmax(axis=1))).rewards for _ in range(200)]


def vector_rewards(**settings):
    env, rewards = gymnasium.make_vec(NAME, 5, autoreset_mode="same_step", **settings), []
    observation, _ = env.reset(seed=0)
    for _ in range(80):
        observation, reward, *_ = env.step(first_legal(observation))
        rewards.append(reward)
    return rewards


@pytest.mark.parametrize("play", [aec_rewards, tables_rewards, vector_rewards])
def test_a_function_of_the_cards_taken_pays_in_place_of_the_usual_reward(play):
    rules = {"moon": "off", "deals": 3}
    usual = np.array(play(reward="points", **rules))
    assert usual.any()
    assert (
        np.array(play(reward=lambda taken: 2 * minus_points(taken), **rules)) == 2 * usual
    ).all()
    with pytest.raises(HeartsError, match="cannot be dense"):
        play(reward=minus_points, dense=True)
    with pytest.raises(HeartsError, match=r"shape \[\d, 4\]"):
        play(reward=lambda taken: taken.sum(axis=(1, 2)))


def test_a_refused_reward_leaves_the_tables_as_they_were():
    tables = Tables(2, "mini", seed=0, reward=lambda taken: None)
    batch = tables.reset()
    for _ in range(8):
        batch = tables.step(batch.action_mask.argmax(axis=1))
    before = tables.state()
    with pytest.raises(HeartsError, match="reward function"):
        tables.step(batch.action_mask.argmax(axis=1))
    assert (tables.state() == before).all()


def test_with_a_reward_function_an_illegal_action_cannot_be_a_cheap_way_out():
    env = gymnasium.make(NAME, reward=minus_points)
    with pytest.raises(IllegalActionError):
        env.step(env.reset(seed=0)[0]["action_mask"].argmin())
    with pytest.raises(HeartsError, match="must be 'raise'"):
        hearts_env.env(reward=minus_points, illegal="forfeit")


@pytest.mark.parametrize("form", ["vector", "tokens", "cards"])
def test_a_finished_deal_looks_as_the_last_one_of_a_match_does(form):
    settings = {"deals": 2, "observation": form, "finished_deals": True}
    env, tables, shown = hearts_env.env(**settings), Tables(1, seed=0, **settings), []
    env.reset(seed=0)
    tables.reset()
    env.game.states, env.game.turn = tables.states, tables.states["turn"].item()
    while not env.game.over:
        action = first_legal(env.last()[0])
        env.step(action)
        tables.step([action])
        rows, seen = tables.finished_deals()
        if len(rows):
            shown.append(np.array([info["finished_deal"] for info in env.infos.values()]))
            assert (shown[-1] == seen[0]).all()
    assert len(shown) == 2 and (shown[0] != shown[1]).any()
    assert (shown[1] == [env.observe(agent)["observation"] for agent in env.agents]).all()


def test_each_agent_is_shown_each_deal_once():
    env, deals = hearts_env.env(deals=3, finished_deals=True), []
    env.reset(seed=0)
    for agent in env.agent_iter():
        observation, _, over, _, info = env.last()
        deals += [(agent, info["finished_deal"][BLOCKS["deals_played"]].item() * 16)] * info[
            "deal_over"
        ]
        env.step(None if over else first_legal(observation))
    assert sorted(deals) == [(agent, deal) for agent in env.possible_agents for deal in (1, 2, 3)]


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_a_learner_is_shown_each_deal_from_its_own_seat(mode):
    env = gymnasium.make_vec(NAME, 6, deals=2, finished_deals=True, autoreset_mode=mode)
    (observation, _), played, seen = env.reset(seed=0), np.zeros((6, 52)), 0
    for _ in range(100):
        actions, playing = (
            first_legal(observation),
            observation["observation"][:, BLOCKS["phase"]][:, 2],
        )
        played[np.arange(6), actions] += playing
        observation, *_, infos = env.step(actions)
        finals = infos.get("final_info")
        for each in [infos, finals] if finals else [infos]:
            for row in np.flatnonzero(each["deal_over"] & each["_deal_over"]):
                assert (each["finished_deal"][row, BLOCKS["played_by"]][:52] == played[row]).all()
                played[row], seen = 0, seen + 1
    assert seen >= 6 * 6


def test_opponents_remember_each_match_and_no_other():
    env = gymnasium.make_vec(NAME, 7, opponents=(witness := Witness()), deals=2)
    observation, ended = env.reset(seed=0)[0], 0
    for step in range(120):
        if step == 40:
            observation = env.reset(seed=0)[0]
        if step == 50:
            env.set_opponents([later := Witness(), "random", Population([witness, later])])
        observation, _, terminated, *_ = env.step(first_legal(observation))
        ended += terminated.sum()
    assert ended >= 21 and witness.deals_seen > 3 * 2 * 14 and later.deals_seen >= 14


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_of_an_environment_remembers_by_itself(duplicate):
    env = gymnasium.make(NAME, opponents=Population([Counter(), "level:2"]), seat=0, deals=4)
    observation = env.reset(seed=1)[0]
    for _ in range(20):
        observation = env.step(first_legal(observation))[0]

    def play_on(env, seen):
        return [(seen := env.step(first_legal(seen))[0])["observation"] for _ in range(30)]

    assert np.array_equal(play_on(duplicate(env), observation), play_on(env, observation))


def test_who_was_drawn_is_a_label_and_stays_through_the_episode():
    def highest(observation):
        return np.flatnonzero(observation["action_mask"])[-1]

    population = Population({first_legal: 1, highest: 3})
    tables = OneSeatTables(400, opponents=[population, "random", population], seat=1, deals=1)
    tables.reset(seed=0, options={"deal_index": 0})
    members, hands = tables.extra_infos()["members"], tables.states["hands"].copy()
    assert (members[:, [1, 3]] == -1).all() and members[:, [0, 2]].mean() == pytest.approx(
        0.75, abs=0.05
    )
    for _ in range(3):
        tables.step(tables.action_masks().argmax(axis=1))
    passed_the_lowest = tables.states["passed"][:, 2] & -hands[:, 2] & hands[:, 2] != 0
    assert (passed_the_lowest == (members[:, 2] == 0)).all()
    assert (tables.extra_infos()["members"] == members).all()


def test_every_one_seat_interface_gives_the_same_labels():
    sb3 = pytest.importorskip("hearts_env.envs.sb3")
    settings = {
        "opponents": Population(["random", "heuristic", "shooter"]),
        "finished_deals": True,
        "deals": 1,
    }
    single, native = gymnasium.make(NAME, **settings), sb3.HeartsVecEnv(1, seed=5, **settings)
    (observation, info), over = single.reset(seed=5), False
    native.reset()
    assert (native.reset_infos[0]["members"] == info["members"]).all()
    while not over:
        action = first_legal(observation)
        observation, _, over, _, info = single.step(action)
        theirs = native.step(np.array([action]))[3][0]
        for key in ("members", "deal_over", "finished_deal"):
            assert np.array_equal(theirs[key], info[key])
    assert info["deal_over"] and not native.reset_infos[0]["deal_over"]
