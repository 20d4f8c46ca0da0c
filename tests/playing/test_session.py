import pytest

from hearts_env import Game, HeartsError, IllegalActionError, parse_cards
from hearts_env.playing.resuming import code_named_by
from hearts_env.playing.session import Session
from hearts_env.records import load_records
from tests.playing.games import any_move, hinted_move, moon_game, play_to_the_end, session_for
from tests.support import position, random_rules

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
    assert (len(scored.trick.plays), scored.status) == (4, "Moon shot by You")
    assert [seat.score for seat in scored.seats] == [0, 26, 26, 26]
    assert scenes[-1].deal == 2


@pytest.mark.parametrize(
    ("cards", "message"),
    [
        ("QS AH", "Choose 3 cards, not 2"),
        ("QS AH 2C", "2C is illegal: that card is not in the hand"),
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
