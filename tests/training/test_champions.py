"""The networks in checkpoints/."""

import pytest

from hearts_env import HeartsError, Rules, evaluate, load_policy
from hearts_training.catalogue import open_checkpoint
from hearts_training.config import shipped_configs
from hearts_training.locations import shipped_checkpoints

COVERED = [Rules.preset(name) for name in ("standard", "omnibus", "spot", "black_maria")]
COVERED += [Rules(players=players) for players in (3, 5, 6)]


@pytest.mark.parametrize("rules", COVERED, ids=repr)
def test_champion_picks_the_network_for_the_rules_and_beats_the_heuristic(rules):
    assert open_checkpoint("champion", rules).rules == rules
    assert evaluate("champion", "heuristic", rules=rules, deals=300, seats=1)["ci95"][0] > 0


def test_the_large_network_beats_the_champion():
    assert evaluate("champion_large", "champion", deals=3000, seats=2, seed=0)["ci95"][0] > 0


@pytest.mark.parametrize("name", ["champion", "champion_large"])
def test_the_strongest_networks_beat_the_first_stage(name):
    assert evaluate(name, "champion_base", deals=1000, seats=2, seed=0)["ci95"][0] > 0


def test_rules_that_no_champion_plays_get_a_clear_error():
    with pytest.raises(HeartsError, match=r"No shipped network.*players=5.*heuristic"):
        load_policy("champion", "omnibus", players=5)


def test_each_checkpoint_has_its_config_and_all_fit_in_25_megabytes():
    shipped = shipped_checkpoints()
    assert shipped.keys() <= shipped_configs().keys()
    assert sum(f.stat().st_size for folder in shipped.values() for f in folder.iterdir()) < 25e6


def test_the_champion_reads_the_scores_in_a_match_and_not_in_a_single_deal():
    assert load_policy("champion").scores_shown
    assert not load_policy("champion", deals=1).scores_shown
