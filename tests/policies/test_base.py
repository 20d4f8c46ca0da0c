import pickle

import numpy as np
import pytest

from hearts_env import Game, HeartsError, Rules, Tables, load_policy
from hearts_env.observations import observations_from
from tests.policies.players import views_of
from tests.support import random_rules


@pytest.mark.parametrize("name", ["random", "heuristic", "shooter", "search:20"])
@pytest.mark.parametrize("seed", range(5))
def test_single_calls_batches_and_views_give_the_same_actions(name, seed):
    rules = random_rules(seed)
    views = views_of(rules, seed, 80)
    observations, masks = observations_from(views, rules)
    single, batched, direct = (load_policy(name, rules, seed) for _ in range(3))
    expected = direct.choose(views, direct.next_noise(len(views))).tolist()
    assert batched.act(observations, masks).tolist() == expected
    rows = zip(observations, masks, strict=True)
    assert [single({"observation": row, "action_mask": mask}) for row, mask in rows] == expected


@pytest.mark.parametrize(
    "convert", [np.ndarray.tolist, np.float64, np.asfortranarray, lambda a: a[::-1].copy()[::-1]]
)
def test_any_array_like_will_do(convert):
    policy, batch = load_policy("heuristic"), Tables(8, seed=0).reset()
    expected = policy.act(batch.observation, batch.action_mask)
    assert (policy.act(convert(batch.observation), convert(batch.action_mask)) == expected).all()
    one = {"observation": convert(batch.observation[0]), "action_mask": batch.action_mask[0] == 1}
    assert policy(one) == expected[0]


def test_an_empty_batch_gives_no_actions():
    batch = Tables(1).reset()
    assert load_policy("search").act(batch.observation[:0], batch.action_mask[:0]).shape == (0,)


def test_a_copy_goes_on_with_the_same_random_stream():
    policy, observation = load_policy("random", seed=4), Game(seed=0).observe(0)
    policy(observation)
    twin = pickle.loads(pickle.dumps(policy))
    drawn = [policy(observation) for _ in range(20)]
    assert drawn == [twin(observation) for _ in range(20)] and len(set(drawn)) > 5


def changed(**parts):
    observation = Game(seed=0).observe(0)
    return observation | {name: change(observation[name]) for name, change in parts.items()}


@pytest.mark.parametrize(
    ("observation", "message"),
    [
        (lambda: Game(seed=0).observe(1), "not to move"),
        (lambda: Game(players=5, seed=0).observe(0), "needs observations"),
        (lambda: Game(pass_count=2, seed=0).observe(0), "environment's rules"),
        (lambda: changed()["observation"], "is a dict"),
        (lambda: changed(observation=lambda row: row - 0.5), "do not rescale"),
        (lambda: changed(observation=lambda row: row * np.nan), "not an observation"),
        (lambda: changed(observation=lambda row: "QS"), "arrays of numbers"),
        (lambda: changed(action_mask=np.ones_like), "not an observation and mask"),
    ],
)
def test_what_is_not_a_turn_under_the_policys_rules_is_refused(observation, message):
    with pytest.raises(HeartsError, match=message):
        load_policy("heuristic")(observation())


@pytest.mark.parametrize("name", ["random", "heuristic", "search:10"])
def test_preferences_are_probabilities_of_legal_actions(name):
    views = views_of(Rules(), 0, 30)
    preferences = load_policy(name, seed=0).preferences(views)
    assert np.allclose(preferences.sum(axis=1), 1)
    assert not preferences[observations_from(views, Rules())[1] == 0].any()
