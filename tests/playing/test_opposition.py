import pytest

from hearts_env import Game, HeartsError, Population, load_records
from hearts_env.playing.session import Session
from tests.playing.games import any_move, play_to_the_end, session_for
from tests.policies.remembering import Counter, Witness


def test_each_opponent_remembers_its_own_seat_through_the_match(tmp_path):
    play_to_the_end(session_for(Game(seed=1, deals=3), tmp_path, witness := Witness()))
    assert witness.deals_seen >= 3 * 2


@pytest.mark.parametrize("opponent", [Counter(), Population([Counter(), "heuristic", "shooter"])])
def test_a_take_back_or_a_resume_leaves_memory_as_it_was(tmp_path, opponent):
    for name in "abc":
        (tmp_path / name).mkdir()
    straight = play_to_the_end(session_for(Game(seed=2, deals=3), tmp_path / "a", opponent))
    session = session_for(Game(seed=2, deals=3), tmp_path / "b", opponent)
    for _ in range(20):
        detour = session.game.legal_actions[::-1][: session.actions_due]
        for move in (detour, None):
            session.move(move or any_move(session))
        session.take_back()
        session.take_back()
        session.move(any_move(session))
    (record,) = load_records(session.path)
    settings = {"coach": "heuristic", "path": tmp_path / "c" / "game.json", "resumed": record}
    resumed = Session(record.replay(), [opponent], **settings)
    for each in (session, resumed):
        assert play_to_the_end(each).record().actions == straight.record().actions


def test_a_coach_with_memory_is_refused_before_the_match(tmp_path):
    with pytest.raises(HeartsError, match="cannot be a coach"):
        Session(Game(seed=0), ["random"], coach=Counter(), path=tmp_path / "game.json")
