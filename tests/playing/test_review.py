import numpy as np
import pytest

from hearts_env import Game, Rules, load_policy
from hearts_env.cards import CARD_NAMES
from hearts_env.playing.review import Reviewer, costliest
from hearts_env.playing.timeline import Moment
from hearts_env.records import Record
from hearts_env.render.scene import Viewpoint
from tests.playing.games import moon_game, with_hidden_cards_shuffled
from tests.support import play, play_randomly, position, random_rules


def reviewer_for(rules, samples=16):
    return Reviewer(load_policy("heuristic", rules, seed=0), "heuristic", samples)


def test_taking_the_queen_when_one_could_duck_costs_her_thirteen_points():
    hands = ["3C 2S AS 2D", "4C 3S 4S 3H", "2C QS 3D 2H"]
    removed = [card for card in CARD_NAMES if card not in " ".join(hands).split()]
    rules = Rules(players=3, removed=removed, points={"QS": 13}, moon="off")
    game = position(hands, "", rules, dealer=0)
    record = Record.from_game(play(game, "2C 3C 4C 3S QS AS"))
    (decision,) = reviewer_for(game.rules).review(record, seat=0)
    assert (decision.stage, [option.action for option in decision.options]) == (
        "trick 2",
        ["2S", "AS"],
    )
    assert (decision.taken.action, decision.taken.preference) == ("AS", 0)
    assert (decision.taken.cost, decision.taken.noise) == pytest.approx((13, 0))
    assert costliest([decision]) == [decision]


def test_hidden_cards_do_not_change_a_review():
    game = play_randomly(Game(seed=2), steps=16)
    twin = with_hidden_cards_shuffled(game, game.turn, seed=0)
    viewpoint, action = Viewpoint(game.rules, game.turn), game.legal_actions[0]
    reviews = [
        reviewer_for(game.rules).review_deal([Moment(table.states, action)], viewpoint)
        for table in (game, twin)
    ]
    assert reviews[0] and reviews[0] == reviews[1]


@pytest.mark.parametrize("seed", range(8))
def test_every_real_choice_is_reviewed_with_every_legal_action(seed):
    game = play_randomly(Game(random_rules(seed, deals=1), seed=seed), steps=70)
    record = Record.from_game(game)
    choices = [record.replay(step).legal_actions for step in range(record.steps)]
    decisions = reviewer_for(game.rules).review(record)
    assert [len(d.options) for d in decisions] == [len(c) for c in choices if len(c) > 1]
    for decision in decisions:
        assert sum(option.preference for option in decision.options) == pytest.approx(1)
        assert decision.options[0].cost == 0
        assert np.isfinite([(option.cost, option.noise) for option in decision.options]).all()


def test_mistakes_come_costliest_first_and_leave_out_what_is_within_noise():
    game = play_randomly(Game(deals=1, seed=4))
    decisions = reviewer_for(game.rules, 64).review(Record.from_game(game))
    mistakes = costliest(decisions)
    costs = [mistake.taken.cost for mistake in mistakes]
    assert len(costs) > 2 and costs == sorted(costs, reverse=True)
    doubtful = [d for d in decisions if 0 < d.taken.cost < d.taken.noise]
    assert doubtful and not any(decision in mistakes for decision in doubtful)


def test_the_interval_usually_holds_the_cost_that_many_samples_give():
    game = play_randomly(Game(deals=1, seed=5, pass_cycle=[0]))
    record = Record.from_game(game)
    rough, exact = (
        [option for d in reviewer_for(game.rules, n).review(record) for option in d.options[1:]]
        for n in (64, 1024)
    )
    misses = np.array([abs(a.cost - b.cost) for a, b in zip(rough, exact, strict=True)])
    noise = np.array([option.noise for option in rough]) + 0.05
    assert (misses <= noise).mean() > 0.85
    assert (misses <= noise / 4).mean() < 0.85


def test_the_choice_of_moon_is_reviewed():
    game = play(play_randomly(moon_game(moon="choose"), steps=52), "subtract")
    last = reviewer_for(game.rules).review(Record.from_game(game), seat=0)[-1]
    assert (last.stage, last.taken.action, last.taken.cost) == ("moon", "subtract", 0)


@pytest.mark.parametrize("name", ["champion", "champion+search:4", "search:20", "random"])
def test_the_favourite_is_the_most_preferred_option_and_is_the_hint(name):
    game = play_randomly(Game(deals=1, seed=3))
    record, reviewer = Record.from_game(game), Reviewer(load_policy(name, deals=1), name, 16)
    turns = (record.replay(step) for step in range(record.steps))
    views = [turn.views(0) for turn in turns if turn.turn == 0 and len(turn.legal_actions) > 1]
    for decision, view in zip(reviewer.review(record, seat=0), views, strict=True):
        preferences = [option.preference for option in decision.options]
        assert preferences == sorted(preferences, reverse=True)
        assert decision.options[0].action == CARD_NAMES[reviewer.favourites(view)[0]]
