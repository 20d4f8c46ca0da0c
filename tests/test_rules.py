import contextlib
import dataclasses
import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hearts_env import Game, HeartsError, Rules
from hearts_env.rules import FIELDS, parse_settings, resolve_rules
from tests.strategies import card_like_text, json_values
from tests.support import play_randomly, preset_variants, random_rules


@pytest.mark.parametrize(
    ("name", "players", "total", "target"),
    [
        ("standard", 4, 26, 100),
        ("omnibus", 4, 26, 100),
        ("spot", 4, 129, 500),
        ("black_maria", 3, 43, 100),
        ("partnership", 4, 26, 100),
        ("mini", 3, 16, 100),
    ],
)
def test_presets(name, players, total, target):
    rules = Rules.preset(name)
    assert (rules.players, rules.penalty_total, rules.target) == (players, total, target)
    assert rules.action_count == 52


@pytest.mark.parametrize(
    ("name", "players", "removed", "cycle"),
    [
        ("standard", 3, ["2D"], [1, -1, 0]),
        ("omnibus", 5, ["2C", "2D"], [1, -1, 2, -2, 0]),
        ("spot", 6, ["2C", "3C", "2D", "2S"], [1, -1, 2, -2, 3, 0]),
        ("black_maria", 3, ["2C"], [-1]),
        ("black_maria", 4, [], [-1]),
    ],
)
def test_the_deck_and_the_pass_follow_the_player_count(name, players, removed, cycle):
    fields = Rules.preset(name, players=players).to_dict()
    assert (fields["removed"], fields["pass_cycle"]) == (removed, cycle)


def test_the_action_space_is_the_smallest_that_covers_the_rules():
    assert Rules(moon="choose").action_count == 54
    assert Rules(pass_count="dealer").action_count == 58
    assert Rules(pass_count="dealer", pass_cycle=(0,)).action_count == 52


def test_rules_are_frozen_hashable_and_survive_json_pickle_and_repr():
    with pytest.raises(dataclasses.FrozenInstanceError):
        Rules().players = 3
    for rules in [*map(random_rules, range(50)), *preset_variants()]:
        copies = [Rules(**json.loads(json.dumps(rules.to_dict()))), eval(repr(rules))]
        assert {rules, pickle.loads(pickle.dumps(rules)), *copies} == {rules}


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"points": {"hearts": 1, "QS": 5}}, "'standard', points="),
        ({"points": {"hearts": 2}, "target": 500}, "'standard', points="),
        ({"preset": "black_maria", "points": "hearts:1"}, "'standard', players=3"),
        ({"preset": "mini", "removed": "2D"}, "'standard', players=3"),
        ({"preset": "spot", "target": 300}, "'spot', target=300)"),
        ({"preset": "black_maria", "players": 4}, "'black_maria', players=4)"),
        ({"teams": True, "deals": 2000}, "'partnership', deals=2000)"),
        ({"deals": 2000, "max_deals": 1000}, "'standard', deals=2000, max_deals=1000)"),
    ],
)
def test_a_repr_names_a_preset_only_if_its_own_rules_hold(fields, named):
    rules = resolve_rules(fields)
    assert repr(rules).startswith(f"Rules.preset({named}") and eval(repr(rules)) == rules


def test_optional_fields_are_written_only_when_in_use():
    assert set(FIELDS) - Rules().to_dict().keys() == {"teams", "sun", "rebates", "unpassable"}
    written = Rules(rebates={100: 50}, unpassable=[49]).to_dict()
    assert (written["rebates"], written["unpassable"]) == ({"100": 50}, ["QS"])


def test_a_fixed_length_is_played_in_full_unless_a_limit_is_asked_for():
    game = play_randomly(Game("mini", deals=1001, seed=0))
    assert len(game.history) == 1001 and not game.truncated
    assert Rules(deals=2000).replace(deals=None) == Rules()
    assert Rules(max_deals=5).replace(deals=2000).max_deals == 5


@pytest.mark.parametrize(
    "typed",
    [
        "50:0,100:50",
        "100=50; 50=0",
        "50->0, 100 → 50",
        "{50: 0, 100: 50}",
        '{"50": 0, "100": 50}',
        "[[50, 0], [100, 50]]",
        "((50, 0), (100, 50))",
    ],
)
def test_rebates_are_read_as_people_type_them(typed):
    assert Rules(**parse_settings([f"rebates={typed}"])).rebates == ((50, 0), (100, 50))


@pytest.mark.parametrize("typed", ["QS KS AS", "a♠,q♠,k♠", "['QS', 'KS', 'AS']", "AKQ..."])
def test_unpassable_cards_are_read_as_people_type_them(typed):
    assert Rules(**parse_settings([f"unpassable={typed}"])).unpassable == (49, 50, 51)


def test_none_or_nothing_switches_a_list_off():
    house = Rules(rebates={50: 0}, unpassable="QS")
    assert house.replace(**parse_settings(["rebates=none", "unpassable="])) == Rules()
    assert house.replace(**parse_settings(["rebates=", "unpassable=None"])) == Rules()


def test_numpy_values_mean_what_pythons_do():
    rules = Rules.preset("omnibus", players=6, teams=True, rebates={50: 0}, unpassable="QS")
    arrays = {name: np.array(value) for name, value in dataclasses.asdict(rules).items()}
    assert Rules(**arrays) == Rules().replace(**arrays) == rules
    assert Rules(rebates={np.int8(50): np.int64(0)}, sun=np.True_) == Rules(rebates="50:0", sun=1)
    json.dumps(Rules(**arrays).to_dict())


