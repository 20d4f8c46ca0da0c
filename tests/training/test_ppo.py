import numpy as np
import pytest
import torch

from hearts_env.evaluation import evaluate
from hearts_training.advantages import POINTS_PER_UNIT, lambda_returns, margins
from hearts_training.features import Features
from hearts_training.hardware import choose_hardware
from hearts_training.learner import draw_share, minibatches
from hearts_training.model import Networks, log_probabilities
from hearts_training.optimizer import Soap
from hearts_training.ppo import PPO
from hearts_training.rollout import LEARNER, play_deals
from hearts_training.sampling import sample
from hearts_training.team import Team
from hearts_training.trainer import train
from tests.support import random_rules
from tests.training.tiny import tiny


def learner(config):
    networks = Networks(config.network, config.game_rules.players)
    return PPO(config, networks, choose_hardware("cpu"), Team())


def played(ppo):
    torch.manual_seed(0)
    deals = ppo.new_deals(np.random.default_rng(0))
    return deals, play_deals(ppo.networks.policy, deals, ppo.packed, ppo.hardware)


def test_lambda_returns_keep_seats_and_deals_apart():
    table = torch.tensor([0, 1, 0, 1, 0])
    values = torch.tensor([[0.0, 0], [0, 0], [2, -2], [10, 20], [4, -6]])
    rewards = torch.tensor([[8.0, -8], [-2, 4]])
    expected = [[4, -4.5], [4, 12], [6, -7], [-2, 4], [8, -8]]
    assert lambda_returns(table, values, rewards, 0.5).tolist() == expected
    assert (lambda_returns(table, values, rewards, 1.0) == rewards[table]).all()


@pytest.mark.parametrize("players", [3, 4, 6])
def test_each_decision_is_credited_with_its_own_seats_margin_across_forced_moves(players):
    ppo = learner(tiny({"ppo.gae_lambda": 1, "rules.players": players}))
    torch.nn.init.zeros_(ppo.networks.critic.values.weight)
    torch.nn.init.zeros_(ppo.networks.critic.values.bias)
    deals, decisions = played(ppo)
    lessons = ppo.lessons(decisions, margins(deals.states, ppo.packed))

    assert len(decisions) < 16 * (len(ppo.rules.deck) + 3 * players)
    states, ends = decisions.states.numpy(), deals.states[decisions.table].numpy()
    to_come = ends["last_points"] - states["public"]["points"]
    own = to_come[np.arange(len(decisions)), states["turn"]]
    margin = (to_come.sum(axis=1) - own) / (players - 1) - own
    assert lessons.critic_target.numpy()[:, 0] * POINTS_PER_UNIT == pytest.approx(margin, abs=1e-4)
    assert lessons.surprise.numpy()[:, 0] * POINTS_PER_UNIT == pytest.approx(margin, abs=1e-4)


def test_only_the_learners_own_moves_are_learned_from():
    settings = {"opponents.self_play": 0, "opponents.named.random": 1, "opponents.learner_seats": 1}
    deals, decisions = played(learner(tiny(settings)))
    assert ((deals.players == LEARNER).sum(axis=1) == 1).all()
    assert (deals.players[decisions.table, decisions.states.field("turn")] == LEARNER).all()
    assert len(decisions.states.field("turn").unique()) == 4


def test_the_critic_shares_no_weight_with_the_policy():
    networks = learner(tiny()).networks
    assert not {*map(id, networks.policy.parameters())} & {*map(id, networks.critic.parameters())}


def test_the_league_keeps_its_latest_snapshots_and_plays_them():
    settings = {"opponents.league": 9, "opponents.snapshot_every": 1, "opponents.league_size": 2}
    ppo = learner(tiny(settings))
    for number in (1, 2, 3):
        ppo.update(number, 0)
    older, newer = (snapshot["score.weight"] for snapshot in ppo.league.snapshots)
    assert torch.equal(newer, ppo.networks.policy.score.weight)
    assert not torch.equal(older, newer)
    assert (played(ppo)[0].players == 1).any()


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
def test_rows_drawn_by_their_worth_keep_the_mean_in_each_minibatch(share):
    torch.manual_seed(0)
    worth = torch.linspace(0.1, 1, 100_000)
    parts = list(minibatches(*draw_share(worth, share), 2))
    assert sum(len(rows) for rows, _ in parts) == pytest.approx(share * len(worth), rel=0.03)
    for rows, weights in parts:
        assert float(weights @ worth[rows]) == pytest.approx(0.55, abs=0.015)


def test_soap_solves_a_badly_conditioned_regression():
    torch.manual_seed(0)
    inputs = torch.randn(512, 16) @ (torch.eye(16) * 0.1 + torch.ones(16, 16))
    targets, weight = inputs @ torch.randn(16, 12), torch.zeros(16, 12, requires_grad=True)
    optimizer = Soap({"w": weight}, torch.float32)
    for step in range(400):
        (gradient,) = torch.autograd.grad((inputs @ weight - targets).square().mean(), weight)
        optimizer.step({"w": gradient}, 0.1 * (1 - step / 400))
    assert (inputs @ weight - targets).square().mean() < 1e-3


@pytest.mark.parametrize("seed", range(6))
def test_an_update_works_under_any_rules_even_with_empty_minibatches(seed):
    rules = random_rules(seed, deals=None).to_dict()
    settings = {"ppo.deals_per_update": 1, "ppo.minibatches": 30}
    ppo = learner(tiny(settings, rules=rules, objective="win"))
    assert all(np.isfinite(list(ppo.update(number, 0).values())).all() for number in (1, 2))


def test_training_learns_to_beat_random_play(tmp_path):
    train(tiny({"ppo.deals_per_update": 128, "ppo.minibatches": 6}, deals=3072), tmp_path)
    assert evaluate(tmp_path, "random", deals=100, seats=1)["ci95"][0] > 4
