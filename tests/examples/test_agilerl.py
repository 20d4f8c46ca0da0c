import pytest

pytest.importorskip("agilerl")

from agilerl.rollouts import collect_rollouts

from examples import agilerl_ppo as example
from tests.examples.credit import assert_one_seat_credited, pay_at_the_end
from tests.examples.short_run import run_briefly


def assert_credited(agent, dones):
    buffer = agent.rollout_buffer.buffer
    assert_one_seat_credited(buffer["returns"].T, buffer["rewards"].T, dones.T)


def test_the_target_is_the_seats_reward_for_the_deal(monkeypatch):
    pay_at_the_end(monkeypatch, example)
    agent, envs = example.build(0)
    example.collect(agent, envs, {})
    assert_credited(agent, agent.rollout_buffer.buffer["dones"].roll(-1, dims=0))


def test_the_example_trains_and_is_evaluated(monkeypatch, capsys):
    assert run_briefly(monkeypatch, capsys, example)[0] == example.STEPS_PER_UPDATE


def test_agilerl_still_needs_the_examples_correction(monkeypatch):
    """If this fails on a newer AgileRL, the correction must go: it would then do the harm."""
    pay_at_the_end(monkeypatch, example)
    agent, envs = example.build(0)
    collect_rollouts(agent, envs)
    with pytest.raises(AssertionError, match="Not equal"):
        assert_credited(agent, agent.rollout_buffer.buffer["dones"])
