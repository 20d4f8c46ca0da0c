import copy
import pickle
import subprocess
import sys
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import render_test

import hearts_env
from hearts_env import Game, HeartsError
from hearts_env.render import renderer
from hearts_env.render.renderer import Renderer
from hearts_env.render.scene import Viewpoint
from tests.playing.games import with_hidden_cards_shuffled
from tests.support import play_randomly, position, preset_variants

pygame = pytest.importorskip("pygame")

NAME = "hearts_env/Hearts-v0"
ONE_SUIT_EACH = "AKQJT98765432... ...AKQJT98765432 ..AKQJT98765432. .AKQJT98765432.."


@pytest.fixture(autouse=True)
def no_screen_and_no_waiting(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(renderer, "time", SimpleNamespace(monotonic=float, sleep=float))


def frame(drawer, game, viewer):
    return drawer.render(game.states, game.rules, viewer)


def test_text_shows_the_hand_its_legal_cards_the_trick_and_the_scores():
    hands = "Q.AKQJT987654..A .2..KQJT98765432 ..AKQJT98765432. AKJT98765432.3.."
    game = position(hands, "2C 2D 2S", scores=[20, 40, 55, 70])
    assert frame(Renderer("ansi"), game, 0).splitlines() == [
        "Deal 1 · no pass",
        "          score  deal  tricks  hand",
        "> Seat 0     20     0       0  [A♣]  Q♠  4♥ 5♥ 6♥ 7♥ 8♥ 9♥ 10♥ J♥ Q♥ K♥ A♥",
        "  Seat 1     40     0       0  12 cards",
        "  Seat 2     55     0       0  12 cards",
        "  Seat 3     70     0       0  12 cards",
        "This trick: Seat 1 2♣, Seat 2 2♦, Seat 3 2♠",
        "Seat 0 to play",
    ]


def test_a_deals_last_trick_is_shown_until_the_next_deal_has_one():
    env = hearts_env.env(render_mode="ansi", pass_cycle=[0])
    env.reset(seed=0, options={"hands": ONE_SUIT_EACH})
    frames = []
    for _ in range(56):
        env.step(env.game.legal_actions[0])
        frames.append(env.render().splitlines())
    line = "Last trick of deal 1: Seat 1 A♣, Seat 2 A♦, Seat 3 A♥, Seat 0 A♠ → Seat 1 (+1)"
    assert [step for step, lines in enumerate(frames, 1) if line in lines] == [52, 53, 54, 55]


@pytest.mark.parametrize("players", [3, 4, 5, 6])
def test_the_closing_trick_is_the_one_that_a_single_deal_ends_on(players):
    def scene(deals):
        game = Game(players=players, deals=deals, seed=2, options={"deal_index": 0})
        while game.history[0].points is None:
            game.step(game.legal_actions[-1])
        return Viewpoint(game.rules).scene(game.states, look_back=True)

    assert scene(deals=2).closing_trick == scene(deals=1).last_trick


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_a_learner_is_shown_the_last_trick_of_the_deal_before(mode):
    def frame_after_keeping(rank):
        env = gymnasium.make(NAME, render_mode=mode, seat=0, pass_cycle=[0, 1])
        env.reset(seed=0, options={"hands": ONE_SUIT_EACH})
        for spade in sorted(range(13), key=lambda spade: spade == rank):
            env.step(39 + spade)
        return env.render()

    assert not np.array_equal(frame_after_keeping(0), frame_after_keeping(1))


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
@pytest.mark.parametrize("rules", [r for r in preset_variants() if r.hand_size > 3], ids=repr)
def test_hidden_cards_change_a_frame_only_if_all_are_shown(mode, rules):
    game = Game(rules, deals=1, seed=1)
    own, every = Renderer(mode), Renderer(mode, show_all=True)
    for steps in (2, 25):
        twin = with_hidden_cards_shuffled(play_randomly(game, steps=steps), 1, seed=0)
        assert np.array_equal(frame(own, game, 1), frame(own, twin, 1))
        assert not np.array_equal(frame(every, game, 1), frame(every, twin, 1))
    before = frame(own, game, 1)
    assert not np.array_equal(before, frame(own, play_randomly(game), 1))


def test_seats_keep_their_places_whoever_is_looking():
    game, every = play_randomly(Game(seed=0), steps=18), Renderer("rgb_array", show_all=True)
    assert np.array_equal(frame(every, game, 0), frame(every, game, 3))


def test_pettingzoos_render_test_passes():
    render_test(hearts_env.env)


@pytest.mark.parametrize("mode", renderer.RENDER_MODES)
def test_an_environment_that_has_drawn_can_be_copied_and_pickled(mode):
    env = hearts_env.env(render_mode=mode)
    env.reset(seed=0)
    drawn = env.render()
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        assert np.array_equal(twin.render(), drawn)
    env.close()


def test_the_window_shows_the_picture_and_stays_closed_once_closed():
    game, window = Game(seed=0), Renderer("human")
    frame(window, game, 0)
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    assert np.array_equal(shown, frame(Renderer("rgb_array"), game, 0))
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    frame(window, game, 0)
    frame(window, game, 0)
    assert not pygame.display.get_init()


def test_text_needs_no_pygame():
    code = (
        "import sys, hearts_env; env = hearts_env.env(render_mode='ansi'); env.reset();"
        "env.render(); env.close(); sys.exit('pygame' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_picture_without_pygame_says_what_to_install(monkeypatch):
    monkeypatch.delitem(sys.modules, "hearts_env.render.picture", raising=False)
    monkeypatch.setitem(sys.modules, "pygame", None)
    with pytest.raises(HeartsError, match="pip install pygame-ce"):
        frame(Renderer("rgb_array"), Game(), 0)


def test_record_video_films_an_episode(tmp_path):
    moviepy = pytest.importorskip("moviepy")
    env = gymnasium.make("hearts_env:hearts_env/Hearts-v0", render_mode="rgb_array", deals=1)
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "films"), lambda episode: True)
    (_, info), frames, ended = env.reset(seed=0), 1, False
    while not ended:
        _, _, ended, _, info = env.step(int(info["action_mask"].argmax()))
        frames += 1
    last = env.unwrapped.render()
    env.close()
    with moviepy.VideoFileClip(next((tmp_path / "films").glob("*.mp4"))) as film:
        filmed = list(film.iter_frames())
    assert len(filmed) == frames
    errors = [np.abs(still.astype(int) - last).mean() for still in filmed]
    assert errors[-1] == min(errors) < 4
