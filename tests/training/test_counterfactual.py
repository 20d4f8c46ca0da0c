import numpy as np
import pytest
import torch

from hearts_env.engine.state import pack
from hearts_env.evaluation import evaluate
from hearts_env.nn.layers import POINTS_PER_LOGIT, POINTS_PER_UNIT
from hearts_training.algorithms import counterfactual
from hearts_training.algorithms.counterfactual import draw_alternative
from hearts_training.networks.features import featurize, movers_views
from hearts_training.networks.model import policy_logits
from hearts_training.rollout.episodes import margins
from hearts_training.rollout.sampling import Draw, best_actions
from hearts_training.rollout.selfplay import play_on
from hearts_training.rollout.targets import compute_targets, state_values
from hearts_training.trainer import train
from tests.support import random_rules
from tests.training.test_ppo import three_candidates_each
from tests.training.tiny import COUNTERFACTUAL, new_learner, played, tiny


@pytest.fixture
def follow_all(monkeypatch):
    monkeypatch.setattr(counterfactual, "FOLLOWED_SHARE", np.inf)


def sure_learner(settings, **top_level):
    """One whose policy leaves nothing to chance, after an update that starts its matches."""
    config = tiny(
        COUNTERFACTUAL | {"counterfactual.alternatives": 1000} | settings,
        precision="float32",
        **top_level,
    )
    torch.manual_seed(0)
    learner = new_learner(config)
    learner.update(1, 0)
    learner.networks.policy.score.weight.data *= 1e9
    return learner


def next_candidate(made, choices):
    return (made + 1) % choices


def compared(learner, change_moves):
    episodes, rollout = played(learner)
    features = rollout.features(torch.arange(len(rollout)))
    places = change_moves(rollout.made.place, features.ends - features.starts)
    actions = features.action[features.starts + places]
    rollout.alternative = Draw(actions, places, torch.ones(len(places)))
    critic = learner.networks.critic
    targets = compute_targets(rollout, critic, 1)
    return episodes, rollout, learner.algorithm.examples(rollout, targets)


@pytest.mark.parametrize("seed", range(8))
def test_a_move_compared_with_itself_gains_nothing(seed, follow_all):
    rules = random_rules(seed, deals=None).to_dict()
    objective = "win" if seed % 2 else "margin"
    learner = sure_learner({"counterfactual.depth": seed}, rules=rules, objective=objective)
    _, rollout, found = compared(learner, lambda made, _: made)
    assert len(found.rows) == len(rollout)
    assert found.labels[1].abs().max() < 1e-3


def test_the_gain_is_the_mean_of_the_critics_first_view_and_the_later_one(follow_all):
    learner = sure_learner({"counterfactual.depth": 100})
    _, rollout, found = compared(learner, next_candidate)
    movers, packed = rollout.states.field("turn")[found.rows], pack(learner.source.rules)

    @torch.no_grad()
    def points_after(places, depth):
        states, hidden = rollout.states[found.rows], found.rows < 0
        features = rollout.features(found.rows)

        def choose(rows):
            seen = featurize(movers_views(states[rows], packed), packed, hidden[rows])
            return best_actions(seen, policy_logits(learner.networks.policy, seen))

        moves = features.action[features.starts + places]
        going = play_on(states, packed, moves, torch.full_like(moves, depth), choose)
        assert depth == 0 or not going.any()
        values = margins(states, packed)
        rows = going.nonzero().squeeze(1)
        critic = learner.networks.critic
        values[rows] = state_values(critic, states[rows], packed, hidden[rows], learner.hardware)
        return values[torch.arange(len(states)), movers] * POINTS_PER_UNIT

    made = rollout.made.place[found.rows]
    first, last = (points_after(found.labels[0], d) - points_after(made, d) for d in (0, 100))
    torch.testing.assert_close(found.labels[1], (first + last) / 2, atol=1e-3, rtol=0)
    assert (found.labels[1] > 1).any()
    assert (first - last).abs().max() > 1


