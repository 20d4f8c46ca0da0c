import numpy as np
import pytest
import torch

from hearts_env.engine.state import OVER, pack
from hearts_env.evaluation import evaluate
from hearts_env.nn.layers import POINTS_PER_UNIT
from hearts_env.policies.network import NetworkPolicy
from hearts_training.algorithms.minibatches import Examples
from hearts_training.networks.features import Features, movers_views
from hearts_training.networks.model import policy_logits
from hearts_training.rollout import selfplay
from hearts_training.rollout.episodes import LEARNER
from hearts_training.rollout.policy import ModulePolicy, frozen_policy
from hearts_training.rollout.sampling import log_probabilities, probabilities, sample
from hearts_training.rollout.targets import compute_targets, lambda_returns
from hearts_training.trainer import train
from tests.support import random_rules
from tests.training.tiny import new_learner, played, tiny


def test_lambda_returns_keep_seats_and_deals_apart():
    table = torch.tensor([0, 1, 0, 1, 0])
    values = torch.tensor([[0.0, 0], [0, 0], [2, -2], [10, 20], [4, -6]])
    rewards = torch.tensor([[8.0, -8], [-2, 4]])
    expected = [[4, -4.5], [4, 12], [6, -7], [-2, 4], [8, -8]]
    assert lambda_returns(table, values, rewards, 0.5).tolist() == expected
    assert (lambda_returns(table, values, rewards, 1.0) == rewards[table]).all()


@pytest.mark.parametrize(("players", "teams"), [(3, 0), (4, 0), (6, 0), (4, 1), (6, 1)])
def test_each_decision_is_credited_with_its_own_sides_margin_across_forced_moves(players, teams):
    ppo = new_learner(tiny(rules={"players": players, "teams": bool(teams), "sun": True}))
    torch.nn.init.zeros_(ppo.networks.critic.values.weight)
    torch.nn.init.zeros_(ppo.networks.critic.values.bias)
    episodes, rollout = played(ppo)
    targets = compute_targets(rollout, ppo.networks.critic, 1)

    assert len(rollout) < 16 * (len(ppo.source.rules.deck) + 3 * players)
    states, ends = rollout.states.numpy(), episodes.states[rollout.table].numpy()
    to_come = ends["last_points"] - states["public"]["points"]
    own, own_seats = to_come[np.arange(len(rollout)), states["turn"]], 1 + teams
    margin = (to_come.sum(axis=1) - own_seats * own) / (players - own_seats) - own
    assert targets.to_come.numpy()[:, 0] * POINTS_PER_UNIT == pytest.approx(margin, abs=1e-4)
    assert targets.advantages.numpy()[:, 0] * POINTS_PER_UNIT == pytest.approx(margin, abs=1e-4)


def test_only_the_learners_own_moves_are_learned_from():
    settings = {"opponents.self_play": 0, "opponents.named.random": 1, "opponents.learner_seats": 1}
    episodes, rollout = played(new_learner(tiny(settings)))
    players, movers = torch.from_numpy(episodes.seating.players), rollout.states.field("turn")
    assert ((players == LEARNER).sum(axis=1) == 1).all()
    assert (players[rollout.table, movers] == LEARNER).all()
    assert len(movers.unique()) == 4


