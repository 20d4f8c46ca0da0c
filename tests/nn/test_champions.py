"""The networks in checkpoints/."""

import pytest

from hearts_env import HeartsError, Rules, evaluate, load_policy
from hearts_env.nn.catalogue import manifest, open_checkpoint, shipped_checkpoints
from hearts_env.rules import resolve_rules
from hearts_training.config import shipped_configs

COVERED = [Rules.preset(name) for name in ("standard", "omnibus", "spot", "black_maria")]
COVERED += [Rules(players=players) for players in (3, 5, 6)]
FIRST_CHAMPION = "f663ad31fe5e22ea2506383d841c81b342c65d0ed80931930c5e7c7ffb142f0c"


@pytest.mark.parametrize("rules", COVERED, ids=repr)
def test_champion_picks_the_network_for_the_rules_and_beats_the_heuristic(rules):
    assert open_checkpoint("champion", rules).rules == rules
    assert evaluate("champion", "heuristic", rules=rules, deals=300, seats=1)["ci95"][0] > 0


def test_the_large_network_beats_the_first_champion():
    assert evaluate("champion_large", "champion_v1", deals=3000, seats=2, seed=0)["ci95"][0] > 0


@pytest.mark.parametrize("name", ["champion", "champion_large"])
def test_the_strongest_networks_beat_the_first_stage(name):
    assert evaluate(name, "champion_base", deals=1000, seats=2, seed=0)["ci95"][0] > 0


@pytest.mark.parametrize(
    "rules", [{"preset": "omnibus", "players": 5}, {"teams": True}, {"sun": True}]
)
def test_rules_that_no_champion_plays_get_a_clear_error(rules):
    with pytest.raises(HeartsError, match=r"No shipped network.*players=5.*heuristic"):
        load_policy("champion", rules)


def test_the_manifest_is_true_of_every_checkpoint_and_leaves_none_out():
    shipped = shipped_checkpoints()
    for name, entry in manifest()["checkpoints"].items():
        checkpoint = open_checkpoint(name)
        assert checkpoint.weights()
        assert (checkpoint.sha256, checkpoint.rules) == (
            entry["sha256"],
            resolve_rules(entry["rules"]),
        )
    assert {path.parent for path in shipped[name].parent.glob("*/model.json")} == {
        *shipped.values()
    }


def test_each_checkpoint_has_its_config_and_all_fit_in_35_megabytes():
    shipped = shipped_checkpoints()
    assert shipped.keys() <= shipped_configs().keys() | {"champion_v1"}  # Its config is `champion`.
    assert sum(f.stat().st_size for folder in shipped.values() for f in folder.iterdir()) < 35e6


def test_a_result_names_the_checkpoint_behind_each_name():
    result = evaluate("champion_v1+search:1", "heuristic", deals=1, seats=1)
    assert result["a"]["checkpoint"] == {"name": "champion_v1", "sha256": FIRST_CHAMPION}
    assert result["b"]["checkpoint"] is None
    result = evaluate("random", "champion", rules="spot", deals=1)
    assert result["b"]["checkpoint"]["name"] == "champion_spot"


def test_the_champion_reads_the_scores_in_a_match_and_not_in_a_single_deal():
    assert load_policy("champion").scores_shown
    assert not load_policy("champion", deals=1).scores_shown
