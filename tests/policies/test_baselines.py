import json
from pathlib import Path

import numpy as np
import pytest

from hearts_env import Rules, load_policy, parse_cards
from hearts_env.cards import ACTION_NAMES
from hearts_env.policies.external.protocol import parse_view
from hearts_env.policies.rule_based.baselines import BASELINES
from tests.policies.players import ending, first_seats_deals, lower_bound, move, views_of
from tests.support import play, position, preset_variants, random_rules

DEAD_SUITS = Path(__file__).with_name("dead_suits.jsonl")
VARIANTS = preset_variants()
VARIANTS += [Rules(points=table) for table in ("hearts:1", "QS:13", "clubs:2,KD:20,2H:-9")]


@pytest.mark.parametrize("name", ["heuristic", "shooter"])
@pytest.mark.parametrize("rules", VARIANTS, ids=repr)
def test_rule_based_players_clearly_beat_random(name, rules):
    margins, _ = first_seats_deals(name, "random", rules, 400 if rules.hand_size > 3 else 6000)
    assert lower_bound(margins) > 0.05 * rules.penalty_total


@pytest.mark.parametrize("seed", range(60))
def test_baselines_keep_to_the_mask_under_any_rules_even_a_narrowed_one(seed):
    rules = random_rules(seed)
    views = views_of(rules, seed)
    narrowed = views.copy()
    fewer = views["legal"] & np.random.default_rng(seed).integers(2**58, size=len(views))
    narrowed["legal"] = np.where(fewer, fewer, views["legal"])
    for name in BASELINES:
        policy = load_policy(name, rules, seed)
        for asked in (views, narrowed):
            actions = policy.choose(asked, policy.next_noise(len(asked)))
            assert (actions >= 0).all() and (asked["legal"] >> actions & 1).all()


def test_shooter_shoots_far_more_moons_than_heuristic():
    shot, usual = (
        first_seats_deals(name, "heuristic", Rules(), 1500)[1].mean()
        for name in ("shooter", "heuristic")
    )
    assert shot > 0.03 and shot > 2.5 * usual


def test_shooter_is_heuristic_when_there_is_no_moon():
    rules = Rules(moon="off")
    views = views_of(rules, 0, 600)
    shooter, heuristic = (load_policy(name, rules) for name in ("shooter", "heuristic"))
    assert (shooter.preferences(views) == heuristic.preferences(views)).all()


def passes(policy, hand, rules="standard"):
    """The three cards that seat 0 passes from this hand."""
    rest = sorted(set(range(52)) - set(parse_cards(hand)))
    game = position([hand, rest[::3], rest[1::3], rest[2::3]], rules=rules, pass_cycle=(1,))
    picks = set()
    for _ in range(3):
        picks.add(name := move(policy, game))
        play(game, name)
    return picks


def test_shooter_passes_its_losers():
    assert passes("shooter", "AKQJ.AKQ2.AK3.A4") == {"2H", "3D", "4C"}


def test_an_unguarded_queen_is_passed_with_its_catchers():
    assert passes("heuristic", "AKQ2.752.963.T84") == {"QS", "KS", "AS"}


def test_a_well_guarded_queen_and_low_spades_are_kept():
    assert passes("heuristic", "Q86432.A2.KJ.432") == {"AH", "KD", "JD"}


def test_a_bonus_card_and_its_catchers_are_not_passed():
    assert passes("heuristic", "432.5432.AKJ.432") == {"AD", "KD", "JD"}
    assert not passes("heuristic", "432.5432.AKJ.432", "omnibus") & {"AD", "KD", "JD"}


def test_ducks_the_queen_with_the_highest_card_that_can():
    game = ending(["KS 2C 2H", "QS 3C 3H", "2S 4C 4H", "AS JS 5S"], "KS QS 2S")
    assert move("heuristic", game) == "JS"


def test_drops_the_queen_under_a_played_ace():
    game = ending(["AS 2C 2H", "QS KS 3S", "2S 4C 4H", "JS 5C 5H"], "AS")
    assert move("heuristic", game) == "QS"


def test_does_not_win_a_trick_with_its_own_queen():
    game = ending(["4S 2C 2H", "5S 3C 3H", "2S 4C 4H", "QS KS 5H"], "4S 5S 2S")
    assert move("heuristic", game) == "KS"


