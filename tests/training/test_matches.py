import numpy as np
import pytest
import torch

from hearts_env import Rules
from hearts_env.engine.state import pack
from hearts_training.advantages import margins
from hearts_training.catalogue import open_checkpoint
from hearts_training.hardware import choose_hardware
from hearts_training.matches import Outlook, match_outlook, start_mid_match
from hearts_training.model import load_networks
from hearts_training.ppo import PPO
from hearts_training.rollout import fresh_tables
from hearts_training.rows import CPU
from hearts_training.team import Team
from tests.training.tiny import tiny


def test_win_chances_follow_from_the_scores():
    torch.manual_seed(0)
    packed = pack(Rules())
    states = fresh_tables(3, packed, CPU)
    states.numpy()["public"]["scores"][:, :4] = [[0, 0, 0, 0], [100, 20, 20, 50], [90, 80, 95, 99]]
    outlook = match_outlook(states, packed, np.array([[26, 0, 0, 0]]), 4000)
    even, ended, last_deal = outlook.chances.numpy()
    assert even == pytest.approx([0.25] * 4, abs=0.03)
    assert ended.tolist() == [0, 0.5, 0.5, 0]
    assert last_deal == pytest.approx([0.25, 0.75, 0, 0], abs=0.03)
    assert outlook.stakes[2, 0] > 2 * outlook.stakes[0, 0] > outlook.stakes[2, 3] == 0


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


def test_a_win_outweighs_any_margin_and_a_seat_with_no_chance_plays_for_the_margin():
    outlook = Outlook(torch.tensor([[0.5, 0]]), torch.tensor([[0.27, 0]]))
    later, margin = torch.tensor([[1.0, 0], [0, 0]]), torch.tensor([[-3.0, -3], [3, 3]])
    won, lost = outlook.rewards(torch.tensor([0, 0]), later, margin).tolist()
    assert won[0] > 1 > -1 > lost[0]
    assert [won[1], lost[1]] == pytest.approx([-3, 3])


@pytest.mark.parametrize(
    "rules", [Rules(), Rules(players=3, target=50), Rules(players=6, deals=4)], ids=repr
)
def test_a_point_pays_about_as_much_at_any_stake_in_a_match_as_in_a_single_deal(rules):
    torch.manual_seed(0)
    config = tiny({"ppo.deals_per_update": 1000}, rules=rules.to_dict())
    networks = load_networks(open_checkpoint("champion", rules))
    learner, random = (
        PPO(config, networks, choose_hardware("cpu"), Team()),
        np.random.default_rng(0),
    )
    learner.play(first := learner.new_deals(random))
    learner.recent_results = first.states.numpy()["last_points"][:, : rules.players].copy()
    learner.play(deals := learner.new_deals(random))
    paid = learner.rewards(deals, torch.arange(1000), deals.states)
    margin, in_match = margins(deals.states, learner.packed), deals.for_win

    torch.testing.assert_close(paid[~in_match], margin[~in_match])
    paid, margin = paid[in_match].flatten(), margin[in_match].flatten()
    assert (paid - margin).abs().mean() > 0.1
    for alike in deals.outlook.stakes[in_match].flatten().argsort().tensor_split(4):
        assert 0.7 < paid[alike] @ margin[alike] / margin[alike].square().sum() < 1.4
