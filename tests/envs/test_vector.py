import weakref

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

from hearts_env import HeartsError, IllegalActionError, observation_blocks
from hearts_env.tables import TABLES_PER_THREAD
from tests.support import random_rules

NAME = "hearts_env/Hearts-v0"


class Extreme:
    """Plays its lowest or its highest card, and notes the size of each batch."""

    def __init__(self, highest=False):
        self.highest, self.batches = highest, []

    def act(self, observations, masks):
        self.batches.append(len(masks))
        return masks.shape[1] - 1 - masks[:, ::-1].argmax(1) if self.highest else masks.argmax(1)


def run(envs, steps, **reset):
    """What each of some steps of lowest cards returns."""
    infos, results = envs.reset(**reset)[1], []
    for _ in range(steps):
        results.append(envs.step(infos["action_mask"].argmax(1)))
        infos = results[-1][4]
    return results


def assert_same(got, wanted):
    if isinstance(wanted, dict):
        assert got.keys() == wanted.keys()
        got, wanted = [got[key] for key in wanted], list(wanted.values())
    if isinstance(wanted, list | tuple) or getattr(wanted, "dtype", None) == np.dtype(object):
        for pair in zip(got, wanted, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(got, wanted, strict=True)


@pytest.mark.filterwarnings("ignore:An illegal action")
@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("seed", range(6))
def test_the_native_form_returns_what_gymnasiums_own_vectoriser_does(mode, seed):
    rules, seeds = random_rules(seed, max_deals=2), [7, 8, 9]
    opponents = ["heuristic", Extreme(), "random", Extreme(True), "random"][: rules.players - 1]
    settings = {"rules": rules, "flat": seed % 2 == 0, "dense": seed % 3 == 0}
    settings["opponents"] = opponents if seed < 4 else "heuristic"
    native = gymnasium.make_vec(NAME, 3, autoreset_mode=mode, **settings)
    plain = gymnasium.make_vec(NAME, 3, "sync", {"autoreset_mode": mode}, **settings)
    assert native.metadata["autoreset_mode"] is mode
    assert native.observation_space == plain.observation_space
    assert native.action_space == plain.action_space

    assert_same(native.reset(seed=seeds), plain.reset(seed=seeds))
    chance, episodes = np.random.default_rng(seed), 0
    for _ in range(150):
        actions = (native.action_masks() * chance.random((3, rules.action_count))).argmax(1)
        actions[chance.random(3) < 0.02] = 0  # Usually a forfeit.
        result = native.step(actions)
        assert_same(result, plain.step(actions))
        ended = result[2] | result[3]
        episodes += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            restarts = [envs.reset(options={"reset_mask": ended})[0] for envs in (native, plain)]
            assert_same(*restarts)
    assert episodes >= 3


def test_a_table_plays_the_same_whatever_the_number_of_tables_and_threads():
    def first_rows(tables, threads):
        envs = gymnasium.make_vec(NAME, tables, deals=1, opponents="random", threads=threads)
        return [(step[0]["observation"], step[1]) for step in run(envs, 20, seed=1)]

    many = first_rows(2 * TABLES_PER_THREAD, 1)
    assert_same(first_rows(2 * TABLES_PER_THREAD, 2), many)
    assert_same(first_rows(2, 1), [(seen[:2], rewards[:2]) for seen, rewards in many])


def test_opponents_that_share_a_policy_move_in_shared_batches():
    opponent = Extreme()
    run(gymnasium.make_vec(NAME, 200, opponents=opponent, pass_cycle=[0]), 13, seed=0)
    assert len(opponent.batches) <= 14 * 6
    assert max(opponent.batches) > 150


def test_new_opponents_wait_for_each_tables_next_episode():
    def trace(first, then=None):
        envs = gymnasium.make_vec(
            NAME, 4, deals=1, pass_cycle=[0], opponents=first, autoreset_mode="same_step"
        )
        envs.reset(seed=0)
        if then:
            envs.set_opponents(then)
        return [envs.step(envs.action_masks().argmax(1))[:2] for _ in range(26)]

    swapped = trace(Extreme(), then="heuristic")
    assert_same(swapped[:12], trace(Extreme())[:12])
    assert_same(swapped[13:], trace("heuristic")[13:])
    assert not data_equivalence(swapped[13:], trace(Extreme())[13:])


def test_the_action_on_a_reset_step_is_ignored():
    envs = gymnasium.make_vec(NAME, 2, deals=1, pass_cycle=[0], illegal="raise")
    assert run(envs, 13, seed=0)[-1][2].all()
    _, rewards, terminated, _, infos = envs.step([-5, 99])
    assert not rewards.any() and not terminated.any() and infos["action_mask"].any(axis=1).all()


def test_without_autoreset_a_finished_table_must_be_reset():
    envs = gymnasium.make_vec(NAME, 2, deals=1, pass_cycle=[0], autoreset_mode="Disabled")
    with pytest.raises(HeartsError, match="reset_mask"):
        run(envs, 14, seed=0)


@pytest.mark.parametrize("illegal", ["raise", "forfeit"])
def test_a_refused_batch_changes_no_table(illegal):
    envs, twins = (gymnasium.make_vec(NAME, 3, illegal=illegal) for _ in range(2))
    masks = envs.reset(seed=0)[1]["action_mask"]
    twins.reset(seed=0)
    good = masks.argmax(1)
    bad = [good[:2], good.astype(float), [*good[:2], 52], [*good[:2], -1]]
    for actions in bad + [[*good[:2], masks[2].argmin()]] * (illegal == "raise"):
        with pytest.raises(IllegalActionError):
            envs.step(actions)
    assert_same(envs.step(good), twins.step(good))


def test_reset_options_apply_to_every_table():
    envs = gymnasium.make_vec(NAME, 3, flat=True, seat=0)
    observations, infos = envs.reset(seed=0, options={"scores": [1, 2, 3, 4]})
    assert infos["scores"].tolist() == [[1, 2, 3, 4]] * 3
    assert len(np.unique(observations[:, observation_blocks()["hand"]], axis=0)) == 3


def test_gymnasiums_episode_statistics_see_each_deals_margin():
    envs = gymnasium.make_vec(NAME, 8, deals=1, pass_cycle=[0], dense=True)
    infos = run(gymnasium.wrappers.vector.RecordEpisodeStatistics(envs), 13, seed=0)[-1][4]
    own = infos["scores"][np.arange(8), infos["seat"]]
    np.testing.assert_allclose(
        infos["episode"]["r"], (infos["scores"].sum(1) - own) / 3 - own, atol=1e-9
    )


def test_replaced_opponents_are_let_go_once_no_table_seats_them():
    envs, opponent = gymnasium.make_vec(NAME, 2), Extreme()
    envs.set_opponents(opponent)
    watched = weakref.ref(opponent)
    del opponent
    envs.reset(seed=0)
    envs.set_opponents("random")
    assert watched() is not None
    envs.reset()
    envs.set_opponents("heuristic")
    assert watched() is None
