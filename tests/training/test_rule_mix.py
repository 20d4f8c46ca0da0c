import collections

import numpy as np
import pytest
import torch

from hearts_env import HeartsError, Rules, Tables, load_policy
from hearts_env.nn.catalogue import open_checkpoint
from hearts_training import resume, train
from hearts_training.config import parse_config
from hearts_training.networks.model import load_networks
from hearts_training.rollout.policy import ModulePolicy
from hearts_training.runs.start import new_start
from hearts_training.settings.rule_mix import RuleMix
from tests.training.tiny import COUNTERFACTUAL, EVERYTHING, new_learner, same_weights, tiny

MIX = {"players": {"min": 3, "max": 6}, "teams": [False, True], "moon": ["choose", "off"]}


def drawn(table, count=300):
    mix, random = RuleMix(table), np.random.default_rng(0)
    return collections.Counter(mix.draw(random) for _ in range(count))


def test_lists_and_ranges_give_every_valid_combination():
    found = {(rules.players, rules.teams) for rules in drawn(MIX)}
    assert found == {(3, False), (4, False), (5, False), (6, False), (4, True), (6, True)}
    assert RuleMix(MIX).first() == Rules(players=3, moon="choose")


def test_a_cards_points_can_be_drawn():
    table = {"points": {"hearts": 1, "QS": [5, {"min": 12, "max": 13}]}}
    assert {rules.penalty_total for rules in drawn(table)} == {18, 25, 26}


@pytest.mark.parametrize(
    ("field", "value", "other"),
    [
        ("pass_cycle", [1, -1], [0]),
        ("unpassable", ["QS", "AS"], []),
        ("removed", ["2C", "2D", "2H", "2S"], []),
        ("rebates", [[100, 50]], {}),
    ],
)
def test_a_list_that_is_one_value_of_its_rule_stays_one(field, value, other):
    assert list(drawn({field: value}, 5)) == [Rules(**{field: value})]
    assert set(drawn({field: [value, other]})) == {Rules(**{field: v}) for v in (value, other)}


def test_a_table_with_many_impossible_draws_is_played_as_often_as_another():
    counts = drawn([{"preset": "spot"}, {"players": [3, 5, 5, 4], "teams": [False] + [True] * 9}])
    assert 120 < counts[Rules.preset("spot")] < 180


@pytest.mark.parametrize(
    ("rules", "complaint"),
    [
        ({"players": [4, 7]}, "players.* not 7"),
        ({"players": {"min": 2, "max": 4}}, "players.* not 2"),
        ({"players": {"min": 5, "max": 4}}, "players: max"),
        ({"players": [4, 5], "teams": True}, "5 players cannot form pairs"),
        ({"moon": []}, "nothing to choose"),
        ({"target": list(range(1, 2000))}, "at most 1,000"),
        ([{"preset": "standard"}, "omnibuss"], "omnibus"),
    ],
)
def test_a_value_that_could_never_be_played_is_refused(rules, complaint):
    with pytest.raises(HeartsError, match=complaint):
        parse_config({"minutes": 1, "rules": rules})


@pytest.mark.parametrize("settings", [EVERYTHING, COUNTERFACTUAL])
def test_a_mixed_run_resumes_exactly_and_plays_other_rules_as_torch_does(settings, tmp_path):
    config = tiny(
        settings
        | {"training.decay_from": 1, "ppo.final_entropy": 0.12, "training.rules_per_update": 2},
        rules=MIX,
    ).to_dict()
    config["training"]["critic_first"] = 0
    whole = train(config, out=tmp_path / "whole")
    parted = resume(train(config | {"deals": 32}, out=tmp_path / "part"), overrides={"deals": 64})
    assert same_weights(whole.path, parted.path)

    rules = Rules.preset("omnibus", players=6, teams=True, target=30, no_tricks_bonus=-5)
    module = load_networks(open_checkpoint(str(whole.path))).policy
    shown, compiled = config["objective"] == "win", load_policy(whole, rules)
    by_torch = ModulePolicy(module, rules, scores_shown=shown, any_rules=True)
    tables = Tables(8, rules, seed=0)
    batch = tables.reset()
    for _ in range(150):
        expected = by_torch.probabilities(*batch[:2])
        assert compiled.probabilities(*batch[:2]) == pytest.approx(expected, abs=1e-4)
        batch = tables.step(expected.argmax(axis=1))


def test_a_resumed_run_keeps_its_mix(tmp_path):
    run = train(tiny(rules=MIX, deals=16).to_dict(), out=tmp_path / "run")
    with pytest.raises(HeartsError, match="rules cannot change within a run"):
        resume(run, overrides={"deals": 32, "rules.moon": ["choose", "add"]})


def test_a_network_starts_out_for_any_rules_exactly_as_it_was():
    config = parse_config({"deals": 8, "start_from": "champion_v1", "device": "cpu"})
    losses = []
    for any_rules in (False, True):
        settings = {
            "network.any_rules": any_rules,
            "precision": "float32",
            "training.minibatches": 1,
        }
        start = new_start(parse_config(config.model_dump(exclude_unset=True), settings))
        learner = new_learner(start.config)
        learner.networks.load_state_dict(start.weights)
        learner.settings = learner.settings.model_copy(update={"deals_per_update": 32})
        metrics = learner.update(1, 0)
        losses.append([metrics[name] for name in ("entropy", "critic_loss", "belief_loss")])
    assert torch.tensor(losses[1]) == pytest.approx(torch.tensor(losses[0]), rel=1e-3)
