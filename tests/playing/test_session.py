import copy

import pytest

from hearts_env import Game, HeartsError, IllegalActionError, Rules, load_policy, parse_cards
from hearts_env.playing.resuming import code_named_by
from hearts_env.playing.session import Session
from hearts_env.playing.timeline import is_settled
from hearts_env.records import load_records
from tests.playing.games import any_move, hinted_move, moon_game, play_to_the_end, session_for
from tests.support import play_randomly, position, random_rules

HANDS = "Q.AKQJT987654..A .2..KQJT98765432 ..AKQJT98765432. AKJT98765432.3.."


@pytest.mark.parametrize("seed", range(12))
def test_hints_play_any_rules_to_the_end_and_every_move_is_saved(seed, tmp_path):
    session = session_for(Game(random_rules(seed, max_deals=2), seed=seed), tmp_path)
    while not session.game.over:
        assert session.move(hinted_move(session))[-1] == session.scene()
        assert session.game.over or session.game.turn == 0
    assert load_records(session.path) == [session.record()]


def test_a_deals_last_trick_and_score_are_shown_before_the_next_deal(tmp_path):
    session = session_for(moon_game(), tmp_path)
    for _ in range(13):
        scenes = session.move(any_move(session))
    (scored,) = [scene for scene in scenes if scene.finished]
    assert (len(scored.trick.plays), scored.status) == (4, "You shot the moon")
    assert [seat.score for seat in scored.seats] == [0, 26, 26, 26]
    assert scenes[-1].deal == 2


@pytest.mark.parametrize(
    ("cards", "message"),
    [
        ("QS AH", "Choose 3 cards, not 2"),
        ("QS AH 2C", "You cannot pass 2♣: you do not hold it"),
    ],
)
def test_a_bad_pass_picks_no_card(cards, message, tmp_path):
    session = session_for(position(HANDS, pass_cycle=[1]), tmp_path)
    before = session.scene()
    with pytest.raises(IllegalActionError, match=message):
        session.move(parse_cards(cards))
    assert session.scene() == before


def test_an_opponent_that_fails_leaves_the_game_as_it_was(tmp_path):
    session = session_for(moon_game(), tmp_path, opponent=lambda observation: 0)
    with pytest.raises(IllegalActionError, match="Policy"):
        session.move(parse_cards("2C"))
    assert session.record().steps == load_records(session.path)[0].steps == 0


def test_hints_do_not_change_how_the_opponents_play(tmp_path):
    records = []
    for asks in (False, True):
        path = tmp_path / f"{asks}.json"
        session = Session(Game(deals=1, seed=0), ["random"], coach="random", path=path, seed=0)
        while not session.game.over:
            if asks:
                session.hint()
            session.move(any_move(session))
        records.append(session.record())
    assert records[0] == records[1]


def test_each_opponent_takes_its_own_seat(tmp_path):
    def lowest(observation):
        return int(observation["action_mask"].argmax())

    def highest(observation):
        return int(observation["action_mask"].nonzero()[0][-1])

    session = Session(moon_game(), [lowest, highest, lowest], path=tmp_path / "game.json")
    trick = session.move(parse_cards("2C"))[-1].trick
    assert trick.plays == [(0, "2C"), (1, "2D"), (2, "AH"), (3, "2S")]


def test_no_record_is_ever_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    session = play_to_the_end(session_for(Game(deals=1, seed=0), tmp_path))
    finished = session.record()
    with pytest.raises(HeartsError, match="exists already"):
        session_for(Game(), tmp_path)
    session.next_match()
    for _ in range(2):
        Session(Game(), ["random"])
    assert load_records(tmp_path / "game.json") == [finished]
    assert len(list(tmp_path.iterdir())) == 4


@pytest.mark.parametrize("seed", range(6))
def test_moves_are_taken_back_across_deals_and_each_is_noted(seed, tmp_path):
    session, before = session_for(Game(random_rules(seed, deals=2), seed=seed), tmp_path), []
    while not session.game.over:
        before.append((session.scene(), session.record().steps, hinted_move(session)))
        session.move(before[-1][2])
    whole = session.record()
    for scene, _, _ in reversed(before):
        session.take_back()
        assert session.scene() == scene
    with pytest.raises(HeartsError, match="no move to take back"):
        session.take_back()
    for _, _, move in before:
        session.move(move)
    (record,) = load_records(session.path)
    assert (record.deals, record.take_backs) == (whole.deals, (before[0][1],) * len(before))


def test_a_take_back_stays_noted_when_the_game_is_resumed(tmp_path):
    first = session_for(moon_game(), tmp_path)
    first.move(parse_cards("2C"))
    first.take_back()
    session_for(first.record().replay(), tmp_path, resumed=first.record(), in_place=True)
    assert load_records(first.path)[0].take_backs == (0,)


@pytest.mark.parametrize(
    "rules",
    [
        {},
        {"points": "QS:13,JD:-10"},
        {"points": "QS:13", "sun": True, "teams": True},
        {"points": "QS:13", "moon": "off", "no_tricks_bonus": -5},
    ],
    ids=str,
)
def test_no_way_of_playing_on_changes_a_settled_deal(rules):
    settled = 0
    for seed in range(60):
        game = Game(deals=1, seed=seed, first_trick_points=True, pass_cycle=[0], **rules)
        while not game.over and not is_settled(game.states, game.rules):
            play_randomly(game, seed, steps=1)
        settled += not game.over
        ends = {tuple(play_randomly(copy.deepcopy(game), way).scores) for way in range(6)}
        assert len(ends) == 1
    assert settled > 3


@pytest.mark.parametrize("moon", ["add", "choose"])
def test_skipping_plays_out_the_deal_and_no_further(moon, tmp_path):
    game = moon_game(points="3H:1", moon=moon)
    session = session_for(game, tmp_path, lambda seen: int(seen["action_mask"].argmax()))
    while not session.can_skip:
        session.move(any_move(session))
    assert session.scene().seats[0].card_count > 1
    scenes = session.skip()
    assert scenes[0].seats[0].tricks == 13 and scenes[-1] == session.scene()
    assert scenes[-1].phase == ("moon" if moon == "choose" else "play")
    assert len(session.game.hand(0)) == (0 if moon == "choose" else 13)


def test_a_new_match_that_cannot_start_leaves_the_old_one(tmp_path):
    game = moon_game()
    session = Session(game, [load_policy("random", game.rules)], path=tmp_path / "game.json")
    with pytest.raises(HeartsError, match=r"cannot play Black Maria\. Choose other opponents"):
        session.next_match(Rules.preset("black_maria"))
    session.move(parse_cards("2C"))
    assert [path.name for path in tmp_path.iterdir()] == ["game.json"]


def test_two_windows_on_one_record_cannot_undo_each_others_moves(tmp_path):
    first = session_for(moon_game(), tmp_path)
    record = first.record()
    second = session_for(record.replay(), tmp_path, resumed=record, in_place=True)
    second.move(parse_cards("2C"))
    with pytest.raises(HeartsError, match="has changed"):
        first.move(parse_cards("2C"))
    assert load_records(first.path) == [second.record()]


@pytest.mark.parametrize("name", ["search:40", "search:3", "openspiel:ismcts", "runs/a+search:9"])
def test_our_own_policies_need_no_leave(name):
    assert code_named_by(name) is None


def test_the_champion_takes_over_from_a_coach_that_cannot_play_a_new_match(tmp_path):
    session = Session(Game(seed=0), coach=load_policy("heuristic"), path=tmp_path / "game.json")
    session.next_match(Rules.preset("black_maria"), "random")
    assert session.company.description == "Opponents: random. Coach: champion."
