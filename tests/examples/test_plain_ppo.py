import pytest

pytest.importorskip("torch")

import torch

import hearts_env
from examples import plain_ppo as example
from tests.examples.credit import pay_at_the_end
from tests.examples.short_run import run_briefly


def test_every_seats_target_is_its_own_reward_for_the_deal(monkeypatch):
    pay_at_the_end(monkeypatch, example)
    tables = hearts_env.Tables(example.TABLES, seed=0, observation="cards", **example.SETTINGS)
    rollout, _ = example.collect(example.CardNetwork(), tables, tables.reset())
    for table in range(example.TABLES):
        end = int(rollout["done"][:, table].nonzero()[0])
        seats = rollout["seat"][: end + 1, table]
        own_rewards = rollout["rewards"][end, table][seats]
        assert own_rewards.all() and rollout["known"][: end + 1, table].all()
        torch.testing.assert_close(rollout["target"][: end + 1, table], own_rewards)


def test_six_updates_close_most_of_the_gap_to_the_heuristic(monkeypatch, capsys):
    steps, low = run_briefly(monkeypatch, capsys, example, 7)
    assert steps == 6 * example.STEPS * example.TABLES
    assert low > -3  # Random play is about 9 behind.
