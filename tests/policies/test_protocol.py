import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hearts_env import HeartsError, Rules, load_policy, parse_card
from hearts_env.cards import ACTION_NAMES, CARD_NAMES, set_names
from hearts_env.observations import observations_from
from hearts_env.policies.external.protocol import answer_line, parse_answer, parse_view, view_lines
from tests.policies.players import decisions
from tests.support import random_rules

VIEW = {
    "rules": {"players": 4},
    "seat": 2,
    "phase": "play",
    "deal_index": 1,
    "dealer": 3,
    "pass_offset": 3,
    "scores": [10, 0, 3, 13],
    "hand": ["4C", "QC", "2D", "7D", "TD", "3H", "TH", "KH", "3S", "4S", "8S", "JS", "QS"],
    "passed": ["AC", "AD", "AH"],
    "received": ["QC", "KH", "QS"],
    "plays": [[0, "2C"], [1, "9C"]],
    "legal": ["4C", "QC"],
}


def parsed(**changes):
    return parse_view(json.dumps(VIEW | changes), Rules())[0]


def seen_from(seat, view, players):
    """A view written for seat 0, as it reads with that seat numbered `seat`."""
    return view | {
        "seat": seat,
        "dealer": (view["dealer"] + seat) % players,
        "scores": np.roll(view["scores"], seat).tolist(),
        "plays": [[(player + seat) % players, card] for player, card in view["plays"]],
    }


@pytest.mark.parametrize("seed", range(30))
def test_a_view_survives_the_protocol_with_rotated_or_absolute_seats(seed):
    rules = random_rules(seed)
    for game in decisions(rules, seed, 90):
        views = game.views(game.turn)
        rotated = json.loads(view_lines(views, rules)[0])
        absolute = seen_from(game.turn, rotated, rules.players)
        assert absolute["scores"] == game.scores
        for view in (rotated, absolute):
            read, read_rules = parse_view(json.dumps(view), Rules())
            assert read_rules == rules and read.tobytes() == views.tobytes()


def test_a_view_is_written_with_every_rule_and_the_mover_as_seat_0():
    written = json.loads(view_lines(parsed(), Rules())[0])
    assert seen_from(2, written, 4) == VIEW | {"rules": Rules().to_dict()}


@pytest.mark.parametrize(
    "spelling",
    [
        {"hand": "QJ843.KT3.T72.Q4", "passed": "ac, da A♥️"},
        {"plays": [[0, "c2"], [1, "9♣"]], "legal": ["qc", 2]},
        {"pass_offset": -1, "deal_index": 5, "phase": "PLAY"},
        {"pass_offset": None, "legal": None, "rules": None},
        {"deal_index": None, "rules": "standard"},
    ],
)
def test_other_spellings_give_the_same_view(spelling):
    assert parsed(**spelling).tobytes() == parsed().tobytes()


def test_a_views_rules_change_only_the_fields_they_name():
    line = json.dumps(VIEW | {"rules": {"moon": "off"}})
    assert parse_view(line, Rules.preset("omnibus"))[1] == Rules.preset("omnibus", moon="off")


def test_rules_written_in_full_replace_the_bots_own_optional_ones():
    line = json.dumps(VIEW | {"rules": Rules().to_dict()})
    assert parse_view(line, Rules(teams=True, sun=True, unpassable="AC"))[1] == Rules()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"seat": 4}, "seat must be"),
        ({"seat": 3}, "this seat's turn"),
        ({"hand": None}, "no 'hand'"),
        ({"hand": VIEW["hand"][:-1]}, "QS was received, but is neither"),
        ({"hand": ["4C", "4c"]}, "hand: 4C is given twice"),
        ({"recieved": []}, "Did you mean 'received'"),
        ({"phase": "over"}, "phase"),
        ({"scores": [0]}, "4 totals"),
        ({"rules": "partnership"}, "partners sit opposite and have the same total"),
        ({"rules": {"unpassable": "AC"}}, "No deal under these rules"),
        ({"plays": [[0, "2C"], [2, "9C"]]}, "seat 2 cannot have played 9C"),
        ({"plays": ["2C"]}, "pairs"),
        ({"legal": ["QS"]}, r'legal lists \["QS"\]'),
        ({"rules": {"pass_cycle": [1]}}, "pass_offset"),
        ({"rules": {"pass_count": "dealer"}, "phase": "pass"}, "needs a pass_count"),
    ],
    ids=str,
)
def test_a_mistaken_view_is_refused_with_its_cause(mistake, message):
    with pytest.raises(HeartsError, match=message):
        parsed(**mistake)


@pytest.mark.parametrize("line", [b"QS", b"[]", b"{}", b"\xff", b"[" * 9999, b'{"action": true}'])
def test_rubbish_is_neither_a_view_nor_an_answer(line):
    with pytest.raises(HeartsError):
        parse_view(line, Rules())
    with pytest.raises(HeartsError):
        parse_answer(line)


def test_every_action_has_an_answer():
    for action in range(len(ACTION_NAMES)):
        assert parse_answer(answer_line(action)) == action
    assert parse_answer(b'{"action": "10h", "why": "low"}\r') == parse_card("TH")


WORDS = st.sampled_from([*ACTION_NAMES, "pass", "moon", "pass_count", "players", "preset"])
ATOMS = st.none() | st.booleans() | st.integers(-2, 5) | st.integers() | st.floats() | WORDS
PLAYS = st.lists(st.tuples(st.integers(0, 3), st.sampled_from(CARD_NAMES)), max_size=9)
VALUES = PLAYS | st.recursive(
    ATOMS | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=6,
)


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from([*VIEW, "pass_count"]), VALUES, min_size=1, max_size=2))
def test_a_damaged_view_is_refused_or_can_be_played(changes):
    try:
        views, rules = parse_view(json.dumps(VIEW | changes), Rules())
    except HeartsError:
        return
    action = load_policy("heuristic", rules).act(*observations_from(views, rules))[0]
    assert ACTION_NAMES[action] in set_names(views["legal"][0])
