"""`observation=` changes the form of what is shown, and nothing else."""

import copy
import functools
from contextlib import closing

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test

import hearts_env
from hearts_env import HeartsError, describe, load_policy
from hearts_env.cards import ACTION_NAMES

NAME = "hearts_env/Hearts-v0"


def lowest(observation):
    return observation["action_mask"].argmax()


@pytest.mark.parametrize("opponents", ["heuristic", lowest])
def test_one_seat_plays_the_same_game_in_every_form(opponents):
    forms, policy = ("vector", "tokens", "text"), load_policy("heuristic")
    envs = [gymnasium.make(NAME, observation=f, opponents=opponents, deals=2) for f in forms]
    steps = [(env.reset(seed=3)[0], 0, False) for env in envs]
    while True:
        assert all(step[0] in env.observation_space for step, env in zip(steps, envs, strict=True))
        assert len({(describe(step[0], deals=2), *step[1:3]) for step in steps}) == 1
        if steps[0][2]:
            break
        action = policy(steps[1][0])
        envs[1] = copy.deepcopy(envs[1])
        steps = [env.step(ACTION_NAMES[action]) for env in envs]


@pytest.mark.parametrize("name", ["random", "heuristic", "champion"])
@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_policies_play_vector_environments_alike_from_tokens(name, mode):
    forms = "vector", "tokens"
    envs = [gymnasium.make_vec(NAME, 8, observation=f, autoreset_mode=mode, deals=1) for f in forms]
    policies = [load_policy(name, seed=0) for _ in forms]
    seen = [env.reset(seed=0)[0] for env in envs]
    for _ in range(40):
        assert seen[1] in envs[1].observation_space
        live, actions = seen[0]["action_mask"].any(axis=1), np.zeros((2, 8), np.int64)
        for row, (policy, one) in enumerate(zip(policies, seen, strict=True)):
            actions[row, live] = policy.act(one["observation"][live], one["action_mask"][live])
        assert (actions[0] == actions[1]).all()
        seen = [env.step(actions[0])[0] for env in envs]


def test_stable_baselines_gets_tokens():
    sb3 = pytest.importorskip("hearts_env.envs.sb3")
    env, policy = sb3.HeartsVecEnv(4, observation="tokens", deals=1, seed=0), load_policy("random")
    tokens, ended = env.reset(), []
    for _ in range(16):
        tokens, _, _, infos = env.step(policy.act(tokens.astype(np.float32), env.action_masks()))
        ended += [info["terminal_observation"] for info in infos if "terminal_observation" in info]
    assert len(ended) == 4 and all(row in env.observation_space for row in (*tokens, *ended))


@pytest.mark.filterwarnings("ignore")
def test_the_libraries_own_checks_pass():
    for form in ("cards", "tokens"):
        api_test(hearts_env.env(observation=form, deals=1))
    for form in ("cards", "tokens", "text"):
        check_env(gymnasium.make(NAME, observation=form, flat=form == "text").unwrapped)


@pytest.mark.parametrize(
    ("flat", "settings"),
    [
        (False, {}),
        (True, {"context": "spawn"}),
        (False, {"copy": False}),
        (True, {"shared_memory": False}),
    ],
)
def test_text_from_other_processes_is_the_text_of_one(flat, settings):
    make = functools.partial(gymnasium.make_vec, NAME, 2, observation="text", flat=flat, deals=1)
    with closing(make("async", settings)) as apart, closing(make("sync")) as together:
        steps = apart.reset(seed=0), together.reset(seed=0)
        for _ in range(20):  # Past the end of a deal, where the text grows shorter.
            theirs, ours = (step[0] if flat else step[0]["observation"] for step in steps)
            assert (theirs if settings.get("copy", True) else theirs[:]) == ours
            assert ours[0].startswith("Hearts for 4") and ours[0] != ours[1]
            actions = steps[1][-1]["action_mask"].argmax(axis=1)
            steps = apart.step(actions), together.step(actions)


def test_text_is_for_one_table_and_not_for_policies():
    with pytest.raises(HeartsError, match="single environments"):
        gymnasium.make_vec(NAME, 2, observation="text")
    with pytest.raises(HeartsError, match="text cannot be read back"):
        load_policy("random")(gymnasium.make(NAME, observation="text").reset()[0])


@pytest.mark.parametrize(("asked", "width"), [("tokens", 64), (np.zeros(3), 524)])
def test_a_users_policy_is_given_tokens_if_it_asks(asked, width):
    widths = set()

    class Model:
        observation = asked

        def act(self, observations, masks):
            widths.add(observations.shape[1])
            return masks.argmax(axis=1)

    hearts_env.evaluate(Model(), "random", deals=1)
    assert widths == {width}
