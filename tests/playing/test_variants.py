import pytest

from hearts_env import Rules
from hearts_env.playing.variants import describe_rules
from hearts_env.rules import PRESETS
from tests.support import random_rules


def test_each_preset_has_a_name_of_its_own_and_no_house_rules():
    variants = [describe_rules(Rules.preset(name)) for name in PRESETS]
    assert len({variant.name for variant in variants}) == len(PRESETS)
    assert not any(variant.house_rules for variant in variants)


@pytest.mark.parametrize(
    ("preset", "changes", "name", "house_rule"),
    [
        ("omnibus", {"players": 5}, "Omnibus Hearts for 5", ""),
        ("standard", {"must_break_hearts": False}, "Hearts, house rules", "led at any time"),
        ("spot", {"target": 50}, "Spot Hearts, house rules", "reaches 50"),
        ("black_maria", {"sun": True}, "Black Maria, house rules", "worth double"),
    ],
)
def test_what_differs_from_the_nearest_variant_is_a_house_rule(preset, changes, name, house_rule):
    variant = describe_rules(Rules.preset(preset, **changes))
    assert (variant.name, len(variant.house_rules)) == (name, bool(house_rule))
    assert house_rule in "".join(variant.house_rules)


@pytest.mark.parametrize("seed", range(20))
def test_any_rules_are_described(seed):
    rules = random_rules(seed)
    assert f"for {rules.players}" in describe_rules(rules).topics["Cards"]