def test_every_way_of_giving_rules_means_the_same():
    typed = ["Players=5", "moon = Subtract", "misdeal=TRUE", "pass-cycle=1,-1", "deals=none"]
    typed += ["points=hearts:1, q♠:13, jd:-10", "removed=2c 2d"]
    fields = {"players": 5, "moon": "subtract", "misdeal": True, "pass_cycle": [1, -1]}
    assert (
        Rules(**parse_settings(typed))
        == resolve_rules({"Preset": "Omnibus", **fields})
        == resolve_rules("omnibus", **fields)
        == resolve_rules(Rules.preset("omnibus"), **fields)
    )


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"player": 4}, "Did you mean 'players'"),
        ({"preset": "omnibuss"}, "Did you mean 'omnibus'"),
        ({"moon": "substract"}, "moon: .* Did you mean 'subtract'"),
        ({"moon": "add", "Moon": "off"}, "moon is given twice"),
        ({"players": 7}, "players .* from 3 to 6"),
        ({"players": 4.0}, "players"),
        ({"removed": "2C"}, "removed: the 51 cards"),
        ({"removed": "2X"}, "removed: '2X' is not a card"),
        ({"removed": "2...AKQJT98765432", "players": 3}, "removed"),
        ({"removed": "...AKQJT98765432", "players": 3}, "opening: the deck has no club"),
        ({"points": {"JD": -10}}, "points: at least one"),
        ({"points": {"heart": 1}}, "points: .* Did you mean 'hearts'"),
        ({"points": {"QS": 1, "sq": 2}}, "given twice"),
        ({"points": [1] * 52, "misdeal": True}, "misdeal: every deal"),
        ({"pass_cycle": [4]}, "pass_cycle"),
        ({"pass_cycle": []}, "pass_cycle"),
        ({"pass_count": 5}, "pass_count"),
        ({"removed": range(8, 52)}, "pass_count: a hand of 2"),
        ({"misdeal": "no"}, "misdeal must be true or false"),
        ({"target": 0}, "target"),
        ({"deals": 0}, "deals"),
        ({"max_deals": 10**6}, "max_deals"),
        ({"deals": 10**6}, "^deals .with these points"),
        ({"preset": "partnership", "players": 5}, "teams: 5 players cannot form pairs"),
        ({"preset": "mini", "players": 4}, "removed: the 9 cards"),
        ({"sun": True, "moon": "off"}, "sun: it doubles a moon"),
        ({"teams": "False"}, "teams must be true or false"),
        ({"rebates": "50:0,100"}, "rebates: give totals and what each becomes"),
        ({"rebates": [50, 0]}, "rebates: give totals and what each becomes"),
        ({"rebates": {"fifty": 0}}, "rebates: a total must be a whole number"),
        ({"rebates": {50: 0, "50": 1}}, "rebates: 50 is given twice"),
        ({"rebates": dict.fromkeys(range(33), 0)}, "rebates: at most 32"),
        ({"unpassable": "QS KX"}, "unpassable: 'KX' is not a card"),
    ],
)
def test_impossible_or_misspelt_rules_are_refused_by_name(fields, reason):
    with pytest.raises(HeartsError, match=reason):
        resolve_rules(fields)


CHANGES = {
    "players": 3,
    "removed": "2D 3D 4D 5D",
    "points": {"hearts": 1},
    "pass_cycle": (0,),
    "pass_count": 2,
    "opening": "left_of_dealer",
    "first_trick_points": True,
    "must_break_hearts": False,
    "queen_breaks_hearts": True,
    "hearts_instead_of_queen": True,
    "misdeal": True,
    "moon": "subtract",
    "no_tricks_bonus": -5,
    "target": 50,
    "deals": 1,
    "ties": "play_on",
    "max_deals": 1,
    "teams": True,
    "sun": True,
    "rebates": {13: 0},
    "unpassable": "QS",
}


@pytest.mark.parametrize("field", FIELDS)
def test_each_option_changes_some_match(field):
    small_deck = Rules(
        removed="AKJT987654.AKQJT98.AKQJT987654.AKQJT9876543", pass_count=1, target=20
    )

    def result(rules, seed):
        game = play_randomly(Game(rules, seed=seed), seed)
        return game.scores, [log.actions for log in game.history]

    changed = small_deck.replace(**{field: CHANGES[field]})
    assert any(result(small_deck, seed) != result(changed, seed) for seed in range(300))


@settings(max_examples=300)
@given(st.dictionaries(st.sampled_from([*FIELDS, "preset", "x"]), json_values, max_size=2))
def test_malformed_rules_are_refused_or_playable(fields):
    try:
        rules = resolve_rules(fields)
    except HeartsError as error:
        assert str(error).isprintable()
    else:
        assert play_randomly(Game(rules, seed=0), steps=3).history[0].actions


def test_a_share_may_be_typed_without_its_zero_but_a_path_stays_text():
    typed = ["share=.25", "run=./25", "hidden=.25runs"]
    assert parse_settings(typed) == {"share": 0.25, "run": "./25", "hidden": ".25runs"}


@settings(max_examples=300)
@given(st.sampled_from(["", *(f"{field}=" for field in FIELDS)]), card_like_text | st.text())
def test_malformed_settings_raise_only_hearts_errors(start, rest):
    with contextlib.suppress(HeartsError):
        assert Rules.preset("standard", **parse_settings([start + rest])).deck
