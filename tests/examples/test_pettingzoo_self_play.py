import pytest

pytest.importorskip("torch")

import hearts_env
from examples import pettingzoo_self_play as example
from tests.examples.credit import margins
from tests.examples.short_run import run_briefly


@pytest.mark.parametrize("dense", [False, True])
def test_every_seats_first_target_is_its_own_reward_for_the_deal(monkeypatch, dense):
    monkeypatch.setattr(example, "GAE_LAMBDA", 1.0)
    envs = [hearts_env.env(observation="cards", deals=1, dense=dense) for _ in range(4)]
    histories = example.play(example.CardNetwork(), envs)
    assert len(histories) == 16
    for (env, agent), turns in histories.items():
        own = margins(env.game.scores)[env.possible_agents.index(agent)]
        targets = [turn["target"] for turn in example.credit(turns)][: 1 if dense else None]
        assert targets == pytest.approx([own] * len(targets), abs=1e-3)


def test_the_example_trains_and_is_evaluated(monkeypatch, capsys):
    assert run_briefly(monkeypatch, capsys, example)[0] >= 52 * example.ENVS
