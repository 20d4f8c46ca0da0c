"""Run by `make example-rllib`, inside examples/offline.sh."""

import pytest

pytest.importorskip("ray")

import numpy as np
import ray
from ray.rllib.connectors.learner import GeneralAdvantageEstimation

from examples import rllib_self_play as example
from tests.examples.credit import margins, pay_at_the_end


@pytest.mark.skipif(not example.is_offline(), reason="Ray starts only inside examples/offline.sh")
def test_every_seats_target_is_its_own_reward_for_the_deal(monkeypatch):
    pay_at_the_end(monkeypatch, example)
    estimate, checked = GeneralAdvantageEstimation.__call__, []

    def estimate_and_check(self, *, episodes, **keywords):
        batch = estimate(self, episodes=episodes, **keywords)
        targets = np.asarray(batch["shared"]["value_targets"])
        for own in self.single_agent_episode_iterator(episodes, agents_that_stepped_only=False):
            seat = int(own.agent_id.removeprefix("player_"))
            expected = margins(own.get_infos(-2)["scores"])[seat]
            # RLlib has added one step to each episode, which it leaves out of the loss.
            np.testing.assert_allclose(targets[: len(own) - 1], expected, atol=1e-3)
            targets = targets[len(own) :]
            checked.append(seat)
        assert not len(targets)
        return batch

    monkeypatch.setattr(GeneralAdvantageEstimation, "__call__", estimate_and_check)
    try:
        example.build(0).train()
    finally:
        ray.shutdown()
    assert min(np.bincount(checked, minlength=4)) >= 30
