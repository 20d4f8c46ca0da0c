import functools
import json
import threading

import numpy as np
import pytest

import hearts_env
from hearts_env import (
    HeartsError,
    IllegalActionError,
    Policy,
    Rules,
    Tables,
    load_policy,
    tournament,
)
from hearts_env.cards import QUEEN_OF_SPADES
from hearts_env.evaluation import duplicate, evaluate
from hearts_env.evaluation.report import comparison_text
from hearts_env.records import load_records
from tests.support import random_rules


def untimed(result):
    for side in "ab":
        del result[side]["seconds_per_decision"]
    return result


def recorded(tmp_path, *policies, **keywords):
    """An evaluation's result and its records, which loading replays move by move."""
    path = tmp_path / f"{len(list(tmp_path.iterdir()))}.jsonl"
    return evaluate(*policies, record=path, **keywords), load_records(path)


def seats_of(record, name):
    return [seat for seat, holder in enumerate(record.names) if holder == name]


class Wanderer:
    """A user's policy with a random stream of its own."""

    def __init__(self):
        self.chance, self.threads = np.random.default_rng(0), set()

    def act(self, observations, masks):
        assert (masks.sum(axis=1) > 1).all(), "A forced move was asked."
        self.threads.add(threading.get_ident())
        return (self.chance.random(masks.shape) * masks).argmax(axis=1)


