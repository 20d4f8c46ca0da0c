"""A module with memory is trained through whole matches, and plays as it was trained."""

import numpy as np
import pytest
import torch

import hearts_env
from hearts_env import HeartsError
from hearts_env.arena.host import Arena
from hearts_env.arena.seating import seat_each
from hearts_env.engine.step import DEAL_SCORED
from hearts_env.nn.catalogue import open_checkpoint
from hearts_training import parts, resume, train
from hearts_training.algorithms.minibatches import Minibatch
from hearts_training.export import export_onnx
from hearts_training.rollout.policy import frozen_policy
from hearts_training.rollout.selfplay import collect
from hearts_training.rollout.targets import compute_targets
from hearts_training.runs.start import new_start
from tests.training import own_hooks
from tests.training.remembering import CALLS, OnFeatures, OnVectors
from tests.training.tiny import TINY, new_learner, played, same_weights, tiny

FEATURES = {"network.module": OnFeatures, "rules.deals": 3}
VECTORS = {"network.module": OnVectors, "network.observation": "vector", "rules.deals": 3}
TO_A_TARGET = {"network.module": OnFeatures, "rules.target": 30, "objective": "win"}
AGAINST_ALL = {"opponents.league": 1, "opponents.named.random": 1, "opponents.snapshot_every": 1}


def minibatches(learner, rollout, count):
    policy, targets = learner.networks.policy, compute_targets(rollout, learner.networks.critic, 1)
    parted = learner.algorithm.examples(rollout, targets).for_policy(policy, 0.1, count)
    return [Minibatch(policy, part, 0) for part in parted]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    settings = (
        FEATURES | AGAINST_ALL | {"deals": 36, "training.decay_from": 1, "ppo.final_entropy": 0.12}
    )
    return train(TINY, out=tmp_path_factory.mktemp("runs") / "memory", overrides=settings)


@pytest.mark.parametrize("settings", [FEATURES, VECTORS | AGAINST_ALL, TO_A_TARGET])
def test_learning_goes_through_each_seats_match_as_it_was_played(settings):
    learner = new_learner(tiny(settings))
    learner.update(1, 0)
    episodes, rollout = played(learner)
    assert (episodes.states.field("ending")[episodes.latest] != 0).all()
    batches = minibatches(learner, rollout, 3)
    assert sorted(torch.cat([batch.rows for batch in batches]).tolist()) == rollout.rows.tolist()
    for batch in batches:
        made = rollout.made.at(batch.rows)
        again = batch.at(batch.log_probs, made.place).exp()
        assert torch.allclose(again, made.probability, atol=1e-5)


@pytest.mark.parametrize("settings", [FEATURES, VECTORS])
def test_each_seat_alone_in_play_has_the_logits_that_it_had_in_training(settings):
    """A policy for each seat of one table can share nothing, so training shared nothing either."""
    learner = new_learner(tiny(settings))
    module, rules = learner.networks.policy, learner.source.rules
    episodes = next(learner.source.draw(np.random.default_rng(0)))
    table = episodes.states.numpy()[2:3].copy()
    rollout = collect(episodes, sharpness=1e9)
    (batch,) = minibatches(learner, rollout, 1)
    rows = (episodes.match[rollout.table[batch.rows]] == 2).nonzero()[:, 0]
    rows = rows[batch.rows[rows].argsort()]
    if settings is FEATURES:
        trained = [batch.logits[batch.features.owner == row] for row in rows]
    else:
        trained = [batch.outputs["logits"][row : row + 1] for row in rows]

    given = module, module.state_dict(), rules, learner.hardware, learner.networks.reader
    seating = seat_each([frozen_policy(*given) for _ in range(4)])
    CALLS.clear()
    assert len(list(Arena(table, episodes.packed, seating, DEAL_SCORED).deals())) == 3
    in_play = [logits for logits in CALLS if logits.numel() > 1]
    assert len(in_play) == len(trained) and (len(CALLS) > len(trained)) == (settings is FEATURES)
    assert torch.allclose(torch.cat(in_play), torch.cat(trained), atol=1e-5)


