import contextlib
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hearts_env import HeartsError
from hearts_env.records import Sitting, record_from_dict, record_to_dict
from tests.strategies import json_values

FIXTURE = Path(__file__).with_name("fixtures") / "version_1.json"
LATEST = FIXTURE.with_name("version_2.json")


def changed(path=(), value=None, fixture=FIXTURE):
    """The fixture, with one value replaced."""
    written = parent = json.loads(fixture.read_text("utf-8"))
    for key in path[:-1]:
        parent = parent[key]
    if path:
        parent[path[-1]] = value
    return written


def paths(value, start=()):
    keys = value if isinstance(value, dict) else range(len(value) if isinstance(value, list) else 0)
    return [path for key in keys for path in [(*start, key), *paths(value[key], (*start, key))]]


def test_version_1_reads_and_writes_as_it_always_did():
    record = record_from_dict(changed())
    assert (record.scores, record.steps, record.forfeit) == ([5, 0, -9], 26, 1)
    assert record_to_dict(record) == changed()


def test_version_2_reads_and_writes_as_it_always_did():
    record = record_from_dict(written := changed(fixture=LATEST))
    assert record.names == ("Ann", "random / heuristic", "shooter")
    assert record.sittings[1] == Sitting(9, ("Ann", "heuristic", "shooter"), "search", 7)
    assert record.take_backs == (4, 4, 12)
    assert record_to_dict(record) == written


@pytest.mark.parametrize("steps", [3, [27], [-1], ["4"]])
def test_a_take_back_must_be_at_a_step_of_the_record(steps):
    with pytest.raises(HeartsError, match="take_backs: "):
        record_from_dict(changed(("take_backs",), steps, LATEST))


def test_only_the_hands_and_the_moves_are_needed():
    hands = "432.432.432.5432 765.765.8765.876 T98.JT98.JT9.JT9 AKQJ.AKQ.AKQ.AKQ"
    deal = {"Deal_Index": 3, "Hands": hands, "Tricks": ["2c, 6♣, C9, ac", ["AS", "2s"]]}
    game = record_from_dict({"format": "hearts-record", "version": 1, "deals": [deal]}).replay()
    assert (game.turn, game.legal_actions) == (1, [42, 43, 44])


@pytest.mark.parametrize(
    ("path", "value", "reason"),
    [
        (("deals", 1, "tricks", 0), "2C QS 3C", "Deal 2, trick 1, seat 1: QS .* follow suit"),
        (("deals", 1, "tricks", 1), "2H 3H 2D", "Deal 2, trick 2, seat 2: 2H .* not in the hand"),
        (("deals", 1, "passes", 1), "2C", "Deal 2, pass, seat 1: 2C .* not in the hand"),
        (("deals", 1, "tricks", 0), "2C 3C", "Deal 2, trick 1: .* 2 cards, not 3"),
        (("deals", 1, "tricks", 0), "2C 3C 4X", "Deal 2, trick 1: '4X' is not a card"),
        (("deals", 1, "passes"), [], "Deal 2, trick 1: .* passes are not complete"),
        (("deals", 1, "pass_count"), None, "Deal 2, pass: .* name the pass_count"),
        (("deals", 0, "tricks"), ["2C"], "Deal 1, trick 1: The passes made it a misdeal"),
        (("deals", 1, "moon"), None, r"Deal 2: points is \[0, 0, -16\], but the moves give None"),
        (("deals", 1, "moon"), "add", r"Deal 2: points .* give \[16, 16, 0\]"),
        (("deals", 1, "misdeal"), True, "Deal 2: misdeal"),
        (("deals", 2, "dealer"), 0, "Deal 3: dealer is 0"),
        (("deals", 2, "hands", 0), "2C", "Deal 3: hands: seat 0 has 1 cards"),
        (("deals", 2, "trick"), [], "Deal 3: .* Did you mean 'tricks'"),
        (("rules", "deals"), 1, "Deal 3: The match is over"),
        (("rules", "moon"), "half", "rules: moon"),
        (("scores",), [0, 0, 0], r"scores is \[0, 0, 0\], but the moves give \[5, 0, -9\]"),
        (("starting_scores",), [0, 0], "starting_scores"),
        (("forfeit",), 2, "forfeit is 2"),
        (("version",), 3, "versions 1 to 2, not 3"),
        (("sittings",), [{"step": 27, "names": list("abc")}], "sittings: step .* to 26"),
        (("sittings",), [{"names": list("ab")}], "sittings: names must be 3"),
        (("sittings",), [{"names": list("abc"), "coach": 1}], "sittings: coach"),
        (("format",), None, "no record"),
        (("shuffle",), "f" * 16 + "-1", "shuffle"),
        (("deals",), [], "one deal or more"),
    ],
)
def test_the_first_fault_is_named_with_its_place(path, value, reason):
    with pytest.raises(HeartsError, match=reason):
        record_from_dict(changed(path, value))


@settings(max_examples=500)
@given(st.sampled_from(paths(changed(fixture=LATEST))), json_values)
def test_a_damaged_record_is_refused_or_replays(path, value):
    record = None
    with contextlib.suppress(HeartsError):
        record = record_from_dict(changed(path, value, LATEST))
    assert record is None or record.replay().scores == record.scores
