import json

import numpy as np
import pytest

from hearts_env import Game, HeartsError, Rules, load_policy, parse_cards
from hearts_env.analysis import analyse, analyse_view, sample_games, typed_position
from hearts_env.policies.external.protocol import view_lines
from tests.playing.games import with_hidden_cards_shuffled
from tests.policies.players import ending
from tests.support import play_randomly, random_rules

HAND = "2C 5C KC 3D 9D JD 4H 8H QH 3S 7S QS AS"


def analysed(game, policy="champion", **keywords):
    return analyse(game.observe(game.turn), policy, game.rules, **{"samples": 16} | keywords)


@pytest.mark.parametrize("seed", range(20))
def test_any_position_has_every_legal_action_best_first_and_holders_that_add_up(seed):
    game = play_randomly(
        Game(random_rules(seed, deals=seed % 3 + 1), seed=seed), seed, steps=seed * 2
    )
    if game.over:
        game.reset()
    found, players = analysed(game, "heuristic"), game.rules.players
    assert sorted(option.action for option in found.options) == game.legal_actions
    assert sum(option.probability for option in found.options) == pytest.approx(1)
    costs = [option.cost for option in found.options]
    assert costs == sorted(costs) and costs[0] == 0
    assert all((option.win_chance is None) == (game.rules.deals == 1) for option in found.options)
    if game.rules.deals == 1:
        assert np.diff([option.margin for option in found.options]).max(initial=0) <= 0
    live = [
        card in game.rules.deck and not game.state.public.played >> card & 1 for card in range(52)
    ]
    assert found.holders.sum(axis=0) == pytest.approx(np.array(live, float))
    assert (found.holders[0, game.hand(game.turn)] == 1).all()
    for seat in range(players):
        assert (found.holders[seat, game.hand((game.turn + seat) % players)] > 0).all()


def test_what_the_view_settles_is_exact_whatever_the_belief_network_says():
    game = play_randomly(Game(seed=4), steps=41)
    view, holders = game.views(game.turn)[0], analysed(game).holders
    assert not holders[1:, game.hand(game.turn)].any()
    passed = [card for card in range(52) if (view.passed & ~view.public.played) >> card & 1]
    assert passed and (holders[1, passed] == 1).all()
    voids = [(s, c) for s in range(4) for c in range(52) if view.public.voids[s] >> c & 1]
    assert voids and not any(holders[place] for place in voids)


def test_hidden_cards_threads_and_the_positions_form_change_nothing():
    game = play_randomly(Game(seed=2), steps=22)
    twin = with_hidden_cards_shuffled(game, game.turn, seed=0)
    view = json.loads(view_lines(game.views(game.turn), game.rules)[0])
    first, *others = analysed(game), analysed(twin, threads=1), analyse(view, samples=16, threads=3)
    for other in others:
        assert other.options == first.options and (other.holders == first.holders).all()
    assert analysed(game, seed=1).options != first.options


def test_the_figures_of_a_certain_ending_are_exact():
    game = ending(["QS 2C", "2H 3C", "AS 2S"], "QS 2H", moon="off", deals=1)
    duck, take = analysed(game, "random").options
    assert (duck.name, duck.margin, duck.takes_trick, duck.takes_queen) == ("2S", 7, 0, 0)
    assert (take.name, take.margin, take.takes_trick, take.takes_queen) == ("AS", -14, 1, 1)
    assert (take.cost, take.cost_error, take.margin_error) == pytest.approx((14, 0, 0))


def test_a_moon_is_made_or_conceded():
    game = ending(["QS 2C", "2H 3C", "AS 2S"], "QS 2H", deals=1)
    take, duck = analysed(game, "random").options
    assert (take.name, take.makes_moon, take.concedes_moon) == ("AS", 1, 0)
    assert (duck.name, duck.makes_moon, duck.concedes_moon) == ("2S", 0, 1)


