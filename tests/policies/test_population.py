import collections
import shutil

import numpy as np
import pytest

import hearts_env
from hearts_env import (
    HeartsError,
    Population,
    Tables,
    evaluate,
    exploitability,
    load_policy,
    observation_blocks,
)
from hearts_env.nn.catalogue import find_checkpoint
from hearts_env.policies.mixed import MixedPolicy
from tests.policies.remembering import Counter
from tests.small_games import deck_of


def lowest(observation):
    return observation["action_mask"].argmax()


def highest(observation):
    return np.flatnonzero(observation["action_mask"])[-1]


def test_members_are_drawn_by_their_weights_for_each_seat_alike_in_every_seating():
    population = Population({"random": 1, "heuristic": 3, "shooter": 0})
    result = evaluate("level:2", population, deals=600, seats=1, per_deal=True)
    drawn = np.array([[row[f"member_{s}"] for s in range(4)] for row in result["per_deal"]])
    by_deal = drawn.reshape(600, 4, 4)
    assert ((by_deal == by_deal.max(axis=1, keepdims=True)) | (by_deal == -1)).all()
    seats = by_deal.max(axis=1)
    assert set(seats.ravel()) == {0, 1} and seats.mean() == pytest.approx(0.75, abs=0.03)
    assert abs(np.corrcoef(seats.T)[0, 1]) < 0.12
    assert [(m["name"], m["weight"]) for m in result["b"]["members"]][1] == ("heuristic", 0.75)
    assert result["edge"] == evaluate("level:2", population, deals=600, seats=1, workers=1)["edge"]


def test_a_population_of_one_plays_as_its_member():
    results = (evaluate(a, "random", deals=200) for a in ("level:3", Population(["level:3"])))
    assert len({(result["edge"], *result["ci95"]) for result in results}) == 1


def test_a_member_keeps_its_seat_through_a_match_and_labels_its_moves(tmp_path):
    pytest.importorskip("pyarrow")
    population, rules = Population([lowest, highest]), {"deals": 2}
    evaluate(population, population, matches=2, rules=rules, record=tmp_path / "games")
    hearts_env.write_dataset(tmp_path / "recorded", records=tmp_path / "games")
    hearts_env.write_dataset(tmp_path / "played", population, matches=6, rules=rules)
    for name in ("recorded", "played"):
        data, held = hearts_env.load_dataset(tmp_path / name), collections.defaultdict(set)
        for row, (match, seat, policy) in enumerate(
            zip(*map(data.get, ("match", "seat", "policy")), strict=True)
        ):
            held[match, seat].add(policy)
            assert data["action"][row] == globals()[policy](
                {"action_mask": data["action_mask"][row]}
            )
        assert set(map(frozenset, held.values())) == {frozenset(["lowest"]), frozenset(["highest"])}


def test_on_its_own_its_state_is_who_was_drawn_and_what_they_remember():
    policy, tables = load_policy(Population([highest, Counter()]), seed=0), Tables(40, seed=0)
    batch, first = tables.reset(), policy.initial_state(40)
    actions, state = policy.act(batch.observation, batch.action_mask, first)
    counting = state["member"] == 1
    assert 10 < counting.sum() < 30 and (state["1"] == counting).all() and not first["1"].any()
    assert ((actions == batch.action_mask.argmax(axis=1)) == counting).all()


def test_a_mixtures_nash_conv_allows_for_what_a_members_first_card_gives_away():
    """In a deck of one suit, a seat's first card shows whether it plays low or high."""
    rules = deck_of("2C 3C 4C 5C 6C 7C 8C 9C TC", points={"3C": 1, "7C": 2, "9C": 1})
    rules = rules.replace(
        opening="left_of_dealer", first_trick_points=True, must_break_hearts=False
    )
    members, blocks = [load_policy(p, rules) for p in (lowest, highest)], observation_blocks(3)

    def behaviour(observations, masks, informed=True):
        low, high = (np.eye(52)[member.act(observations, masks)] for member in members)
        played = observations[:, blocks["played_by"]][:, :52]
        known = played.any(axis=1) & informed
        share = np.where(known, played.argmax(axis=1) < low.argmax(axis=1), 0.25)[:, None]
        return share * low + (1 - share) * high

    mixed = exploitability(Population({lowest: 1, highest: 3}), rules)
    assert mixed == pytest.approx(exploitability(MixedPolicy(behaviour, rules), rules))
    afresh = MixedPolicy(lambda *rows: behaviour(*rows, informed=False), rules)
    assert mixed != pytest.approx(exploitability(afresh, rules), abs=1e-3)


@pytest.mark.parametrize(
    "text",
    [
        b'heuristic = 1\n"level:3" = 3\n',
        b'\xef\xbb\xbfversion = 1\r\n[population]\r\nHeuristic = 0.5\r\n" level:3" = 1.5',
    ],
)
def test_a_file_gives_the_population_that_python_does(tmp_path, text):
    (tmp_path / "a.toml").write_bytes(text)
    given = f"population:{tmp_path / 'a.toml'}", Population({"heuristic": 1, "level:3": 3})
    assert len({evaluate(each, "random", deals=30)["edge"] for each in given}) == 1


def test_a_file_finds_what_is_beside_it_and_runs_no_code_unasked(tmp_path):
    shutil.copytree(find_checkpoint("champion_fast").folder, tmp_path / "own")
    (tmp_path / "a.toml").write_text('"own+sampled" = 1\n"population:b.toml" = 1')
    (tmp_path / "b.toml").write_text(f'random = 3\n"{__name__}:lowest" = 1')
    with pytest.raises(HeartsError, match=r"b\.toml.*would import"):
        load_policy(f"population:{tmp_path / 'a.toml'}")
    policy = load_policy(f"population:{tmp_path / 'a.toml'}", trust_code=True)
    assert policy.weights.tolist() == [0.5, 0.375, 0.125]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a member"),
        ("random = 0", "above 0"),
        ("random = -1", "from 0 up"),
        ("random = nan", "from 0 up"),
        ("random = true", "from 0 up"),
        ('random = "1"', "from 0 up"),
        ("level:3 = 1", 'such as "level:3" = 2'),
        ("randm = 1", "Did you mean 'random'"),
        ("version = 2\nrandom = 1", "reads version 1"),
        ('"population:a.toml" = 1', "contains itself"),
        ("#" * 2**21, "may have 1,048,576 bytes"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(HeartsError, match=message):
        load_policy(f"population:{tmp_path / 'a.toml'}")


def test_a_sampled_network_plays_by_its_probabilities():
    batch, policy = Tables(1, seed=3).reset(), load_policy("champion_fast+sampled", seed=0)
    rows = batch.observation.repeat(4000, 0), batch.action_mask.repeat(4000, 0)
    shares = np.bincount(policy.act(*rows), minlength=52) / 4000
    assert shares.max() < 0.95
    assert shares == pytest.approx(load_policy("champion_fast").probabilities(*rows)[0], abs=0.03)


def test_a_path_in_a_file_cannot_turn_into_a_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cmd:true").touch()
    (tmp_path / "a.toml").write_text('"./cmd:true" = 1')
    with pytest.raises(HeartsError, match="would start the program"):
        load_policy("population:a.toml")
