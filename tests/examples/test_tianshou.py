import pytest

pytest.importorskip("tianshou")

from examples import tianshou_ppo as example
from tests.examples.credit import assert_one_seat_credited, pay_at_the_end
from tests.examples.short_run import run_briefly


def test_the_target_is_the_seats_reward_for_the_deal(monkeypatch):
    pay_at_the_end(monkeypatch, example)
    algorithm, collector = example.build(0)
    collector.collect(n_step=example.STEPS_PER_UPDATE)
    batch, indices = collector.buffer.sample(0)
    batch = algorithm._preprocess_batch(batch, collector.buffer, indices)
    columns = batch.returns, batch.rew, batch.done
    assert_one_seat_credited(*(column.reshape(example.ENVS, -1) for column in columns))


def test_the_example_trains_and_is_evaluated(monkeypatch, capsys):
    assert run_briefly(monkeypatch, capsys, example)[0] == example.STEPS_PER_UPDATE
