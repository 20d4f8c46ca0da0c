import json

import numpy as np
import pytest

from hearts_env import HeartsError, Rules, cross_play, evaluate, evaluate_table, tournament
from hearts_env.cli.main import main
from hearts_env.evaluation.intervals import Mean

POINTS = np.array(Rules().points)


def minus_points(taken):
    return -(taken @ POINTS)


@pytest.mark.parametrize("length", [{"deals": 60}, {"matches": 8, "target": 40}])
def test_one_against_three_is_the_evaluation_with_one_seat(length):
    players = evaluate_table(["shooter", *["heuristic"] * 3], **length)["players"]
    pair = evaluate("shooter", "heuristic", seats=1, **length)
    assert players[0]["margin"] == pytest.approx(pair["edge"])
    assert sum(player["margin"] for player in players) == pytest.approx(0)
    assert players[0]["moons_shot"] == pair["a"]["moons_shot"]
    if "matches" in length:
        assert players[0]["win_share"] == pair["a"]["matches_won"]
        assert sum(player["win_share"] for player in players) == pytest.approx(1)
    else:
        assert players[0]["ci95"] == pytest.approx(pair["ci95"])


def test_the_order_round_the_table_counts_and_its_start_does_not():
    field = ["heuristic", "shooter", "level:8", "champion_fast"]
    field[2] = lambda observation: observation["action_mask"].argmax()

    def margins(*order):
        players = evaluate_table([field[place] for place in order], deals=20)["players"]
        return [players[order.index(place)]["margin"] for place in range(4)]

    assert margins(0, 1, 2, 3) == margins(2, 3, 0, 1) != margins(0, 3, 2, 1)


@pytest.mark.parametrize("players", [4, 6])
def test_a_cell_of_cross_play_is_that_pair_at_a_table(players):
    field, setting = (
        ["heuristic", "shooter"],
        {"rules": "partnership", "players": players, "deals": 40},
    )
    result = cross_play(field, against="champion_any_rules", **setting)
    others = ["champion_any_rules"] * (players // 2 - 1)
    for row, column in np.ndindex(2, 2):
        seats = evaluate_table([field[row], *others, field[column], *others], **setting)["players"]
        assert result["margins"][row][column] == pytest.approx(seats[0]["margin"])
        assert result["ci95"][row][column] == pytest.approx(seats[players // 2]["ci95"])
    column = cross_play(field, partners={"x": "shooter"}, against="champion_any_rules", **setting)
    assert column["margins"] == [row[1:] for row in result["margins"]]
    assert column["columns"][0]["name"] == "x"


def test_a_tournament_gives_both_payoffs_of_a_lone_seat():
    field = ["heuristic", "random"]
    payoffs = tournament(field, deals=50, seats=1)["payoffs"]
    for a, b in ((0, 1), (1, 0)):
        assert payoffs[a][b] == evaluate(field[a], field[b], deals=50, seats=1)["edge"]


def test_a_reward_of_minus_the_points_gives_the_usual_figures():
    pair, setting = ["level:2", "random"], {"moon": "off", "seed": 3}
    for figures in (
        lambda **more: evaluate(*pair, deals=30, **more)["ci95"],
        lambda **more: evaluate(*pair, matches=3, **more)["edge"],
        lambda **more: tournament(pair, deals=30, **more)["ratings"][0]["ci95"],
        lambda **more: evaluate_table(pair * 2, matches=9, target=40, **more)["players"][1]["ci95"],
    ):
        assert figures(reward=minus_points, **setting) == pytest.approx(figures(**setting))


def test_a_reward_sees_who_took_which_card():
    result = evaluate(
        "heuristic", "random", deals=40, reward=lambda taken: taken[..., 49], per_deal=True
    )
    assert result["a"]["reward_per_deal"] == pytest.approx(result["a"]["queens_taken"])
    assert result["edge"] == pytest.approx(np.mean([row["edge"] for row in result["per_deal"]]))
    assert result["edge"] < 0 and "reward per deal" in result.report()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda rewards: rewards[:, 0], r"shape \[14, 4\], one for each seat, not \[14\]"),
        (lambda rewards: None, "not None"),
        (lambda rewards: rewards * np.nan, "finite"),
    ],
)
def test_a_wrong_reward_is_refused_and_the_finished_deals_are_kept(fault, message):
    calls = []

    def reward(taken):
        calls.append(len(taken))
        return minus_points(taken) if len(calls) < 3 else fault(minus_points(taken))

    with pytest.raises(HeartsError, match=message) as raised:
        evaluate("heuristic", "random", deals=100, reward=reward)
    assert raised.value.partial_result["deals"] == 2


def test_the_interval_of_a_ratio_covers_it_in_95_percent():
    random, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        sizes = random.integers(5, 15, 40)
        low, high = Mean(1, -9, 9).plus(random.poisson(2 * sizes), sizes).interval()
        covered += low <= 2 <= high
    assert 930 < covered < 970


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: evaluate_table(["random"] * 3), "need 4 policies"),
        (lambda: cross_play(["random"], rules="standard"), "rules with teams"),
        (lambda: cross_play([]), "from 1 to 256"),
        (lambda: evaluate("random", "random", reward="points"), "function of the cards taken"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(HeartsError, match=message):
        call()


def test_the_commands_report_as_python_does(tmp_path, capsys):
    pytest.importorskip("matplotlib")
    field = ["heuristic", "random", "shooter", "level:2"]
    assert main(["table", *field, "--matches=2", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)["players"]
    assert printed[2]["win_share"] == evaluate_table(field, matches=2)["players"][2]["win_share"]
    assert main(["table", *field, "--deals=5", f"--reward={__name__}:minus_points"]) == 0
    assert "C: shooter" in capsys.readouterr().out
    assert main(["crossplay", *field[:2], "--deals=5", f"--plot={tmp_path / 'a.png'}"]) == 0
    assert f"{cross_play(field[:2], deals=5)['margins'][0][1]:+.2f}" in capsys.readouterr().out
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
