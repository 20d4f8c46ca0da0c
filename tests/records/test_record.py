import collections
import copy

import pytest

from hearts_env import Game, HeartsError
from hearts_env.records import Record, record_from_dict, record_to_dict
from tests.support import play_randomly, random_rules


def eventful_rules(seed):
    """Random rules; for a third of the seeds, on a small deck that often misdeals."""
    if seed % 3:
        return random_rules(seed)
    removed = "AKJT9876543.AKQJT98.AKQJT987654.AKQJT987654"
    return random_rules(seed, players=3, removed=removed, points=None, misdeal=True)


def random_game(seed):
    """Whole, part-played and forfeited matches, some from given scores."""
    rules = eventful_rules(seed)
    options = (
        {"scores": [s % rules.sides - 2 for s in range(rules.players)]} if seed % 5 == 0 else None
    )
    game = Game(rules, seed=seed, options=options)
    play_randomly(game, seed, steps=None if seed % 2 else seed % 150)
    if seed % 4 == 0 and not game.over:
        game.forfeit()
    return game


def test_any_match_is_written_read_and_replayed_to_the_same_state():
    met = collections.Counter()
    for game in map(random_game, range(200)):
        record = Record.from_game(game)
        written = record_to_dict(record)
        assert record_from_dict(written) == record
        assert record.scores == game.scores
        replayed = record.replay()
        assert replayed.states["public"].tobytes() == game.states["public"].tobytes()
        assert (replayed.over, replayed.truncated) == (game.over, game.truncated)
        assert replayed.rewards.tolist() == game.rewards.tolist()
        met.update([*written, *(key for deal in written["deals"] for key in deal)])
    assert min(met[key] for key in ("misdeal", "moon", "pass_count", "forfeit")) >= 5


def test_a_part_played_record_goes_on_as_its_game_does():
    for seed in range(60):
        game = play_randomly(Game(eventful_rules(seed), seed=seed), steps=seed)
        replayed = record_from_dict(record_to_dict(Record.from_game(game))).replay()
        assert play_randomly(replayed, 1).history == play_randomly(game, 1).history


def test_replay_stops_at_any_step():
    game, states = Game(seed=0, deals=2), []
    while not game.over:
        states.append(game.states.tobytes())
        game.step(game.legal_actions[-1])
    record = Record.from_game(game)
    assert [record.replay(step).states.tobytes() for step in range(128)] == states
    with pytest.raises(HeartsError, match=r"steps .* from 0 to 128"):
        record.replay(129)


def test_other_play_still_gets_the_recorded_deals():
    game = play_randomly(Game(seed=0, deals=2), steps=64)
    game.set_hands([Game(seed=9).hand(seat) for seat in range(4)])
    record = Record.from_game(play_randomly(game))
    other = play_randomly(copy.deepcopy(record.replay(5)), seed=1)
    assert other.history[0].actions != record.deals[0].actions
    assert other.history[1].hands == record.deals[1].hands
    other.reset(seed=0)
    assert play_randomly(other).history[1].hands != record.deals[1].hands


def test_playing_on_does_not_change_a_record():
    game = play_randomly(Game(seed=0), steps=10)
    record = Record.from_game(game)
    play_randomly(game)
    play_randomly(record.replay())
    assert (record.steps, record.scores) == (10, [0, 0, 0, 0])


def test_names_are_checked_and_hold_no_control_characters():
    record = Record.from_game(Game(seed=0), ["Zoë 👨\u200d🎨", "\x1b[2J", "a\nb", "\u202e\ud800"])
    assert record.names == ("Zoë 👨\u200d🎨", "\ufffd[2J", "a\ufffdb", "\ufffd\ufffd")
    for names in ("abcd", ["a"], [1, 2, 3, 4], ["a" * 1001] * 4):
        with pytest.raises(HeartsError, match="names"):
            Record.from_game(Game(seed=0), names)
