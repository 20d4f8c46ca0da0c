import numpy as np
import pytest

from hearts_env import HeartsError, Rules, load_policy
from tests.policies.players import ending, first_seats_deals, lower_bound, move, views_of
from tests.support import random_rules


@pytest.mark.parametrize("rules", [Rules(), Rules.preset("black_maria")], ids=repr)
def test_search_beats_heuristic(rules):
    searched, plain = (
        first_seats_deals(name, "heuristic", rules, 300)[0] for name in ("search:200", "heuristic")
    )
    assert lower_bound(searched - plain) > 0


@pytest.mark.parametrize("seed", range(30))
def test_search_is_legal_under_any_rules_and_fixed_by_its_noise(seed):
    rules = random_rules(seed)
    policy, views = load_policy(f"search:{1 + seed}", rules), views_of(rules, seed, 80)
    noise = np.arange(len(views))
    actions = policy.choose(views, noise)
    assert (views["legal"] >> actions & 1).all()
    assert (policy.choose(views[::-1].copy(), noise[::-1]) == actions[::-1]).all()


def test_search_takes_the_queen_when_that_makes_a_moon():
    game = ending(["QS 2H", "2S 3H", "AS 3S"], "QS 2S")
    assert (move("heuristic", game), move("search", game)) == ("3S", "AS")


def test_search_reports_a_view_that_no_deal_fits():
    game = ending(["2C 3C", "2H 2D", "3H 3D", "4C 5C"], "2C 2H 3H")
    policy = load_policy("search", game.rules, first_trick_points=False, points="hearts:1,5C:-1")
    with pytest.raises(HeartsError, match="No deal fits"):
        policy(game.observe(3))


@pytest.mark.parametrize(("name", "playouts"), [("search", 1000), (" Search: 2_000 ", 2000)])
def test_the_budget_follows_the_colon(name, playouts):
    assert load_policy(name).playouts == playouts


@pytest.mark.parametrize("budget", ["0", "-5", "1.5", "lots", "1000001", "9" * 5000])
def test_a_bad_budget_is_refused_with_the_limit(budget):
    with pytest.raises(HeartsError, match="1 to 1,000,000"):
        load_policy(f"search:{budget}")
