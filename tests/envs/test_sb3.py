import numpy as np
import pytest

pytest.importorskip("sb3_contrib")

from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecMonitor

from hearts_env.envs.sb3 import HeartsVecEnv

NAME = "hearts_env/Hearts-v0"


@pytest.mark.parametrize("length", [{"deals": 1}, {"max_deals": 1}])
def test_the_first_table_returns_what_sb3s_own_vectoriser_does(length):
    native = HeartsVecEnv(3, seed=4, **length)
    plain = make_vec_env(NAME, 1, seed=4, env_kwargs={"flat": True, **length})
    np.testing.assert_array_equal(native.reset()[:1], plain.reset())
    episodes = 0
    for _ in range(50):
        actions = get_action_masks(native).argmax(1)
        np.testing.assert_array_equal(get_action_masks(native)[:1], get_action_masks(plain))
        (*got, infos), (*wanted, [info]) = native.step(actions), plain.step(actions[:1])
        for ours, theirs in zip(got, wanted, strict=True):
            np.testing.assert_array_equal(ours[:1], theirs, strict=True)
        if got[2][0]:
            episodes += 1
            for key in info.keys() - {"episode"}:
                np.testing.assert_array_equal(infos[0][key], info[key])
    assert episodes == 3


def test_no_step_writes_over_an_earlier_observation():
    envs = HeartsVecEnv(2, flat=False, seed=0)
    first = envs.reset()
    kept = {key: array.copy() for key, array in first.items()}
    envs.step(first["action_mask"].argmax(1))
    np.testing.assert_equal(first, kept)


def test_masks_and_opponents_are_reached_through_sb3s_wrappers():
    asked = []

    def opponent(observation):
        asked.append(observation)
        return observation["action_mask"].argmax()

    envs = VecMonitor(HeartsVecEnv(2, seat=3, seed=0))
    assert is_masking_supported(envs)
    envs.env_method("set_opponents", opponent)
    envs.reset()
    assert len(asked) == 2 * 9
    assert get_action_masks(envs).sum(axis=1).tolist() == [13, 13]
