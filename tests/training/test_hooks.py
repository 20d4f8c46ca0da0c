import traceback

import pytest
import torch

from hearts_env import HeartsError, evaluate
from hearts_env.nn.layers import POINTS_PER_UNIT
from hearts_training import StopTraining, resume, train
from hearts_training.cli import main
from hearts_training.rollout.shaping import Deals, RewardShaping
from hearts_training.rollout.targets import compute_targets
from hearts_training.runs.start import new_start
from hearts_training.settings.sections import HooksConfig
from hearts_training.system.callbacks import OwnCodeError
from tests.support import random_rules
from tests.training import own_hooks
from tests.training.own_modules import Raw
from tests.training.test_api import RARELY_SAVED, raising
from tests.training.tiny import (
    COUNTERFACTUAL,
    TINY,
    described,
    new_learner,
    played,
    same_weights,
    tiny,
    weights_of,
)


@pytest.mark.parametrize("settings", [{}, COUNTERFACTUAL], ids=["ppo", "counterfactual"])
def test_hooks_are_shown_the_truth_and_act_only_through_their_results(settings, tmp_path):
    hooks = {"loss": own_hooks.no_loss, "reward": own_hooks.usual_reward}
    hooks["trick_reward"] = own_hooks.no_trick_reward
    own_hooks.GIVEN.clear()
    plain = train(TINY, out=tmp_path / "plain", overrides=settings)
    hooked = train(TINY | {"hooks": hooks}, out=tmp_path / "hooked", overrides=settings)
    assert same_weights(plain.path, hooked.path)
    assert hooked.metrics[-1]["extra_loss"] == 0
    assert {type(given).__name__ for given in own_hooks.GIVEN} == {"Deals", "tuple"}
    while own_hooks.GIVEN:
        if isinstance(given := own_hooks.GIVEN.pop(), Deals):
            points = given.points.float()
            assert given.reward.allclose((points.sum(1, True) - points) / 3 - points, atol=1e-4)
        else:  # The mover's own cards are not hidden.
            features, holders = given
            assert (holders[features.owner, features.action] == -100).all()
            assert holders.unique().tolist() == [-100, 0, 1, 2]


def test_an_extra_loss_trains_an_extra_head(tmp_path):
    settings = {"network.module": own_hooks.WithQueenHead, "training.weight_decay": 0}
    plain = train(TINY, out=tmp_path / "plain", overrides=settings)
    settings["hooks.loss"] = own_hooks.queen_loss
    hooked = train(TINY, out=tmp_path / "hooked", overrides=settings)
    before, after = (weights_of(run.path)["policy.queen.weight"] for run in (plain, hooked))
    assert not torch.equal(before, after)
    assert all(row["extra_loss"] > 0 for row in hooked.metrics)


@pytest.mark.parametrize(
    "hooks", [{"reward": own_hooks.opposite_reward}, {"trick_reward": own_hooks.paid_for_points}]
)
def test_the_policy_learns_what_a_reward_hook_pays(hooks, tmp_path):
    settings = {
        "deals": 2048,
        "training.deals_per_update": 128,
        "training.minibatches": 6,
        "training.gae_lambda": 1,
    }
    run = train(TINY | {"hooks": hooks}, out=tmp_path, overrides=settings)
    assert evaluate(run.policy(), "random", deals=100, seats=1, seed=0)["ci95"][1] < 0


