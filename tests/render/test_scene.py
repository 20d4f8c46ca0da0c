import dataclasses

import pytest

from hearts_env import Game
from hearts_env.cards import from_set
from hearts_env.render.scene import Viewpoint, display_names
from tests.playing.games import cards_known, cards_named, moon_game, with_hidden_cards_shuffled
from tests.support import play, play_randomly, position, random_rules

HANDS = "Q.AKQJT987654..A .2..KQJT98765432 ..AKQJT98765432. AKJT98765432.3.."


def scene_of(game, seat=0, **keywords):
    return Viewpoint(game.rules, seat, **keywords).scene(game.states)


@pytest.mark.parametrize("seed", range(20))
def test_a_scene_holds_all_that_the_viewer_holds_and_nothing_hidden(seed):
    game = Game(random_rules(seed), seed=seed)
    while not game.over:
        for seat in range(game.rules.players):
            scene = scene_of(game, seat)
            named = cards_named(dataclasses.asdict(scene))
            assert named <= cards_known(game.state, seat)
            assert len(scene.seats[seat].hand) == len(game.hand(seat))
            assert scene == scene_of(with_hidden_cards_shuffled(game, seat, seed), seat)
        play_randomly(game, seed, steps=7)


def test_who_holds_the_two_of_clubs_is_hidden_until_it_is_led():
    game = position(HANDS)
    assert [scene_of(game, seat).turn for seat in range(4)] == [None, 1, None, None]
    assert scene_of(game).status == "Waiting for the opening lead"
    assert scene_of(play(game, "2C")).turn == 2


def test_show_all_opens_every_hand():
    scene = scene_of(position(HANDS), show_all=True)
    assert [len(seat.hand) for seat in scene.seats] == [13] * 4
    assert scene.legal == ["2C"]


def test_a_full_trick_stays_with_its_winner_until_the_next_lead():
    game = position(HANDS, "2C 2D 2S AC QS 2H 3D AS")
    scene = scene_of(game)
    assert scene.trick.plays == [(0, "QS"), (1, "2H"), (2, "3D"), (3, "AS")]
    assert (scene.trick.winner, scene.trick.points) == (3, 14)
    assert (scene.seats[3].taken, scene.seats[3].points) == (["QS", "2H"], 14)
    later = scene_of(play(game, "3S"))
    assert (later.trick.plays, later.trick.winner) == ([(3, "3S")], None)
    assert later.last_trick == scene.trick


@pytest.mark.parametrize(
    ("players", "offset", "direction"),
    [
        (3, -1, "to the right"),
        (4, 1, "to the left"),
        (4, 2, "across"),
        (4, 0, None),
        (5, 2, "two seats to the left"),
        (6, -2, "two seats to the right"),
        (6, 3, "across"),
    ],
)
def test_the_pass_is_named_by_where_it_goes(players, offset, direction):
    assert scene_of(Game(players=players, pass_cycle=[offset])).pass_direction == direction


def test_a_moon_is_shown_as_scored():
    scene = scene_of(play_randomly(moon_game(deals=1)))
    assert [seat.points for seat in scene.seats] == [0, 26, 26, 26]
    assert (scene.shooter, scene.winners, scene.deal) == (0, [0], 1)


@pytest.mark.parametrize("steps", [3, 52])
def test_nobody_wins_a_forfeited_match(steps):
    game = play_randomly(moon_game(moon="choose"), steps=steps)
    game.forfeit()
    scene = scene_of(game)
    assert (scene.winners, scene.finished, scene.status) == ([], False, "The match was stopped")


def test_a_second_moon_that_is_forfeited_is_not_shown_as_scored():
    game = play_randomly(moon_game(moon="choose"), steps=53)
    game.set_hands([from_set(hand) for hand in game.history[0].hands])
    play_randomly(game, steps=52).forfeit()
    assert not scene_of(game).finished


def test_names_are_short_distinct_and_printable():
    names = display_names(["bot", "bot", "\x1b[2J\n", "x" * 99, " "], 5)
    assert names == ["bot 0", "bot 1", "\ufffd[2J", "x" * 19 + "…", "Seat 4"]
