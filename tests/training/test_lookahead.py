import numpy as np
import pytest
import torch

from hearts_env.evaluation import evaluate
from hearts_training import lookahead, replays
from hearts_training.advantages import POINTS_PER_UNIT, margins, state_values
from hearts_training.hardware import choose_hardware
from hearts_training.lookahead import Lookahead, draw_rival
from hearts_training.model import Networks
from hearts_training.rollout import play_on
from hearts_training.sampling import POINTS_PER_LOGIT, Draw, best_actions
from hearts_training.team import Team
from hearts_training.trainer import train
from tests.support import random_rules
from tests.training.test_ppo import three_candidates_each
from tests.training.tiny import LOOKAHEAD, tiny


@pytest.fixture
def follow_all(monkeypatch):
    monkeypatch.setattr(lookahead, "FOLLOWED_SHARE", np.inf)


def sure_learner(settings, **top_level):
    """One whose policy leaves nothing to chance, after an update that starts its matches."""
    config = tiny(LOOKAHEAD | {"lookahead.comparisons": 1000} | settings, **top_level)
    torch.manual_seed(0)
    networks = Networks(config.network, config.game_rules.players)
    learner = Lookahead(config, networks, choose_hardware("cpu", "float32"), Team())
    learner.update(1, 0)
    networks.policy.score.weight.data *= 1e9
    return learner


def next_candidate(made, choices):
    return (made + 1) % choices


def compared(learner, change_rivals):
    torch.manual_seed(0)
    deals = learner.new_deals(np.random.default_rng(0))
    decisions = learner.play(deals)
    features, _ = learner.scored(decisions.states, decisions.for_win)
    places = change_rivals(decisions.choice, features.ends - features.starts)
    learner.rivals = Draw(
        features.action[features.starts + places], places, torch.ones(len(places))
    )
    rewards = learner.rewards(deals, torch.arange(len(deals.states)), deals.states)
    return deals, decisions, learner.compare(deals, decisions, learner.lessons(decisions, rewards))


@pytest.mark.parametrize("seed", range(8))
def test_a_move_compared_with_itself_gains_nothing(seed, follow_all):
    rules = random_rules(seed, deals=None).to_dict()
    objective = "win" if seed % 2 else "margin"
    learner = sure_learner({"lookahead.depth": seed}, rules=rules, objective=objective)
    _, decisions, found = compared(learner, lambda made, _: made)
    assert len(found.rows) == len(decisions)
    assert found.gain.abs().max() < 1e-3


def test_the_gain_is_the_mean_of_the_critics_first_view_and_the_later_one(follow_all):
    learner = sure_learner({"lookahead.depth": 100})
    _, decisions, found = compared(learner, next_candidate)
    movers, packed = decisions.states.field("turn")[found.rows], learner.packed

    @torch.no_grad()
    def points_after(places, depth):
        states, hidden = decisions.states[found.rows], found.rows < 0
        features, _ = learner.scored(states, hidden)

        def choose(rows):
            return best_actions(*learner.scored(states[rows], hidden[rows]))

        moves = features.action[features.starts + places]
        going = play_on(states, packed, moves, torch.full_like(moves, depth), choose)
        assert depth == 0 or not going.any()
        values = margins(states, packed)
        rows = going.nonzero().squeeze(1)
        critic = learner.networks.critic
        values[rows] = state_values(critic, states[rows], packed, hidden[rows], learner.hardware)
        return values[torch.arange(len(states)), movers] * POINTS_PER_UNIT

    made = decisions.choice[found.rows]
    first, last = (points_after(found.rival, d) - points_after(made, d) for d in (0, 100))
    torch.testing.assert_close(found.gain, (first + last) / 2, atol=1e-3, rtol=0)
    assert (found.gain > 1).any()
    assert (first - last).abs().max() > 1


@pytest.mark.parametrize(
    "rules",
    [
        {},
        {"players": 5},
        {"pass_count": "dealer"},
        {"misdeal": True, "removed": [*range(8, 26), *range(34, 52)], "pass_count": 2},
    ],
    ids=["standard", "five", "dealer", "misdeal"],
)
def test_reusing_the_other_seats_passes_changes_no_gain(rules, follow_all, monkeypatch):
    learner = sure_learner({}, rules=rules)
    reused = compared(learner, next_candidate)[2]
    monkeypatch.setattr(replays, "known_picks", lambda each: torch.full_like(each.deal, -1))
    asked = compared(learner, next_candidate)[2]
    torch.testing.assert_close(reused.gain, asked.gain, atol=1e-3, rtol=0)


def test_following_the_promising_comparisons_keeps_the_weighted_means(monkeypatch):
    learner = sure_learner({"ppo.deals_per_update": 256})
    some = compared(learner, next_candidate)[2]
    monkeypatch.setattr(lookahead, "FOLLOWED_SHARE", np.inf)
    every = compared(learner, next_candidate)[2]
    assert len(some.rows) < 0.7 * len(every.rows)
    assert some.gain.abs().mean() > 1.2 * every.gain.abs().mean()
    totals = [
        torch.stack([each.weight.sum(), each.weight @ each.gain.abs()]) for each in (some, every)
    ]
    torch.testing.assert_close(*totals, rtol=0.05, atol=0)


def test_the_rival_is_another_move_drawn_by_how_near_it_seems():
    torch.manual_seed(0)
    rows, softened = 20_000, torch.tensor([0.1, 0.6, 0.3])
    scores = (softened.log() * 0.5 / POINTS_PER_LOGIT).repeat(rows)
    rival = draw_rival(three_candidates_each(rows), scores, torch.ones(rows, dtype=int), reach=0.5)
    shares = rival.place.bincount() / rows
    assert shares[1] == 0
    assert shares.tolist() == pytest.approx([0.25, 0, 0.75], abs=0.01)
    assert rival.probability.tolist() == pytest.approx([0.4] * rows)


@pytest.mark.parametrize("seed", range(4))
def test_an_update_works_under_any_rules_even_with_empty_minibatches(seed):
    rules = random_rules(seed, deals=None).to_dict()
    settings = {"ppo.deals_per_update": 1, "ppo.minibatches": 30}
    metrics = sure_learner(settings, rules=rules, objective="win").update(2, 0.5)
    assert np.isfinite(list(metrics.values())).all()
    assert "gap_loss" in metrics


def test_comparisons_teach_a_new_network_to_beat_random_play(tmp_path):
    settings = {"ppo.deals_per_update": 128, "ppo.minibatches": 6}
    train(tiny(LOOKAHEAD | settings, deals=3072), tmp_path)
    assert evaluate(tmp_path, "random", deals=100, seats=1)["ci95"][0] > 4
