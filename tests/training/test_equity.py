import numpy as np
import pytest
import torch

from hearts_env import Game, Rules
from hearts_env.engine.state import pack
from hearts_env.nn.catalogue import open_checkpoint
from hearts_training.networks.model import load_networks
from hearts_training.rollout.episodes import fresh_tables, margins
from hearts_training.rollout.equity import MatchEquity, deal_results, match_equity, start_mid_match
from hearts_training.system.structs import CPU, StructTensor
from tests.support import play_randomly
from tests.training.tiny import new_learner, played, tiny


def test_win_chances_follow_from_the_scores():
    torch.manual_seed(0)
    packed = pack(Rules())
    states = fresh_tables(3, packed, CPU)
    states.numpy()["public"]["scores"][:, :4] = [[0, 0, 0, 0], [100, 20, 20, 50], [90, 80, 95, 99]]
    equity = match_equity(states, packed, np.array([[26, 0, 0, 0]]), 4000)
    even, ended, last_deal = equity.chances.numpy()
    assert even == pytest.approx([0.25] * 4, abs=0.03)
    assert ended.tolist() == [0, 0.5, 0.5, 0]
    assert last_deal == pytest.approx([0.25, 0.75, 0, 0], abs=0.03)
    assert equity.stakes[2, 0] > 2 * equity.stakes[0, 0] > equity.stakes[2, 3] == 0


def test_match_training_starts_at_every_stage_of_an_unfinished_match():
    torch.manual_seed(0)
    packed = pack(Rules())
    states = fresh_tables(500, packed, CPU)
    start_mid_match(states, packed, np.array([[13, 7, 6, 0]]))
    public = states.numpy()["public"]
    assert (public["scores"].sum(axis=1) == 26 * public["deals_played"]).all()
    assert 90 < public["scores"].max() < 100
    assert public["deals_played"].min() == 0
    assert set(public["pass_offset"]) == {0, 1, 2, 3}


def chances(rules, totals, results):
    torch.manual_seed(0)
    states = fresh_tables(1, pack(rules), CPU)
    states.numpy()["public"]["scores"][0, :4] = totals
    return match_equity(states, pack(rules), np.array(results), 4000).chances[0].tolist()


def test_a_simulated_match_pays_rebates():
    totals, results = [74, 60, 70, 70], [[26, 0, 0, 0]]
    assert chances(Rules(deals=1), totals, results)[0] == 0
    rebated = chances(Rules(deals=1, rebates={100: 50}), totals, results)
    assert rebated[0] == pytest.approx(0.25, abs=0.03)


def test_partners_have_one_chance_of_winning():
    found = chances(Rules(teams=True), [90, 80, 90, 80], [[20, 6, 20, 6]])
    assert found[:2] == found[2:]
    assert found[:2] == pytest.approx([0.5, 0.5], abs=0.03)


@pytest.mark.parametrize("moon", ["add", "subtract", "choose"])
def test_the_results_that_make_up_matches_are_from_before_any_rebate(moon):
    rules = Rules(deals=1, moon=moon, sun=True, removed=range(2, 46), pass_cycle=[0])
    rebated = rules.replace(rebates=dict.fromkeys(range(1, 9), -9))
    moons = set()
    for seed in range(60):
        plain, game = (play_randomly(Game(each, seed=seed), seed) for each in (rules, rebated))
        found = deal_results(StructTensor.of(game.states), game.packed)[0]
        assert found.tolist() == list(plain.scores)
        moons.add(min(plain.scores) < 0)
    assert (True in moons) == (moon != "add")


def test_under_rebates_a_deal_with_hidden_totals_starts_from_none():
    learner = new_learner(
        tiny({"training.deals_per_update": 64, "rules.rebates": {"50": 0}}, objective="win")
    )
    learner.update(1, 0)
    episodes, _ = played(learner)
    deals_played = episodes.states.field("public", "deals_played")
    assert (deals_played[~episodes.in_match] == 1).all()
    assert deals_played[episodes.in_match].max() > 3


def test_a_win_outweighs_any_margin_and_a_seat_with_no_chance_plays_for_the_margin():
    equity = MatchEquity(torch.tensor([[0.5, 0]]), torch.tensor([[0.27, 0]]))
    later, margin = torch.tensor([[1.0, 0], [0, 0]]), torch.tensor([[-3.0, -3], [3, 3]])
    won, lost = equity.rewards(torch.tensor([0, 0]), later, margin).tolist()
    assert won[0] > 1 > -1 > lost[0]
    assert [won[1], lost[1]] == pytest.approx([-3, 3])


@pytest.mark.parametrize(
    "rules", [Rules(), Rules(players=3, target=50), Rules(players=6, deals=4)], ids=repr
)
def test_a_point_pays_about_as_much_at_any_stake_in_a_match_as_in_a_single_deal(rules):
    config = tiny({"training.deals_per_update": 1000}, rules=rules.to_dict(), objective="win")
    networks = load_networks(open_checkpoint("champion", rules))
    learner = new_learner(config, networks)
    learner.source.recent_results = deal_results(
        played(learner)[0].states, pack(learner.source.rules)
    )
    episodes, _ = played(learner, seed=1)
    paid, margin = episodes.rewards, margins(episodes.states, pack(learner.source.rules))
    in_match = episodes.in_match

    torch.testing.assert_close(paid[~in_match], margin[~in_match])
    paid, margin = paid[in_match].flatten(), margin[in_match].flatten()
    assert (paid - margin).abs().mean() > 0.1
    for alike in episodes.equity.stakes[in_match].flatten().argsort().tensor_split(4):
        assert 0.6 < paid[alike] @ margin[alike] / margin[alike].square().sum() < 1.4