def test_keeps_the_king_back_while_the_queen_may_follow():
    game = ending(["4S 2C 2H", "KS 9S 3H", "QS 4C 4H", "2S 5C 5H"], "4S")
    assert move("heuristic", game) == "9S"


@pytest.mark.parametrize(
    ("rules", "hand", "discard"),
    [
        ("standard", "QS AS AH", "QS"),
        ("standard", "2S AS AH", "AS"),
        ("black_maria", "KS AS AH", "KS"),
    ],
)
def test_discards_the_dearest_card_and_then_its_catchers(rules, hand, discard):
    others = "QS 3H 4H" if "QS" not in hand else "KS 3H 4H"
    game = ending(["2C 5H 6H", hand, others, "3C 7H 8H"], "2C", rules)
    assert move("heuristic", game) == discard


def test_smokes_out_the_queen_only_from_beneath_it():
    rest = ["QS 4C 4D 2H", "3S 5C 5D 3H", "4S 6C 6D 4H"]
    assert move("heuristic", ending(["JS 2S 2C 2D", *rest])) == "JS"
    assert move("heuristic", ending(["AS 2S 2C 2D", *rest])) in ("2C", "2D")


@pytest.mark.parametrize("line", DEAD_SUITS.read_text().splitlines(), ids=range(3))
def test_does_not_lead_a_suit_that_nobody_else_holds_while_points_are_out(line):
    case = json.loads(line)
    views, rules = parse_view(json.dumps(case["view"]), Rules())
    action = load_policy("heuristic", rules).choose(views, np.zeros(1, np.int64))[0]
    assert ACTION_NAMES[action] not in case["avoid"]


def test_leads_a_bonus_card_that_nobody_can_beat_or_follow():
    hands = ["JD 2C 2H", "QS 3C 3H", "2S 4C 4H", "3S 5C 5H"]
    assert move("heuristic", ending(hands, "", "omnibus")) == "JD"


def test_takes_a_bonus_card_when_last_to_play():
    hands = ["2D 2C 2H", "JD 3C 3H", "3D QS 4H", "AD 4D 5H"]
    assert move("heuristic", ending(hands, "2D JD 3D", "omnibus")) == "AD"


def test_does_not_chase_a_bonus_card_into_the_queen():
    hands = ["JD 2C 2H", "QS 3C 3H", "3D 4C 4H", "AD 4D 5H"]
    assert move("heuristic", ending(hands, "JD QS 3D", "omnibus")) == "4D"


def test_does_not_chase_a_bonus_card_ahead_of_a_void_seat_while_the_queen_is_out():
    hands = ["KD JD 2H 2C", "AD 4D 3D 3H", "QS 4C 5C 4H", "2D 5D 6C 5H"]
    assert move("heuristic", ending(hands, "KD 3D 4C 2D JD", "omnibus")) == "4D"


def test_stops_a_moon_with_its_last_high_heart():
    hands = ["AC KC KH 2C", "QS 2H 6H 2D", "3H 4H 7H 3D", "3C 4C AH 5H"]
    game = ending(hands, "AC QS 3H 3C KC 2H 4H 4C KH 6H 7H")
    assert move("heuristic", game) == "AH"


def test_does_not_discard_the_heart_that_stops_a_moon():
    hands = ["AC KC QC KH", "QS 2H 6H 2D", "3H 4H 7H 3D", "3C 4C AH 9D"]
    game = ending(hands, "AC QS 3H 3C KC 2H 4H 4C QC 6H 7H")
    assert move("heuristic", game) == "9D"


@pytest.mark.parametrize(("scores", "choice"), [([0, 0, 0], "add"), ([60, 0, 0], "subtract")])
def test_adds_a_moon_only_if_that_leaves_it_in_the_lead(scores, choice):
    game = ending(["AH", "QS", "2H"], "AH QS 2H", moon="choose", scores=scores)
    assert move("heuristic", game) == choice


def test_counts_a_rebate_when_choosing_the_moon():
    game = ending(["AH", "QS", "2H"], "AH QS 2H", moon="choose", scores=[9, 35, 0], rebates="50:0")
    assert move("heuristic", game) == "subtract"


def test_random_is_uniform_over_the_legal_actions():
    policy, views = load_policy("random", seed=0), views_of(Rules(), 0, 1)
    actions = policy.choose(np.repeat(views, 26_000), policy.next_noise(26_000))
    shares = np.bincount(actions, minlength=52) / 26_000
    assert np.abs(shares - policy.preferences(views)[0]).max() < 0.007
