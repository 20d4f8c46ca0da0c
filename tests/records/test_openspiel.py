import random

import pytest

from hearts_env import Game, HeartsError, Rules
from hearts_env.records import (
    Record,
    from_openspiel,
    openspiel_flags,
    rules_from_openspiel,
    to_openspiel,
)
from tests.support import play_randomly

pyspiel = pytest.importorskip("pyspiel")

from tests.engine.referee import ALL_FLAGS  # noqa: E402


def points_there(flags, actions):
    state = pyspiel.load_game("hearts", flags).new_initial_state()
    for action in actions:
        state.apply_action_with_legality_check(action)
    return [26 - value for value in state.returns()]


def test_the_default_flags_are_openspiels():
    assert openspiel_flags(rules_from_openspiel()) == pyspiel.load_game("hearts").get_parameters()


def test_openspiels_deals_come_in_and_go_back_under_every_setting():
    chance = random.Random(0)
    for flags in ALL_FLAGS:
        state = pyspiel.load_game("hearts", flags).new_initial_state()
        while not state.is_terminal():
            state.apply_action(chance.choice(state.legal_actions()))
        record = from_openspiel(state.history(), flags)
        assert openspiel_flags(record.rules) == flags
        assert record.scores == [26 - value for value in state.returns()]
        assert record.scores == points_there(flags, to_openspiel(record))
        assert to_openspiel(record)[53:] == state.history()[53:]


def test_each_deal_of_a_match_goes_out():
    record = Record.from_game(play_randomly(Game("omnibus", seed=0, deals=4)))
    for deal, log in enumerate(record.deals):
        assert points_there(openspiel_flags(record.rules), to_openspiel(record, deal)) == log.points


@pytest.mark.parametrize(
    "change",
    [
        {"players": 5},
        {"moon": "off"},
        {"pass_count": 2},
        {"teams": True},
        {"sun": True},
        {"rebates": {26: 0}},
        {"unpassable": "QS"},
    ],
)
def test_rules_that_openspiel_lacks_are_refused_by_name(change):
    with pytest.raises(HeartsError, match=next(iter(change))):
        openspiel_flags(Rules(**change))


@pytest.mark.parametrize(
    ("actions", "reason"),
    [
        ([0, *range(52), 4], "Deal 1, trick 1, seat 0: 3C .* led with 2C"),
        ([1, *range(52), 1], "Deal 1, pass, seat 0: 2D .* not in the hand"),
        ([0, *range(51)], "52 cards dealt"),
        ([4, *range(52)], "pass offset"),
        ([0, *range(52), 52], "from 0 to 51"),
    ],
)
def test_a_faulty_action_list_is_refused(actions, reason):
    with pytest.raises(HeartsError, match=reason):
        from_openspiel(actions)
