import pytest

pytest.importorskip("sb3_contrib")

import numpy as np

from examples import sb3_maskable_ppo, sb3_raw_vector
from tests.examples.credit import assert_one_seat_credited, pay_at_the_end
from tests.examples.short_run import run_briefly

pytestmark = pytest.mark.parametrize("example", [sb3_maskable_ppo, sb3_raw_vector])


def test_the_target_is_the_seats_reward_for_the_deal(monkeypatch, example):
    pay_at_the_end(monkeypatch, example)
    model = example.build(0)
    monkeypatch.setattr(model, "train", lambda: None)  # It would flatten the buffer.
    model.learn(1)
    buffer = model.rollout_buffer
    dones = np.vstack([buffer.episode_starts[1:], model._last_episode_starts])
    assert_one_seat_credited(buffer.returns.T, buffer.rewards.T, dones.T)


def test_the_example_trains_and_is_evaluated(monkeypatch, capsys, example):
    assert run_briefly(monkeypatch, capsys, example, 34)[0] > 256 * 32
