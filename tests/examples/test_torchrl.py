import pytest

pytest.importorskip("torchrl")

import numpy as np
import torch
from torchrl.collectors import Collector
from torchrl.envs import PettingZooWrapper
from torchrl.objectives.value.functional import reward2go

import hearts_env
from examples import torchrl_ppo as example
from tests.examples.credit import assert_one_seat_credited, margins, pay_at_the_end
from tests.examples.short_run import run_briefly


def test_the_target_is_the_seats_reward_for_the_deal(monkeypatch):
    pay_at_the_end(monkeypatch, example)
    _, collector, advantage, _ = example.build(0)
    with torch.no_grad():
        rollout = advantage(next(iter(collector)))
    collector.shutdown()
    keys = "value_target", ("next", "reward"), ("next", "done")
    assert_one_seat_credited(*(rollout[key][..., 0] for key in keys))


def test_through_the_pettingzoo_wrapper_every_seats_target_is_its_own_reward():
    turns = hearts_env.env(deals=1, pass_cycle=[1])
    env = PettingZooWrapper(turns, use_mask=True, categorical_actions=True, seed=0)
    collector = Collector(env, env.rand_action, frames_per_batch=64, trust_policy=True)
    rollout = next(iter(collector))
    collector.shutdown()
    for seat, agent in enumerate(turns.possible_agents):
        after = rollout["next", agent]
        targets = reward2go(after["reward"][:, 0], after["done"][:, 0], gamma=1.0)
        own_turns = targets[rollout[agent, "mask"][:, 0]]
        assert len(own_turns) == 16
        expected = margins(after["info", "scores"][-1, 0])[seat]
        np.testing.assert_allclose(own_turns, expected, atol=1e-3)


def test_the_example_trains_and_is_evaluated(monkeypatch, capsys):
    assert run_briefly(monkeypatch, capsys, example)[0] == example.STEPS_PER_UPDATE
