import numpy as np
import pytest
import torch

from hearts_env import Rules
from hearts_env.engine.batch import new_tables, start_matches
from hearts_env.engine.state import pack
from hearts_env.evaluation import evaluate
from hearts_training.advantages import POINTS_PER_UNIT, lambda_returns, margins
from hearts_training.features import Features
from hearts_training.hardware import choose_hardware
from hearts_training.matches import start_mid_match, win_chances
from hearts_training.model import Networks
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
    random = np.random.default_rng(0)
    deals = ppo.new_deals(random)
    return deals, play_deals(ppo.networks.policy, deals, ppo.packed, ppo.hardware, random)


def test_lambda_returns_keep_seats_and_deals_apart():
    table = np.array([0, 1, 0, 1, 0])
    values = np.array([[0, 0], [0, 0], [2, -2], [10, 20], [4, -6]], np.float32)
    rewards = np.array([[8, -8], [-2, 4]])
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
    to_come = deals.states["last_points"][decisions.table] - decisions.states["public"]["points"]
    own = to_come[np.arange(len(decisions)), decisions.states["turn"]]
    margin = (to_come.sum(axis=1) - own) / (players - 1) - own
    assert lessons.critic_target[:, 0] * POINTS_PER_UNIT == pytest.approx(margin, abs=1e-4)
    assert lessons.advantage == pytest.approx(margin / np.sqrt(np.mean(margin**2)), abs=1e-4)


def test_only_the_learners_own_moves_are_learned_from():
    settings = {"opponents.self_play": 0, "opponents.named.random": 1, "opponents.learner_seats": 1}
    deals, decisions = played(learner(tiny(settings)))
    assert ((deals.players == LEARNER).sum(axis=1) == 1).all()
    assert (deals.players[decisions.table, decisions.states["turn"]] == LEARNER).all()
    assert len(set(decisions.states["turn"])) == 4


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


def test_actions_are_drawn_with_their_probabilities():
    rows, chances = 20_000, np.array([0.1, 0.6, 0.3], np.float32)
    batch = Features(np.empty(rows), None, np.arange(rows).repeat(3), np.tile([7, 8, 9], rows))
    noise = np.random.default_rng(0).integers(2**63, size=rows)
    draw = sample(batch, np.tile(np.log(chances), rows), noise)
    assert np.bincount(draw.action)[7:] / rows == pytest.approx(chances, abs=0.01)
    assert draw.probability == pytest.approx(chances[draw.place])


def test_win_chances_follow_from_the_scores():
    packed, states = pack(Rules()), new_tables(3, 0)
    start_matches(states, packed)
    states["public"]["scores"][:, :4] = [[0, 0, 0, 0], [100, 20, 20, 50], [90, 80, 95, 99]]
    even, ended, last_deal = win_chances(states, packed, np.array([[26, 0, 0, 0]]), 4000)
    assert even == pytest.approx([0.25] * 4, abs=0.03)
    assert ended.tolist() == [0, 0.5, 0.5, 0]
    assert last_deal == pytest.approx([0.25, 0.75, 0, 0], abs=0.03)


def test_match_training_starts_at_every_stage_of_an_unfinished_match():
    packed, states = pack(Rules()), new_tables(500, 0)
    start_matches(states, packed)
    start_mid_match(states, packed, np.array([[13, 7, 6, 0]]))
    public = states["public"]
    assert (public["scores"].sum(axis=1) == 26 * public["deals_played"]).all()
    assert 90 < public["scores"].max() < 100
    assert public["deals_played"].min() == 0
    assert set(public["pass_offset"]) == {0, 1, 2, 3}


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