@pytest.mark.parametrize(
    ("players", "asked", "held"), [(4, None, {2}), (6, None, {2, 4}), (6, 4, {4})]
)
def test_under_teams_the_league_seats_whole_pairs(players, asked, held):
    opponents = {"self_play": 0, "league": 1, "named": {"random": 1}, "learner_seats": asked}
    learner = new_learner(tiny(rules={"players": players, "teams": True}, opponents=opponents))
    seated = learner.source.league.draw(200, learner.source.rules, np.random.default_rng(0)).players
    seated = torch.from_numpy(seated)
    assert seated.dtype == torch.int64
    assert seated.equal(seated.roll(players // 2, dims=1))
    assert set((seated == LEARNER).sum(axis=1).tolist()) == held
    assert (seated == LEARNER).any(dim=0).all()


def test_the_critic_shares_no_weight_with_the_policy():
    networks = new_learner(tiny()).networks
    assert not {*map(id, networks.policy.parameters())} & {*map(id, networks.critic.parameters())}


def test_the_league_keeps_its_latest_snapshots_and_plays_them():
    settings = {"opponents.league": 9, "opponents.snapshot_every": 1, "opponents.league_size": 2}
    ppo = new_learner(tiny(settings))
    for number in (1, 2, 3):
        ppo.update(number, 0)
    older, newer = (snapshot["score.weight"] for snapshot in ppo.source.league.snapshots)
    assert torch.equal(newer, ppo.networks.policy.score.weight)
    assert not torch.equal(older, newer)
    assert (played(ppo)[0].seating.players == 1).any()


def test_a_frozen_policy_is_compiled_and_keeps_the_weights_that_it_was_given():
    learner = new_learner(tiny(precision="float32"))
    module, rules, hardware = learner.networks.policy, learner.source.rules, learner.hardware
    views = movers_views(played(learner)[1].states, pack(learner.source.rules)).numpy()
    frozen = frozen_policy(module, module.state_dict(), rules, hardware)
    wanted = ModulePolicy(module, rules).preferences(views)
    learner.update(4, 0)
    assert isinstance(frozen, NetworkPolicy)
    assert frozen.preferences(views) == pytest.approx(wanted, abs=1e-5)
    assert ModulePolicy(module, rules).preferences(views) != pytest.approx(wanted, abs=1e-5)


def three_candidates_each(rows):
    owner, starts = torch.arange(rows).repeat_interleave(3), torch.arange(rows) * 3
    return Features(None, None, owner, torch.tensor([7, 8, 9]).repeat(rows), starts, starts + 3)


def test_actions_are_drawn_with_their_probabilities():
    rows, chances = 20_000, torch.tensor([0.1, 0.6, 0.3])
    noise = torch.from_numpy(np.random.default_rng(0).integers(2**63, size=rows))
    draw = sample(three_candidates_each(rows), chances.log().repeat(rows), noise)
    torch.testing.assert_close(draw.action.bincount()[7:] / rows, chances, atol=0.01, rtol=0)
    torch.testing.assert_close(draw.probability, chances[draw.place])


@pytest.mark.parametrize("offset", [0, -500, 500])
def test_the_candidates_share_all_the_probability_however_low_their_logits(offset):
    chances = torch.tensor([0.1, 0.6, 0.3]).repeat(2)
    found = log_probabilities(three_candidates_each(2), chances.log() + offset)
    torch.testing.assert_close(found.exp(), chances, atol=1e-4, rtol=0)


@pytest.mark.parametrize("share", [0.2, 1])
def test_rows_drawn_by_their_priority_keep_the_mean_in_each_minibatch(share):
    torch.manual_seed(0)
    priority = torch.linspace(0.1, 1, 100_000)
    rows = torch.arange(len(priority))
    examples = Examples(None, rows, torch.ones_like(priority), (), priority)
    parts = [(part.rows, part.weight) for part in examples.minibatches(share, 2)]
    assert sum(len(rows) for rows, _ in parts) == pytest.approx(share * len(priority), rel=0.03)
    for rows, weights in parts:
        assert float(weights @ priority[rows]) == pytest.approx(0.55, abs=0.015)


@pytest.mark.parametrize("seed", range(6))
def test_an_update_works_under_any_rules_even_with_empty_minibatches(seed):
    rules = random_rules(seed, deals=None).to_dict()
    settings = {"training.deals_per_update": 1, "training.minibatches": 30}
    ppo = new_learner(tiny(settings, rules=rules, objective="win"))
    assert all(np.isfinite(list(ppo.update(number, 0).values())).all() for number in (1, 2))


def test_training_learns_to_beat_random_play(tmp_path):
    train(tiny({"training.deals_per_update": 128, "training.minibatches": 6}, deals=3072), tmp_path)
    assert evaluate(tmp_path, "random", deals=100, seats=1)["ci95"][0] > 4


@pytest.mark.parametrize("seed", range(4))
def test_compiled_self_play_draws_its_moves_as_torch_would(seed, monkeypatch):
    if seed % 2:  # So that the room runs out in mid-deal.
        monkeypatch.setattr(selfplay, "MAX_PASS", -random_rules(seed).hand_size + 1)
    settings = {"objective": "win", "precision": "float32", "training.deals_per_update": 64}
    ppo = new_learner(tiny(settings, rules=random_rules(seed, deals=None)))
    ppo.update(1, 0)
    ppo.networks.policy.first_weight.data.normal_()
    ppo.networks.policy.score.weight.data.normal_()
    episodes, rollout = played(ppo)
    features = rollout.features(torch.arange(len(rollout)))
    probs = probabilities(features, policy_logits(ppo.networks.policy, features).detach())
    chosen = features.starts + rollout.made.place
    assert (episodes.states.field("public", "phase") >= OVER).all() and rollout.in_match.any()
    assert torch.equal(features.action[chosen], rollout.made.action)
    assert probs[chosen].allclose(rollout.made.probability, atol=1e-4)
    assert abs(probs[chosen].sum() - probs.square().sum()) < 2 * len(rollout) ** 0.5
