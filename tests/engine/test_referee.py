import collections

import numpy as np
import pytest

pyspiel = pytest.importorskip("pyspiel")

from tests.engine.referee import ALL_FLAGS, STANDARD_FLAGS, compare, offsets  # noqa: E402


def test_standard_deals_agree_with_openspiel_rare_events_included():
    generator, met = np.random.default_rng(0), collections.Counter()
    for offset in range(4):
        met += compare(STANDARD_FLAGS, offset, 1000, generator)
    assert min(met["moons"], met["first_trick_penalties"], met["first_heart_led"]) > 100


def test_all_256_settings_of_the_flags_agree_with_openspiel():
    generator = np.random.default_rng(0)
    for flags in ALL_FLAGS:
        for offset in offsets(flags):
            compare(flags, offset, 32 // len(offsets(flags)), generator)


@pytest.mark.parametrize(
    "change", [{"hearts_instead_of_queen": True}, {"moon": "off"}, {"first_trick_points": True}]
)
def test_the_referee_notices_a_different_rule(change):
    with pytest.raises((AssertionError, pyspiel.SpielError)):
        compare(STANDARD_FLAGS, 0, 1000, np.random.default_rng(0), **change)