def test_in_a_match_the_best_option_is_the_one_that_wins_it():
    # The queen would put seat 0 out, with seat 1 the winner. Taking her keeps the match going.
    game = ending(["QS 2C", "2H 3C", "AS 2S"], "QS 2H", moon="off", scores=[95, 10, 12])
    take, duck = analysed(game, "heuristic").options
    assert (take.name, duck.win_chance) == ("AS", 0)
    assert take.win_chance > 0.05 and take.margin < duck.margin


def test_equal_cards_are_one_move():
    found = analyse(typed_position("3C 5C 6C 7C 9D JD 4H 8H QH 3S 7S QS AS", "2C"), samples=16)
    assert {move.equals for move in found.moves} == {(1,), (3, 4, 5)}
    equals = [option for option in found.options if option.action in (3, 4, 5)]
    assert len({(option.margin, option.cost) for option in equals}) == 1


@pytest.mark.parametrize("name", ["champion", "heuristic", "random"])
def test_a_pass_is_judged_as_a_set_whatever_the_order_of_picking(name):
    policy, game = load_policy(name, deals=1), Game(seed=5, deals=1, pass_cycle=[1])
    view, picks = game.views(0), []
    for _ in range(3):
        picks.append(int(policy.preferences(game.views(0)).argmax()))
        game.step(picks[-1])
    found, again = (analyse_view(policy, view, samples=16, made=p) for p in (picks, picks[::-1]))
    assert found.moves == again.moves and found.made == again.made
    assert all(len(move.actions) == 3 for move in found.moves)
    assert found.made.probability >= (0.003 if name == "random" else 0.1)
    assert {option.action for option in found.options[:3]} >= set(found.moves[0].actions)


@pytest.mark.parametrize("seed", range(25))
def test_the_cards_alone_say_who_played_what(seed):
    rules = random_rules(seed, deals=1, misdeal=False)
    game = Game(rules, seed=seed)
    while not game.over and game.phase != "moon":
        view = json.loads(view_lines(game.views(game.turn), rules)[0])
        cards = view["hand"], [card for _, card in view["plays"]], view["passed"], view["received"]
        named = view.get("pass_count")
        typed = typed_position(*cards, pass_to=view["pass_offset"], pass_count=named, rules=rules)
        assert all(typed[key] == view[key] for key in ("phase", "hand", "plays", "pass_offset"))
        play_randomly(game, seed, steps=2)


def test_a_hand_may_be_given_as_dealt_or_as_it_is_now():
    rest = "2C 3C 4C AC 2D 3D 4D 5D 6D 7D", "QS AS QH", "6C 6H 6S"
    now = typed_position("5C KC 9D JD 4H 8H 3S 7S 6C 6H 6S", *rest)
    assert typed_position(HAND, *rest) == now
    assert [card for seat, card in now["plays"] if seat == 0] == ["2C", "3D"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"hand": "2C 2c"}, "hand: 2C is given twice"),
        ({"plays": "2C 1X"}, "plays: '1X' is not a card"),
        ({"hand": "2C 3C"}, "has 2 cards left.*would have 13"),
        ({"plays": "2C 3C"}, "played 2C, it is the turn of the seat across"),
        ({"plays": "2C 5C 3C"}, "2C is yours, but .* left played it, in trick 1"),
        ({"plays": "3C"}, "Trick 1: the seat on your right cannot have played 3C.*led with 2C"),
        ({"plays": "2C 3C 4C AC 2D 4H 4D 5D 6D 7D"}, "failed to follow suit, yet holds"),
        ({"plays": "2C 3C 4D AC 2D 3D 5D AD 6C 7C"}, "cannot have played 6C in trick 3"),
        ({"plays": "2C 3C 4C AC", "pass_to": "none"}, "turn of the seat on your right"),
        (
            {"plays": "2C 4D 5D 6D 4H 2H 3H 5H 7D"},
            "Trick 2: you cannot have played 4H.*broken",
        ),
        ({"plays": "2C 3C 4C AC 2D", "passed": "QS AS QH"}, "3 and 0 were given"),
        ({"passed": "QS AS QH"}, "give the cards received too"),
        ({"passed": "QS AS QH", "received": "QS 6H 6S"}, "QS cannot be both"),
        (
            {"plays": "2C 3C 4C AC QS", "passed": "QS AS QH", "received": "6C 6H 6S", "pass_to": 1},
            "QS was passed to the seat on your left, but another seat played it",
        ),
        (
            {"plays": "2C 4D 4C AC 2D", "passed": "KC AS QH", "received": "6C 6H 6S"},
            "KC must be with the seat on your left, whose plays show that it is not",
        ),
        ({"plays": "2C 4D 5D 6D"}, "Nobody can hold 3C"),
        ({"pass_to": "up"}, "pass_to: 'up' is not known"),
        ({"scores": [1, 2]}, "scores must list 4"),
    ],
)
def test_an_impossible_position_names_what_is_at_fault(given, message):
    with pytest.raises(HeartsError, match=message):
        analyse(typed_position(**{"hand": HAND} | given), "heuristic")