@pytest.mark.parametrize(
    "rules",
    [
        {},
        {"players": 5},
        {"pass_count": "dealer"},
        {"misdeal": True, "removed": [*range(8, 26), *range(34, 52)], "pass_count": 2},
        {"unpassable": "QS KS AS", "teams": True},
        {"unpassable": list(range(6, 48)), "pass_count": 4},
    ],
    ids=["standard", "five", "dealer", "misdeal", "unpassable", "few_passable"],
)
def test_reusing_the_other_seats_passes_changes_no_gain(rules, follow_all, monkeypatch):
    learner = sure_learner({}, rules=rules)
    reused = compared(learner, next_candidate)[2]
    monkeypatch.setattr(
        counterfactual, "known_picks", lambda each, _: torch.full_like(each.table, -1)
    )
    asked = compared(learner, next_candidate)[2]
    torch.testing.assert_close(reused.labels[1], asked.labels[1], atol=1e-3, rtol=0)


def test_following_the_promising_alternatives_keeps_the_weighted_means(monkeypatch):
    learner = sure_learner({"training.deals_per_update": 256})
    some = compared(learner, next_candidate)[2]
    monkeypatch.setattr(counterfactual, "FOLLOWED_SHARE", np.inf)
    every = compared(learner, next_candidate)[2]
    assert len(some.rows) < 0.7 * len(every.rows)
    assert some.labels[1].abs().mean() > 1.2 * every.labels[1].abs().mean()
    totals = [
        torch.stack([each.weight.sum(), each.weight @ each.labels[1].abs()])
        for each in (some, every)
    ]
    torch.testing.assert_close(*totals, rtol=0.05, atol=0)


def test_the_alternative_is_another_move_drawn_by_how_near_it_seems():
    torch.manual_seed(0)
    rows, softened = 20_000, torch.tensor([0.1, 0.6, 0.3])
    logits = (softened.log() * 0.5 / POINTS_PER_LOGIT).repeat(rows)
    made = Draw(None, torch.ones(rows, dtype=int), None)
    alternative = draw_alternative(three_candidates_each(rows), logits, made, reach=0.5)
    shares = alternative.place.bincount() / rows
    assert shares[1] == 0
    assert shares.tolist() == pytest.approx([0.25, 0, 0.75], abs=0.01)
    assert alternative.probability.tolist() == pytest.approx([0.4] * rows)


@pytest.mark.parametrize("seed", range(4))
def test_an_update_works_under_any_rules_even_with_empty_minibatches(seed):
    rules = random_rules(seed, deals=None).to_dict()
    settings = {"training.deals_per_update": 1, "training.minibatches": 30}
    learner = new_learner(tiny(COUNTERFACTUAL | settings, rules=rules, objective="win"))
    metrics = [learner.update(number, 0.5) for number in (1, 2)][-1]
    assert np.isfinite(list(metrics.values())).all()
    assert "gap_loss" in metrics


@pytest.mark.parametrize(
    ("settings", "figure"),
    [
        ({}, "kl"),
        ({"counterfactual.alternatives": 5}, "gap_loss"),
        ({"algorithm": "counterfactual"}, "gap_loss"),
        ({"algorithm": "ppo", "counterfactual.alternatives": 5}, "kl"),
    ],
)
def test_the_algorithm_is_the_one_named_or_else_follows_from_the_alternatives(settings, figure):
    assert new_learner(tiny(settings)).update(1, 0)[figure] != 0


def test_counterfactual_learning_teaches_a_new_network_to_beat_random_play(tmp_path):
    settings = {"training.deals_per_update": 128, "training.minibatches": 6}
    train(tiny(COUNTERFACTUAL | settings, deals=3072), tmp_path)
    assert evaluate(tmp_path, "random", deals=100, seats=1)["ci95"][0] > 4