@pytest.mark.parametrize("seats", [1, 2, "all"])
def test_figures_for_deals_follow_from_the_games_played(tmp_path, seats):
    result, records = recorded(tmp_path, "shooter", "random", deals=25, seats=seats)
    assert len(records) == 25 * result["seatings"] == 25 * {1: 4, 2: 6, "all": 14}[seats]
    points = {}
    for side, name in (("a", "shooter"), ("b", "random")):
        rows = []
        for record in records:
            mine, scores = seats_of(record, name), np.array(record.scores)
            taken = record.replay().state.public.taken[mine]
            shot = (scores == 0) & (scores.sum() == 78)
            queens = taken >> QUEEN_OF_SPADES & 1
            conceded = shot.sum() - shot[mine].sum()
            rows.append([scores[mine].mean(), queens.mean(), shot[mine].mean(), conceded])
        keys = ("points_per_deal", "queens_taken", "moons_shot", "moons_conceded")
        assert [result[side][key] for key in keys] == pytest.approx(np.mean(rows, axis=0))
        points[side] = np.array(rows)[:, 0].reshape(25, -1).mean(axis=1)
    edges = points["b"] - points["a"]
    reach = 2.0639 * edges.std(ddof=1) / 5
    assert result["a"]["moons_shot"] > 0
    assert result["edge"] == pytest.approx(edges.mean())
    assert result["ci95"] == pytest.approx([edges.mean() - reach, edges.mean() + reach], abs=1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_figures_for_matches_follow_from_the_games_played(tmp_path, seed):
    rules = random_rules(seed, teams=False)
    result, records = recorded(tmp_path, "heuristic", "random", rules=rules, matches=3, seats=1)
    scores = np.array([record.scores for record in records])
    mine = np.array([[name == "heuristic" for name in record.names] for record in records])
    lowest = scores == scores.min(axis=1, keepdims=True)
    wins = lowest / lowest.sum(axis=1, keepdims=True)
    ahead = scores[:, :, None] - scores[:, None, :]
    places = 0.5 + (ahead > 0).sum(axis=2) + (ahead == 0).sum(axis=2) / 2
    deals = sum(log.points is not None for record in records for log in record.deals)
    by_seat = wins[mine].mean(), wins[~mine].mean()
    assert result["win_share"] == pytest.approx(by_seat[0] / sum(by_seat))
    assert result["ci95"][0] <= result["win_share"] <= result["ci95"][1]
    assert result["a"]["matches_won"] == pytest.approx(by_seat[0])
    assert result["a"]["mean_place"] == pytest.approx(places[mine].mean())
    assert result["b"]["mean_place"] == pytest.approx(places[~mine].mean())
    assert result["a"]["points_per_deal"] == pytest.approx(scores[mine].sum() / deals)
    assert result["truncated"] == sum(record.replay().truncated for record in records)


def test_every_seating_gets_the_same_cards_and_training_gets_others(tmp_path):
    _, records = recorded(tmp_path, "heuristic", "random", deals=20, seed=3)
    dealt = [tuple(record.deals[0].hands) for record in records]
    assert dealt == [hands for hands in dealt[::14] for _ in range(14)]
    assert len({record.deals[0].deal_index for record in records}) == 4
    tables = Tables(20, deals=1, seed=3)
    tables.reset()
    assert len({*dealt, *map(tuple, tables.states["hands"][:, :4].tolist())}) == 40


@pytest.mark.parametrize("length", [{"deals": 90}, {"matches": 20}, {"until": 0.5}])
def test_the_result_depends_on_neither_workers_nor_chunks(monkeypatch, length):
    expected = untimed(evaluate("shooter", "random", workers=1, **length))
    monkeypatch.setattr(duplicate, "MAX_TABLES", 14 * 7)
    assert untimed(evaluate("shooter", "random", workers=3, **length)) == expected
    assert untimed(evaluate("shooter", "random", seed=1, **length))["ci95"] != expected["ci95"]


@pytest.mark.parametrize(("seats", "other_seats"), [("all", "all"), (2, 2), (1, 3)])
def test_swapping_the_policies_flips_the_result_exactly(seats, other_seats):
    forth = evaluate("heuristic", "random", deals=50, seats=seats)
    back = evaluate("random", "heuristic", deals=50, seats=other_seats)
    assert forth["edge"] == -back["edge"] > 0
    assert forth["ci95"] == [-end for end in reversed(back["ci95"])]
    forth = evaluate("shooter", "random", matches=10, seats=seats)
    back = evaluate("random", "shooter", matches=10, seats=other_seats)
    assert forth["win_share"] == pytest.approx(1 - back["win_share"])


@pytest.mark.parametrize("seats", [1, 2, 3, "all"])
def test_equal_players_share_the_wins_equally_however_many_seats_each_has(seats):
    assert evaluate("heuristic", "heuristic", matches=5, seats=seats)["win_share"] == 0.5


@pytest.mark.parametrize(
    "length", [{"deals": 30}, {"until": 0.55}, {"matches": 30, "target": 20}], ids=str
)
def test_the_interval_covers_equality_in_95_percent_of_comparisons(length):
    results = [
        evaluate("random", "random", seats=1, seed=s, workers=1, **length) for s in range(600)
    ]
    assert 0.93 <= np.mean([not result["significant"] for result in results]) <= 0.97


def test_until_stops_at_the_first_check_that_is_narrow_enough(tmp_path):
    result, records = recorded(tmp_path, "heuristic", "random", until=0.5, seats=1)
    assert result["until_reached"] and np.ptp(result["ci95"]) / 2 <= 0.5
    assert len(records) == 4 * result["deals"]
    earlier = evaluate("heuristic", "random", until=0.5, seats=1, deals=result["deals"] - 50)
    assert not earlier["until_reached"]
    assert "ran out" in comparison_text(earlier)


def test_one_deal_proves_nothing():
    result = evaluate("heuristic", "random", deals=1)
    assert result["ci95"][0] < -20 and result["ci95"][1] > 20
    assert not result["significant"] and "not significant" in comparison_text(result)
    json.dumps(result, allow_nan=False)


def test_deals_that_all_agree_leave_room_for_a_rare_one_that_would_not():
    result = evaluate("heuristic", "heuristic", deals=100, seats=1)
    assert result["edge"] == 0 and not result["significant"]
    assert result["ci95"] == pytest.approx([-0.9416, 0.9416], abs=1e-4)


def test_the_report_names_the_better_policy():
    assert "B (heuristic) is better" in comparison_text(evaluate("random", "heuristic", deals=30))
    assert "A (heuristic) is better" in comparison_text(evaluate("heuristic", "random", matches=30))


def test_a_users_policy_is_asked_from_one_thread_in_a_fixed_order():
    players = Wanderer(), Wanderer()
    alone = evaluate(players[0], "search:40", deals=4, workers=1)
    assert untimed(evaluate(players[1], "search:40", deals=4, workers=4)) == untimed(alone)
    assert players[1].threads == {threading.get_ident()}


def test_a_policy_that_the_caller_loaded_stays_open():
    policy = load_policy("heuristic")
    policy.close = pytest.fail
    assert evaluate(policy, "random", deals=20)["edge"] > 0


@pytest.mark.parametrize("answer", [-1, 0, 99])
def test_an_illegal_action_ends_the_evaluation_and_leaves_no_record(tmp_path, answer):
    class Stubborn(Policy):
        thread_safe = True

        def choose(self, views, noise):
            return np.full(len(views), answer)

    with pytest.raises(IllegalActionError, match="Stubborn"):
        evaluate("random", Stubborn(Rules()), deals=99, workers=2, record=tmp_path / "games.jsonl")
    assert not list(tmp_path.iterdir())


def test_a_record_never_replaces_a_file(tmp_path):
    (path := tmp_path / "games.jsonl").write_text("mine")
    with pytest.raises(HeartsError, match="exists"):
        evaluate("random", "random", deals=10**9, record=path)
    assert path.read_text() == "mine"


@pytest.mark.parametrize(
    "mistake",
    [
        *({"deals": value} for value in (0, 1.5, 10**10)),
        *({"seats": value} for value in (0, 4, "some", True, None)),
        *({"until": value} for value in (0, -1, float("nan"), "0.1")),
        *({"time_limit": value} for value in (0, float("nan"))),
        {"matches": 0},
        {"matches": 1, "deals": 1},
        {"seed": -1},
        {"workers": 0},
    ],
    ids=str,
)
def test_a_bad_argument_is_refused_by_name(mistake):
    with pytest.raises(HeartsError, match=next(iter(mistake)).replace("_", " ")):
        evaluate("random", "cmd:cat", **mistake)


@pytest.mark.parametrize("seats", [1, " 3", "ALL"])
def test_a_result_has_all_that_repeats_it(seats):
    pair = "level:2", "random"
    for run in (functools.partial(evaluate, *pair), functools.partial(tournament, pair)):
        result = run(deals=9, seats=seats, seed=4, rules="spot", moon="off")
        again = run(**{name: result[name] for name in ("deals", "seats", "seed", "rules")})
        assert result["release"] == hearts_env.__version__
        assert result["seats"] == {1: 1, " 3": 3, "ALL": "all"}[seats]
        assert (again.get("ci95"), again.get("edges")) == (result.get("ci95"), result.get("edges"))