def test_a_card_outside_the_deck_is_named():
    rules = Rules(players=5)
    with pytest.raises(HeartsError, match="2C is not in this deck"):
        analyse(typed_position(parse_cards(HAND)[:10], rules=rules), "heuristic")


@pytest.mark.parametrize(
    "given",
    [{"rules": "omnibus"}, {"deals": 1}, {"pass_count": 2}, {"pass_cycle": [-1, 1]}],
    ids=str,
)
def test_rules_given_to_the_analysis_count_as_if_the_position_had_them(given):
    rules = Rules.preset(given["rules"]) if "rules" in given else Rules(**given)
    late = analyse(typed_position(HAND), "heuristic", samples=16, **given)
    assert late.moves == analyse(typed_position(HAND, rules=rules), "heuristic", samples=16).moves
    assert late.moves != analyse(typed_position(HAND), "heuristic", samples=16).moves
    assert sample_games(typed_position(HAND), **given)[0].rules == rules


@pytest.mark.parametrize(
    ("stated", "given", "agreed"),
    [
        (Rules(), {"deals": 1}, Rules(deals=1)),
        (Rules(), {"rules": Rules(deals=1)}, Rules(deals=1)),
        (Rules.preset("spot"), {"moon": "off"}, Rules.preset("spot", moon="off")),
        (Rules(deals=3), {"rules": "standard"}, Rules(deals=3)),
        ({"moon": "off"}, {"rules": "omnibus"}, Rules.preset("omnibus", moon="off")),
        (None, {"beliefs": load_policy("random", "omnibus")}, Rules.preset("omnibus")),
        (Rules(), {"rules": "omnibus"}, "points"),
        ("omnibus", {"rules": "standard"}, "points"),
        ("omnibus", {"rules": "partnership"}, "points, teams"),
        (Rules(deals=3), {"deals": 1}, "deals"),
        ({"moon": "off"}, {"moon": "add"}, "moon"),
        ({"target": 50}, {"rules": "spot"}, "target"),
    ],
)
def test_given_rules_beat_defaults_and_two_that_disagree_are_refused(stated, given, agreed):
    position = typed_position(HAND, deals_played=2) | {"rules": stated}
    if isinstance(agreed, Rules):
        assert sample_games(position, **given)[0].rules == agreed
    else:
        with pytest.raises(HeartsError, match=f"disagree in {agreed}:"):
            sample_games(position, **given)


@pytest.mark.parametrize(
    ("scores", "played", "rules", "over"),
    [
        ([120, 0, 0, 0], 0, {}, True),
        ([0, 9, 100, 9], 0, {"ties": "play_on"}, True),
        ([0, 0, 0, 0], 3, {"deals": 3}, True),
        ([99, 0, 0, 0], 0, {}, False),
        ([120, 0, 0, 0], 0, {"ties": "play_on"}, False),
        ([120, 0, 0, 0], 2, {"deals": 3}, False),
    ],
)
def test_only_a_match_that_is_over_is_refused(scores, played, rules, over):
    position = typed_position(HAND, scores=scores, deals_played=played)
    if over:
        with pytest.raises(HeartsError, match="already over"):
            analyse(position, "random", **rules)
    else:
        assert analyse(position, "random", samples=16, **rules).moves
