"""Run by `make example-rllib`, inside examples/offline.sh."""

import pytest

pytest.importorskip("ray")

import numpy as np
import ray
from ray.rllib.connectors.learner import GeneralAdvantageEstimation
from torch.optim.optimizer import register_optimizer_step_pre_hook

from examples import rllib_self_play as example
from tests.examples.credit import margins, pay_at_the_end
from tests.examples.short_run import run_briefly

pytestmark = pytest.mark.skipif(
    not example.is_offline(), reason="Ray starts only inside examples/offline.sh"
)


def test_the_learning_rate_falls_with_the_time_left(monkeypatch, capsys):
    rates = []
    hook = register_optimizer_step_pre_hook(lambda own, *_: rates.append(own.param_groups[0]["lr"]))
    with hook:
        assert run_briefly(monkeypatch, capsys, example, 3)[0] >= 2 * 2048
    assert sorted(set(rates)) == pytest.approx([example.LEARNING_RATE * n / 3 for n in (1, 2)])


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


def test_every_batch_has_new_deals():
    try:
        runner = example.build(0).env_runner
        episodes = [episode for _ in range(3) for episode in runner.sample()]
    finally:
        ray.shutdown()
    firsts = [episode.agent_episodes["player_0"].get_observations(0) for episode in episodes]
    assert len({seen["observation"].tobytes() for seen in firsts}) == len(episodes) >= 48