@pytest.mark.parametrize("deals", [1, 2])
def test_gradients_reach_back_into_earlier_deals(deals):
    learner = new_learner(tiny(VECTORS | {"rules.deals": deals}))
    (batch,) = minibatches(learner, played(learner)[1], 1)
    learner.algorithm.loss(batch)[0].backward()
    gradient = learner.networks.policy.closing.weight_ih.grad
    assert gradient is None if deals == 1 else gradient.abs().max() > 0


def test_memory_learns_what_no_observation_shows():
    """The second deal pays the opposite and looks the same, so forgetting would earn nothing."""
    rules = {"preset": "mini", "deals": 2, "moon": "off"}
    settings = {"network.module": OnFeatures, "hooks.reward": own_hooks.reversed_in_second_deals}
    settings |= {"training.deals_per_update": 512, "training.learning_rate": 0.03}
    opponents = {"self_play": 0, "named": {"random": 1}, "learner_seats": 1}
    torch.manual_seed(0)
    learner = new_learner(tiny(settings, rules=rules, opponents=opponents))
    returns = [learner.update(n, n / 50)["return_against/random"] for n in range(1, 21)]
    assert np.mean(returns[-10:]) > 1.5


def test_a_run_counts_the_deals_of_its_matches_and_resumes_exactly(run, tmp_path):
    assert [row["deals"] for row in run.metrics] == [18, 36]
    stopped = train(
        run.path / "config.toml", out=tmp_path, overrides={"deals": 18}, trust_code=True
    )
    assert same_weights(run, resume(stopped, overrides={"deals": 36}))


def test_the_checkpoint_plays_with_memory_wherever_a_policy_does(run):
    assert run.policy().has_memory
    assert hearts_env.evaluate(run.policy(), "random", rules=run.policy().rules, matches=2)["edge"]
    sampled = hearts_env.load_policy(f"{run.path}+sampled", trust_code=True)
    batch, state = hearts_env.Tables(32, seed=0).reset(), sampled.initial_state(32)
    first, second = (sampled.act(batch.observation, batch.action_mask, state) for _ in range(2))
    assert (first[0] != second[0]).any() and (first[1] == second[1]).all()
    with pytest.raises(HeartsError, match=r"state of float32 \[32, 6\]"):
        sampled.act(batch.observation, batch.action_mask, state[:, :5])


def test_what_cannot_work_with_memory_is_refused_with_the_reason(run, tmp_path):
    with hearts_env.util.importing.trusting(True):
        for refused, reason in [
            (lambda: hearts_env.load_policy(f"{run.path}+search"), "without memory"),
            (lambda: export_onnx(open_checkpoint(str(run.path)), tmp_path / "x"), "no place for"),
            (lambda: parts.self_play(run.policy().module, 1), "needs them in order"),
            (lambda: new_start(tiny({"distillation.teachers": {run: 1}})), "has memory"),
            (lambda: new_start(tiny(FEATURES, algorithm="counterfactual")), "replays a position"),
            (lambda: new_start(tiny(FEATURES | {"distillation.teachers.champion": 1})), "only PPO"),
        ]:
            with pytest.raises(HeartsError, match=reason):
                refused()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("pair", "a tensor or a dict of tensors, each of 3 rows, not a tuple"),
        ("no state", r"must return \(outputs, state\)"),
        ("narrow", r"forward must return a state of shape \[3, 6\], not shape \[3, 5\]"),
        ("forgets", "end_deal must return a state of shape"),
    ],
)
def test_a_state_that_does_not_fit_is_refused_before_any_work(fault, message):
    with pytest.raises(HeartsError, match=message):
        new_start(tiny(FEATURES | {"network.options.fault": fault}))