@pytest.mark.parametrize(
    ("key", "name", "message"),
    [
        ("loss", "two_arguments", r"called as loss\(batch\).*'logits'"),
        ("loss", "number", "a scalar tensor, not a float"),
        ("loss", "vector", r"a scalar tensor, not one of shape \[3\]"),
        ("loss", "detached", "detached from the policy"),
        ("loss", "QUEEN", "49 is not a function"),
        ("reward", "vector", r"of shape \[8, 4\], not one of shape \[3\]"),
        ("trick_reward", "vector", r"of shape \[104, 4\], not one of shape \[3\]"),
        ("trick_reward", "two_arguments", r"called as trick_reward\(tricks\)"),
        ("reward", "not_finite", "NaN or infinity"),
        ("reward", "missing", "has no 'missing'"),
    ],
)
def test_a_hook_that_does_not_fit_is_refused_before_the_run_is_made(key, name, message, tmp_path):
    with pytest.raises(HeartsError, match=f"hooks.{key}.*{message}"):
        train(TINY | {"hooks": {key: f"tests.training.own_hooks:{name}"}}, out=tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_an_error_in_a_hook_saves_the_last_whole_update_with_its_traceback(tmp_path, monkeypatch):
    settings = RARELY_SAVED | {"hooks.loss": own_hooks.failing_later}
    monkeypatch.setenv("FAILING_RANK", "0")
    with pytest.raises(OwnCodeError, match="last good checkpoint") as caught:
        train(TINY, out=tmp_path / "failed", overrides=settings)
    assert traceback.extract_tb(caught.value.__cause__.__traceback__)[-1].name == "failing_later"
    assert described(tmp_path / "failed" / "best").progress.updates == 2

    monkeypatch.setenv("FAILING_RANK", "none")
    stop = [raising(StopTraining, update=4)]
    whole = train(TINY, out=tmp_path / "whole", overrides=settings, callbacks=stop)
    mended = resume(tmp_path / "failed", callbacks=stop, trust_code=True)
    assert same_weights(whole.path, mended.path)


def test_an_error_in_another_workers_hook_saves_and_is_shown(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("FAILING_RANK", "1")
    settings = RARELY_SAVED | {"hooks.loss": own_hooks.failing_later, "workers": 2}
    with pytest.raises(HeartsError, match="Another process of this run has stopped"):
        train(TINY, out=tmp_path, overrides=settings)
    assert "in failing_later" in capfd.readouterr().err
    assert described(tmp_path).progress.updates == 2


def test_a_stored_hook_is_imported_only_with_leave_and_never_to_play(tmp_path, capsys):
    train(TINY, out=tmp_path, overrides={"hooks.reward": own_hooks.opposite_reward, "deals": 1})
    for command in (["resume", str(tmp_path)], ["run", str(tmp_path / "config.toml")]):
        assert main(command) == 2
        assert "import the module 'tests.training.own_hooks:" in capsys.readouterr().err
    assert main(["resume", str(tmp_path), "--trust-code", "--set", "deals=32"]) == 0
    assert evaluate(tmp_path, "random", deals=2)["deals"] == 2


@pytest.mark.parametrize("seed", range(6))
def test_a_trick_is_shown_as_it_was_played_and_pays_only_the_decisions_before_it(seed):
    rules = random_rules(seed, deals=1, teams=False)
    learner = new_learner(tiny({"hooks.trick_reward": own_hooks.paid_for_points}, rules=rules))
    episodes, rollout = played(learner)
    rewards, paid = episodes.rewards, episodes.paid_before(rollout.states, rollout.table)
    tricks, values = own_hooks.GIVEN.pop(), torch.tensor(rules.points)
    assert tricks.number.tolist() == list(range(rules.hand_size)) * len(rewards)
    assert torch.equal(tricks.points, values[tricks.cards].sum(dim=1))
    follows = tricks.cards // 13 == tricks.cards.gather(1, tricks.leader[:, None]) // 13
    assert torch.equal(tricks.winner, torch.where(follows, tricks.cards, -1).argmax(dim=1))

    def taken(states):
        return 2 * states.array("public", "points")[:, : rules.players] / 8

    assert torch.equal(paid, taken(rollout.states))
    assert torch.equal(episodes.paid(rollout.states), paid)
    targets = compute_targets(rollout, learner.networks.critic, 1)
    episodes.shaping = RewardShaping(HooksConfig())
    del episodes.rewards
    usual = compute_targets(rollout, learner.networks.critic, 1)
    later = taken(episodes.states)[rollout.table] - paid
    movers = later.gather(1, rollout.states.field("turn")[:, None])[:, 0]
    assert (targets.to_come - usual.to_come)[:, 0].allclose(movers, atol=1e-3)


def test_a_reward_is_told_who_took_which_cards():
    episodes, _ = played(new_learner(tiny({"hooks.reward": own_hooks.ten_of_clubs})))
    assert episodes.rewards.sum() * POINTS_PER_UNIT == -16
    deals = own_hooks.GIVEN[-1]
    assert deals.taken.dtype == torch.bool and (deals.taken.sum(dim=1) == 1).all()
    points = deals.taken[:, :, 26:39].sum(dim=2) + 13 * deals.taken[:, :, own_hooks.QUEEN]
    assert points[deals.shooter < 0].equal(deals.points[deals.shooter < 0])


def test_a_reward_may_tell_apart_only_cards_that_the_learner_can_choose_between():
    settings = {"hooks.reward": own_hooks.ten_of_clubs}
    with pytest.raises(HeartsError, match="pays differently for 9C and TC"):
        new_start(tiny(settings))
    new_start(tiny(settings | {"rules.points": {"hearts": 1, "TC": 2}}))
    new_start(tiny(settings | {"network.module": Raw, "network.observation": "vector"}))
