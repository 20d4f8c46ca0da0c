import copy
import multiprocessing
import pickle

import numpy as np
import pytest

import hearts_env
from hearts_env import HeartsError, IllegalActionError, Tables
from hearts_env.engine.state import STATE
from tests.support import random_actions, random_rules


def trajectory(tables, steps=70, rows=slice(None)):
    """The bytes of every batch while each seat plays its lowest legal action."""
    batch, seen = tables.reset(), []
    for _ in range(steps):
        batch = tables.step(batch.action_mask.argmax(axis=1))
        seen.append(hash(tuple(array[rows].tobytes() for array in batch)))
    return seen


@pytest.mark.parametrize("seed", range(24))
def test_tables_and_the_aec_environment_give_the_same_trajectory(seed):
    options = {"reward": ("margin", "points", "win")[seed % 3], "dense": seed % 2 == 0}
    rules, generator = random_rules(seed), np.random.default_rng(seed)
    tables, env = Tables(3, rules, seed=seed, **options), hearts_env.env(rules, **options)
    batch, episodes = tables.reset(), 0
    env.reset(seed)
    while episodes < 2:
        observation = env.last()[0]
        assert env.agent_selection == f"player_{batch.seat[0]}"
        assert np.array_equal(observation["observation"], batch.observation[0])
        assert np.array_equal(observation["action_mask"], batch.action_mask[0])
        actions = random_actions(batch.action_mask, generator)
        batch = tables.step(actions)
        env.step(actions[0])
        assert np.array_equal(np.float32([*env.rewards.values()]), batch.rewards[0])
        assert env.terminations["player_0"] == batch.terminated[0]
        assert env.truncations["player_0"] == batch.truncated[0]
        if env.game.over:
            env.reset()
            episodes += 1
    assert np.array_equal(env.state(), tables.state()[0])
    assert np.array_equal(env.observe("player_1")["observation"], tables.observe(1)[0][0])


def test_a_table_plays_the_same_whatever_the_number_of_tables_or_threads():
    def played(count, threads, rows):
        return trajectory(Tables(count, deals=1, seed=3, threads=threads), rows=rows)

    assert played(5, 1, slice(5)) == played(3073, 3, slice(5))
    assert played(3073, 3, slice(1000, 3073, 7)) == played(3073, 1, slice(1000, 3073, 7))


def test_tables_differ_from_each_other_and_by_seed():
    hands = [Tables(50, seed=seed).reset().observation[:, :52] for seed in (0, 1)]
    assert len(np.unique(np.vstack(hands), axis=0)) == 100


def test_a_seeded_reset_starts_over_and_an_unseeded_one_goes_on():
    tables = Tables(4, seed=1)
    first = tables.reset().observation
    assert not np.array_equal(tables.reset().observation, first)
    assert np.array_equal(tables.reset(seed=1).observation, first)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threaded_tables_work_after_a_fork():
    def played():
        return trajectory(Tables(2048, seed=0, threads=2), steps=3)

    expected, context = played(), multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(target=lambda: answers.put(played()), daemon=True)
    child.start()
    assert answers.get(timeout=120) == expected
    child.join()


def test_arrays_are_fresh_unless_reuse_is_asked_for():
    for reuse in (False, True):
        tables = Tables(2, seed=0, reuse_arrays=reuse)
        first = tables.reset()
        second = tables.step(first.action_mask.argmax(axis=1))
        assert {np.shares_memory(*pair) for pair in zip(first, second, strict=True)} == {reuse}
    assert trajectory(Tables(2, seed=0, reuse_arrays=True)) == trajectory(Tables(2, seed=0))


def test_copies_play_on_alone_even_from_read_only_memory():
    tables, buffers = Tables(2, seed=0, reuse_arrays=True), []
    pickled = pickle.dumps(tables, 5, buffer_callback=buffers.append)
    shared = pickle.loads(pickled, buffers=[bytes(buffer) for buffer in buffers])
    assert trajectory(copy.deepcopy(tables)) == trajectory(shared) == trajectory(tables)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda legal: [*legal[:2], legal[0] + 52], "Table 2: .* Legal: "),
        (lambda legal: [*legal[:2], -1], "Table 2: Action -1 is out of range"),
        (lambda legal: [*legal[:2], legal[2] + 64], "Table 2: .* out of range"),
        (lambda legal: [*legal[:2], legal[2] - 1], "Table 2: .* not in the hand"),
        (lambda legal: legal[:2], r"shape \(3,\)"),
        (lambda legal: legal[:, None], r"shape \(3,\)"),
        (lambda legal: [[1], 2, 3], "one integer per table"),
        (lambda legal: legal.astype(float), "integers, not float64"),
        (lambda legal: legal > 0, "integers, not bool"),
        (lambda legal: [None] * 3, "integers"),
    ],
)
def test_one_bad_action_changes_no_table(spoil, reason):
    tables = Tables(3, seed=2)
    legal, before = tables.reset().action_mask.argmax(axis=1), tables.states.tobytes()
    with pytest.raises(IllegalActionError, match=reason):
        tables.step(spoil(legal))
    assert tables.states.tobytes() == before


@pytest.mark.parametrize(
    "convert",
    [
        list,
        np.uint8,
        lambda a: a.astype(">i8"),
        lambda a: np.repeat(a, 2)[::2],
        lambda a: np.frombuffer(a.tobytes(), np.int64),
    ],
)
def test_actions_may_be_any_integer_array(convert):
    tables = Tables(3, seed=0)
    legal = tables.reset().action_mask.argmax(axis=1)
    assert tables.step(convert(legal)).observation[:, 52:104].argmax(axis=1).tolist() == [*legal]


@pytest.mark.parametrize("count", [0, -1, 2.0, 10**9])
def test_an_impossible_number_of_tables_is_refused(count):
    with pytest.raises(HeartsError, match="number of tables"):
        Tables(count)


def test_stepping_needs_a_reset():
    with pytest.raises(HeartsError, match="reset"):
        Tables(1).step([0])


def test_a_table_takes_less_than_a_kilobyte():
    assert STATE.itemsize < 1000
