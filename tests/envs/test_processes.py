"""The environments in other processes, after threads and kernels have run in this one."""

import functools

import gymnasium
import numpy as np
import pytest

from hearts_env.tables import TABLES_PER_THREAD

NAME = "hearts_env:hearts_env/Hearts-v0"
make = functools.partial(gymnasium.make, NAME, deals=1, flat=True)

pytestmark = [
    pytest.mark.parametrize("start_method", ["fork", "spawn"]),
    pytest.mark.filterwarnings("ignore:This process.*multi-threaded"),
]


@pytest.fixture(autouse=True)
def busy_parent():
    envs = gymnasium.make_vec(NAME, 2 * TABLES_PER_THREAD, threads=2)
    envs.step(envs.reset()[1]["action_mask"].argmax(1))


def test_async_vector_env_plays_as_one_process_does(start_method):
    apart = gymnasium.vector.AsyncVectorEnv([make] * 2, context=start_method)
    together = gymnasium.vector.SyncVectorEnv([make] * 2)
    try:
        np.testing.assert_equal(apart.reset(seed=0), together.reset(seed=0))
        for _ in range(40):
            actions = np.argmax(apart.call("action_masks"), axis=1)
            np.testing.assert_equal(apart.step(actions), together.step(actions))
    finally:
        apart.close()


def test_subproc_vec_env_plays_as_one_process_does(start_method):
    vec_env = pytest.importorskip("stable_baselines3.common.vec_env")
    apart, together = vec_env.SubprocVecEnv([make], start_method), vec_env.DummyVecEnv([make])
    try:
        apart.seed(0)
        together.seed(0)
        np.testing.assert_equal(apart.reset(), together.reset())
        for _ in range(40):
            actions = np.argmax(apart.env_method("action_masks"), axis=1)
            observations, rewards, dones, _ = apart.step(actions)
            got = observations, rewards.astype(np.float32), dones
            np.testing.assert_equal(got, together.step(actions)[:3])
    finally:
        apart.close()
