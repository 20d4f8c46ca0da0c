"""`heuristic`, `shooter` and `search` play for the pair."""

import numpy as np
import pytest

from hearts_env import Rules, Tables, load_policy
from hearts_env.engine.encoding.vector import decode
from hearts_env.engine.jit import kernel
from hearts_env.engine.state import VIEW, pack
from tests.policies.players import ending, lower_bound, move

BOTS = pytest.mark.parametrize("name", ["heuristic", "shooter"])


@kernel
def replay_as(packed, observations, views):
    for row in range(len(views)):
        decode(observations[row], packed[0], views[row])


def margins_over_loners(name, rules, deals, seed):
    """Per deal, from both sides of the table, against a copy that thinks every seat is alone."""
    alone = rules.replace(teams=False)
    paired, loner = load_policy(name, rules), load_policy(name, alone)
    margins = np.zeros(deals)
    for side in range(rules.sides):
        tables = Tables(deals, rules, deals=1, seed=seed)
        batch, live = tables.reset(), np.ones(deals, bool)
        while live.any():
            views = np.zeros(deals, VIEW)
            replay_as(pack(alone), batch.observation, views)
            views["legal"] = batch.action_mask @ (1 << np.arange(52))
            ours = paired.act(batch.observation, batch.action_mask)
            theirs = loner.choose(views, np.zeros(deals, np.int64))
            batch = tables.step(np.where(batch.seat % rules.sides == side, ours, theirs))
            margins[live] += batch.rewards[live, side] / rules.sides
            live &= ~batch.terminated
    return margins


@BOTS
@pytest.mark.parametrize(("players", "deals", "edge"), [(4, 400, 3), (6, 1200, 0.2)])
def test_a_pair_beats_copies_that_ignore_their_partners(name, players, deals, edge):
    rules = Rules.preset("partnership", players=players)
    assert lower_bound(margins_over_loners(name, rules, deals, seed=3)) > edge


def test_a_searching_pair_beats_copies_that_ignore_their_partners():
    assert lower_bound(margins_over_loners("search:60", Rules.preset("partnership"), 150, 3)) > 0


@BOTS
@pytest.mark.parametrize(("teams", "card"), [(False, "QS"), (True, "3S")])
def test_the_queen_is_dropped_under_an_opponents_ace_but_not_a_partners(name, teams, card):
    hands = ["AS 6C 2H 6H", "4S 3C 3H 7H", "QS 3S 2C 4H", "5S 5C 5H 8H"]
    assert move(name, ending(hands, "AS 4S", teams=teams)) == card


@BOTS
@pytest.mark.parametrize("teams", [False, True])
def test_the_queen_is_discarded_on_an_opponent_but_not_on_a_partner(name, teams):
    hands = ["AC 6D 2H 6H", "3C 3D 3H 7H", "QS 3S 2D 4H", "5S 5C 5H 8H"]
    assert (move(name, ending(hands, "AC 3C", teams=teams)) == "QS") != teams


@BOTS
def test_a_losing_heart_is_fed_to_a_partner_who_is_shooting(name):
    hands = ["AC KC QC KD", "QS 3H 6H 2D", "3C 2H AD QD", "4C 5C 7H AH"]
    assert move(name, ending(hands, "AC QS 3C 4C KC 3H", teams=True)) == "2H"


@BOTS
def test_a_partners_moon_is_finished_rather_than_ducked(name):
    hands = ["AC 2H 2D", "QS 8H 3D", "3C AH 3H", "4C 9H 4D"]
    assert move(name, ending(hands, "AC QS 3C 4C 2H 8H", teams=True)) == "AH"


def test_a_partners_total_is_no_reason_to_subtract_the_moon():
    game = ending(["AH", "QS", "2H", "3H"], "AH QS 2H 3H", moon="choose", teams=True)
    assert move("heuristic", game) == "add"
