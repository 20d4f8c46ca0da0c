import pytest

from hearts_env import Game
from hearts_env.playing.session import Session
from tests.playing.games import moon_game, session_for
from tests.web.pages import cards_in, click, played_badly, press, settle


def double_click(page, selector):
    """Slowly enough for the first click to have its effect."""
    page.locator(selector).hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        settle(page)


def test_take_back_undoes_one_move_and_a_second_enter_plays_no_card(page, sit_down, tmp_path):
    session = sit_down(played_badly(session_for(moon_game(), tmp_path), 3))
    double_click(page, "#take-back")
    assert len(session.game.hand(0)) == 11
    page.focus("#take-back")
    press(page, "Enter")
    assert page.evaluate("document.activeElement.id") == "take-back"
    press(page, "Enter", "Enter")
    assert len(session.game.hand(0)) == 13
    page.focus("#hint")
    press(page, "Enter", "Enter")
    assert len(session.game.hand(0)) == 13
    press(page, "ArrowRight", "Enter")
    assert len(session.game.hand(0)) == 12


def test_a_second_click_never_answers_the_dialog_that_the_first_opened(page, sit_down, tmp_path):
    sit_down(session_for(moon_game(), tmp_path))
    page.click("#change-match")
    page.locator("#deal").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert page.is_visible("#setup") and len(list(tmp_path.iterdir())) == 1


def test_a_pass_that_is_taken_back_stays_picked(page, sit_down, tmp_path):
    session = sit_down(played_badly(session_for(Game(seed=5), tmp_path), 1))
    passed = session.scene().seats[0].passed
    click(page, "#take-back")
    assert cards_in(page, "#hand .picked") == passed and page.is_enabled("#pass")


def test_new_match_cuts_short_the_cards_that_are_being_shown(page, sit_down, tmp_path):
    page.clock.install(time=0)
    session = sit_down(session_for(moon_game(), tmp_path))
    page.select_option("#pace", "1")
    page.clock.pause_at(10**6)
    page.locator("#hand [data-card='2C']").dispatch_event("click")
    page.wait_for_selector("#trick .card", state="attached")
    page.locator("#change-match").dispatch_event("click")
    page.clock.run_for(50)
    page.wait_for_selector("#setup[open]", timeout=5000)
    page.locator("#deal").dispatch_event("click")
    page.wait_for_selector("#hand .card >> nth=12")
    assert len(list(tmp_path.iterdir())) == 2 and not session.can_take_back


def test_mixed_opponents_fit_a_smaller_table_whose_rules_say_how_they_differ(
    page, sit_down, tmp_path
):
    opponents = ["heuristic", "level:3", "random"]
    session = sit_down(Session(Game(seed=0), opponents, coach="random", path=tmp_path / "g.json"))
    assert "Unlike" not in page.inner_text("#rules")
    page.click("#change-match")
    page.select_option("#setup-variant", "black_maria")
    freedoms = "may be played on the first trick. Hearts may be led at any time."
    assert freedoms in page.inner_text("#setup-rules")
    page.click("#deal")
    page.wait_for_selector("#variant:has-text('Black Maria')")
    assert page.locator(".side .name").all_inner_texts() == ["heuristic", "Learner"]
    assert freedoms in page.inner_text(".rule:has-text('Unlike ordinary Hearts')")
    while not session.game.state.public.hearts_broken:
        played_badly(session, 1)
    page.reload()
    settle(page)
    assert "broken" not in page.inner_text("#heading")


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ({"pass_cycle": [1], "pass_count": "dealer", "dealer": 0}, "You chose a pass of 4 cards"),
        ({"moon": "choose"}, "You chose taking the moon off one's own total"),
    ],
)
def test_a_choice_that_is_no_card_is_told_in_words(rules, words, page, sit_down, tmp_path):
    session = session_for(moon_game(deals=1, **rules), tmp_path)
    while not session.game.over:
        played_badly(session, 1)
    sit_down(session)
    page.click("#review-match")
    page.wait_for_selector("#close-review")
    press(page, *(["Home"] if "dealer" in rules else ["End", "ArrowUp"]))
    assert words in page.inner_text("#verdict")
    assert words.removeprefix("You chose ") in page.inner_text(".options .chosen")
