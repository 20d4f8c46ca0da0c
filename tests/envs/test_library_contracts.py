"""What Gymnasium and PettingZoo promise of every environment, beyond their own checkers."""

import types

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

import hearts_env
from hearts_env import HeartsError, IllegalActionError
from hearts_env.envs import aec, one_seat, opponents, vector

NAME = "hearts_env/Hearts-v0"
MAKERS = [lambda: gymnasium.make(NAME), lambda: gymnasium.make_vec(NAME, 3)]


def dealt(env, **reset):
    return env.reset(**reset)[0]["observation"].tobytes()


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("limit", [1, 5, 13, 14, -1])
def test_a_step_limit_acts_as_gymnasiums_own_does(mode, limit):
    settings = {"max_episode_steps": limit, "deals": 1}
    native = gymnasium.make_vec(NAME, 4, autoreset_mode=mode, **settings)
    plain = gymnasium.make_vec(NAME, 4, "sync", {"autoreset_mode": mode}, **settings)
    infos = native.reset(seed=[1, 2, 3, 4])[1]
    plain.reset(seed=[1, 2, 3, 4])
    cut_off = False
    for _ in range(40):
        actions = infos["action_mask"].argmax(1)
        *outcome, infos = native.step(actions)
        assert data_equivalence(outcome, list(plain.step(actions)[:4]), exact=True)
        cut_off |= outcome[3].any()
        if mode is AutoresetMode.DISABLED and (ended := outcome[2] | outcome[3]).any():
            infos = native.reset(options={"reset_mask": ended})[1]
            plain.reset(options={"reset_mask": ended})
    assert cut_off == (limit > 0)


@pytest.mark.parametrize("make", MAKERS)
def test_a_generator_that_is_set_fixes_the_deals(make):
    def two_deals(seed, used):
        env = make()
        if used:
            env.reset(seed=9)
        env.np_random = np.random.default_rng(seed)
        return dealt(env), dealt(env)

    assert two_deals(1, used=False) == two_deals(1, used=True)
    assert len({*two_deals(1, used=False), *two_deals(2, used=False)}) == 4


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("seed", [None, 5, np.int32(5), 2**100])
def test_the_seed_that_an_environment_reports_deals_its_episodes_again(make, seed):
    env = make()
    first, second = dealt(env, seed=seed), dealt(env)
    assert first != second
    assert (dealt(env, seed=env.np_random_seed), dealt(env)) == (first, second)


def test_seeds_and_opponents_may_be_arrays():
    names = ["random", "heuristic", "shooter"]
    envs = gymnasium.make_vec(NAME, 3, opponents=np.array(names))
    first = dealt(envs, seed=np.arange(3))
    assert envs.np_random_seed == (0, 1, 2)
    assert first == dealt(gymnasium.make_vec(NAME, 3, opponents=names), seed=[0, 1, 2])


@pytest.mark.parametrize("flags", ["truncations", "terminations"])
@pytest.mark.parametrize("everyone", [True, False])
def test_agents_that_a_wrapper_has_finished_step_with_none(flags, everyone):
    env = hearts_env.env()
    env.reset(seed=0)
    finished = env.agents if everyone else [env.agent_selection]
    getattr(env, flags).update(dict.fromkeys(finished, True))
    with pytest.raises(IllegalActionError, match="only valid action is None"):
        env.step(env.game.legal_actions[0])
    dismissed = []
    for agent in env.agent_iter():
        assert any(env.last()[2:4])
        env.step(None)
        dismissed.append(agent)
    assert sorted(dismissed) == env.possible_agents


def test_nothing_depends_on_the_platforms_default_integer(monkeypatch):
    def narrowed(make):
        def made(*arguments, **keywords):
            array = make(*arguments, **keywords)
            typed = len(arguments) > 1 or "dtype" in keywords
            return array if typed or array.dtype != np.int64 else array.astype(np.int32)

        return made

    narrow = {name: narrowed(getattr(np, name)) for name in ("arange", "array")}
    for module in (aec, one_seat, opponents, vector):
        monkeypatch.setattr(module, "np", types.SimpleNamespace(**vars(np) | narrow))
    env = hearts_env.env()
    env.reset(seed=0)
    assert env.last()[4]["scores"].dtype == np.int64
    tables = one_seat.OneSeatTables(2)
    assert tables._all_rows.dtype == np.int64


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (hearts_env.env, "show_all"),
        (hearts_env.env, "dense"),
        (lambda **given: gymnasium.make(NAME, **given), "show_all"),
        (lambda **given: gymnasium.make_vec(NAME, 2, **given), "flat"),
        (lambda **given: hearts_env.Tables(2, **given), "reuse_arrays"),
    ],
)
def test_a_flag_takes_numpys_booleans_and_refuses_text(make, name):
    make(**{name: np.True_})
    with pytest.raises(HeartsError, match=f"{name} must be true or false"):
        make(**{name: "False"})


def test_partners_cannot_start_from_different_totals():
    env = hearts_env.env("partnership")
    env.reset(options={"scores": np.array([1, 2, 1, 2])})
    with pytest.raises(HeartsError, match="same total"):
        env.reset(options={"scores": [1, 2, 3, 4]})
