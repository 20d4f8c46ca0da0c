import subprocess
import sys
import types

import pytest

from hearts_env import Game, HeartsError, IllegalActionError, Tables, load_policy
from hearts_env.policies import loading

MODULE = """
import numpy as np
from hearts_env import Policy

def function(observation):
    return observation["action_mask"].argmax()

class Batched:
    def act(self, observations, masks):
        return masks.argmax(axis=1)

class OverViews(Policy):
    def choose(self, views, noise):
        return np.log2(views["legal"] & -views["legal"]).astype(np.int64)

instance = Batched()
number = 3
"""


@pytest.fixture
def my_bots(tmp_path, monkeypatch):
    (tmp_path / "my_bots.py").write_text(MODULE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("my_bots", None)


@pytest.mark.parametrize("name", ["function", "Batched", "OverViews", "instance"])
def test_a_users_policy_is_found_in_the_working_folder(my_bots, name):
    policy, batch = load_policy(f"my_bots:{name}"), Tables(5, seed=0).reset()
    actions = policy.act(batch.observation, batch.action_mask)
    assert actions.tolist() == batch.action_mask.argmax(axis=1).tolist()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("heurstic", "Did you mean 'heuristic'"),
        ("", "not a policy's name"),
        ("no_such_module:bot", "Cannot import"),
        ("my_bots:functoin", "Did you mean 'function'"),
        ("my_bots:number", "is not a policy"),
        (None, "is not a policy"),
    ],
)
def test_a_bad_name_is_explained(my_bots, name, message):
    with pytest.raises(HeartsError, match=message):
        load_policy(name)


def test_names_ignore_letter_case_and_spaces():
    assert load_policy(" Shooter\n").kind == load_policy("shooter").kind


def test_a_loaded_policy_serves_other_match_lengths_but_not_other_rules():
    policy = load_policy("heuristic")
    assert load_policy(policy) is policy
    assert (load_policy(policy, deals=1).rules.deals, policy.rules.deals) == (1, None)
    with pytest.raises(HeartsError, match="was loaded for"):
        load_policy(policy, "omnibus")


def test_an_entry_point_adds_names(monkeypatch):
    def find(name, rules, seed):
        return (lambda seen: seen["action_mask"].argmax()) if name == "lowest" else None

    entries = [types.SimpleNamespace(load=lambda: find)]
    monkeypatch.setattr(loading.metadata, "entry_points", lambda group: entries)
    game = Game(seed=0)
    assert load_policy("lowest")(game.observe(0)) == game.hand(0)[0]
    with pytest.raises(HeartsError, match="not a policy's name"):
        load_policy("highest")


@pytest.mark.parametrize(
    ("answer", "message"),
    [(None, "not an integer"), (1.0, "not an integer"), (52, "out of range"), (-1, "out of range")],
)
def test_a_functions_malformed_answer_names_the_policy(answer, message):
    def careless(observation):
        return answer

    with pytest.raises(IllegalActionError, match=f"'careless'.*{message}"):
        load_policy(careless)(Game(seed=0).observe(0))


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda _, masks: masks.argmin(axis=1), "use the action mask"),
        (lambda _, masks: masks.argmax(axis=1) + 64, "out of range"),
        (lambda _, masks: masks.argmax(axis=1)[1:], "shape"),
        (lambda _, masks: masks.argmax(axis=1) * 1.0, "integers"),
    ],
)
def test_a_bad_batch_of_answers_is_refused(act, message):
    batch = Tables(3, seed=0).reset()
    with pytest.raises(IllegalActionError, match=message):
        load_policy(types.SimpleNamespace(act=act)).act(batch.observation, batch.action_mask)


def test_the_baselines_do_not_import_torch():
    program = (
        "import sys, hearts_env; hearts_env.load_policy('heuristic'); "
        "hearts_env.load_policy('search'); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"


@pytest.mark.parametrize("name", ["random", "champion", "champion_fast+search", "level:9"])
def test_a_bad_seed_is_blamed_on_nothing_else(name):
    with pytest.raises(HeartsError, match=r"^seed must be"):
        load_policy(name, seed=-1)


def test_a_network_values_one_game_as_it_does_a_list():
    network, game = load_policy("champion_fast"), Game(seed=0)
    assert (network.values(game) == network.values([game])).all()
    with pytest.raises(HeartsError, match="takes Games or Tables"):
        network.values(game.observe(0))
