import numpy as np
import pytest

from hearts_env import HeartsError
from hearts_env.cards import QUEEN_OF_SPADES, parse_cards, to_set
from hearts_env.cli.main import main
from hearts_env.evaluation import evaluate, tournament
from hearts_env.records import load_records

PENALTY_CARDS = to_set(parse_cards("Q.AKQJT98765432.."))


@pytest.mark.parametrize("length", [{"deals": 60}, {"matches": 12, "target": 30}], ids=str)
@pytest.mark.parametrize(
    ("players", "partners", "seats", "seatings"),
    [
        (4, "own", "all", 2),
        (6, "own", "all", 6),
        (6, "own", 4, 3),
        (4, "stranger", "all", 4),
        (6, "stranger", "all", 18),
        (6, "stranger", 1, 6),
    ],
)
def test_a_pairs_figures_follow_from_the_games_played(
    tmp_path, players, partners, seats, seatings, length
):
    setting = {"players": players, "teams": True, "partners": partners, "seats": seats}
    result = evaluate("shooter", "random", record=tmp_path / "games", **setting, **length)
    assert (result["partners"], result["seatings"]) == (partners, seatings)
    records, pairs = load_records(tmp_path / "games"), players // 2
    a_seats = np.array([record.names for record in records]) == "shooter"
    per_pair = a_seats.reshape(-1, 2, pairs).sum(axis=1)
    assert set(per_pair.flat) == {0, 2 if partners == "own" else 1}
    scores = np.array([record.scores[:pairs] for record in records])
    lowest = scores == scores.min(axis=1, keepdims=True)
    wins = lowest / lowest.sum(axis=1, keepdims=True)
    ahead = scores[:, :, None] - scores[:, None, :]
    places = 0.5 + (ahead > 0).sum(axis=2) + (ahead == 0).sum(axis=2) / 2
    taken = np.array([record.replay().state.public.taken[:pairs] for record in records])
    shot = taken & PENALTY_CARDS == PENALTY_CARDS
    for side, mine in (("a", per_pair > 0), ("b", per_pair == 0)):
        if "deals" in length:
            means = {"points_per_deal": scores, "moons_shot": shot}
            means["queens_taken"] = taken >> QUEEN_OF_SPADES & 1
            sums = {"moons_conceded": shot & ~mine}
        else:
            means, sums = {"mean_place": places}, {"matches_won": wins * mine}
        for key, values in means.items():
            assert result[side][key] == pytest.approx(np.mean(values, axis=1, where=mine).mean())
        for key, values in sums.items():
            assert result[side][key] == pytest.approx(values.sum(axis=1).mean())
    if "deals" in length:
        assert shot.any() and result["ci95"][0] < result["edge"] < result["ci95"][1]
    else:
        by_pair = wins[per_pair > 0].mean(), wins[per_pair == 0].mean()
        assert result["win_share"] == pytest.approx(by_pair[0] / sum(by_pair))


def test_a_tournament_of_strangers_rates_each_as_the_guest_of_the_others():
    setting = {"rules": "partnership", "partners": "stranger", "deals": 100}
    table = tournament(["random", "heuristic"], **setting)
    good = evaluate("heuristic", "random", **setting)["edge"]
    bad = evaluate("random", "heuristic", **setting)["edge"]
    assert bad < 0 < good != -bad
    assert np.array(table["edges"]) == pytest.approx(np.array([[0, good], [bad, 0]]))
    assert [entry["rating"] for entry in table["ratings"]] == pytest.approx([good / 2, bad / 2])


def test_a_tournament_gives_each_policy_whole_pairs():
    table = tournament(["random", "heuristic"], rules="partnership", deals=100)
    edge = evaluate("heuristic", "random", rules="partnership", deals=100)["edge"]
    assert (table["partners"], table["edges"][0][1]) == ("own", pytest.approx(edge))


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ({"teams": True, "seats": 1}, "'all' or 2, not 1.*whole pairs"),
        ({"teams": True, "players": 6, "seats": 3}, "2 or 4, not 3.*whole pairs"),
        ({"teams": True, "seats": 2, "partners": "stranger"}, "B needs a pair of its own"),
        ({"partners": "stranger"}, "needs rules with teams"),
        ({"teams": True, "partners": "strangers"}, "Did you mean 'stranger'"),
    ],
)
def test_an_impossible_seating_is_refused_with_the_reason(setting, reason):
    with pytest.raises(HeartsError, match=reason):
        evaluate("random", "random", **setting)


@pytest.mark.parametrize("command", ["eval", "tournament"])
@pytest.mark.parametrize(
    ("options", "said"), [("", "Whole pairs"), ("--partners stranger", "Mixed pairs")]
)
def test_the_report_says_which_seating_was_played(capsys, command, options, said):
    assert not main(f"{command} heuristic random --rules partnership --deals 9 {options}".split())
    assert said in capsys.readouterr().out
