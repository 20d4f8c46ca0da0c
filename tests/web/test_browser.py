import pytest

from hearts_env import Game
from hearts_env.cards import ACTION_NAMES, CARD_NAMES
from hearts_env.cli.main import main
from hearts_env.records import Record, load_records, save_records
from tests.playing.games import HOSTILE_NAMES, any_move, moon_game, session_for
from tests.support import play_randomly


def settle(page):
    page.wait_for_selector("#table[aria-busy=false], dialog[open]")


def click(page, selector):
    # Near the left edge, as the next card of a fan covers the middle. Dimmed cards take clicks too.
    page.locator(selector).first.click(position={"x": 12, "y": 20}, force="illegal" in selector)
    settle(page)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settle(page)


def cards_in(page, selector):
    return page.eval_on_selector_all(selector, "faces => faces.map(face => face.dataset.card)")


def totals(page, sheet="#sheet"):
    return [int(total) for total in page.locator(f"{sheet} tfoot td").all_inner_texts()]


def names(actions):
    return {ACTION_NAMES[action] for action in actions}


def test_a_whole_deal_is_played_by_clicking_with_a_reload_and_then_reviewed(
    page, sit_down, tmp_path
):
    session = sit_down(session_for(Game(seed=5), tmp_path))
    picks = cards_in(page, "#hand .card")[:3]
    for card in picks:
        assert page.is_disabled("#pass")
        click(page, f"#hand [data-card='{card}']")
    click(page, "#pass")
    assert session.scene().seats[0].passed == picks

    steps = session.record().steps
    click(page, "#hand .illegal")
    assert "no penalty card may be played on the first trick" in page.inner_text("#status")
    assert session.record().steps == steps

    for trick in range(13):
        if trick == 6:
            before = page.locator("#table").aria_snapshot()
            page.reload()
            settle(page)
            assert page.locator("#table").aria_snapshot() == before
        assert set(cards_in(page, "#hand .card:not(.illegal)")) == names(session.game.legal_actions)
        click(page, "#hand [aria-disabled=false] >> nth=-1")  # High cards, to make mistakes.
    assert totals(page, "#result") == session.game.scores == load_records(session.path)[0].scores

    page.click("#look-back")
    page.click(".mistake")
    assert page.locator(".chosen .costly").count() == 1
    page.click("#close-review")
    assert set(cards_in(page, "#hand .card")) == names(session.game.hand(0))


def test_a_finished_trick_stays_until_its_pause_has_passed(page, sit_down, tmp_path):
    page.clock.install(time=0)
    sit_down(session_for(moon_game(), tmp_path))
    page.select_option("#pace", "1")
    page.clock.pause_at(10**6)
    page.locator("#hand [data-card='2C']").dispatch_event("click")
    for cards in (1, 2, 3):
        page.wait_for_selector(f"#trick .card:nth-child({cards})", state="attached")
        page.clock.run_for(550)
    page.clock.run_for(1000)
    assert len(cards_in(page, "#trick:not(.sweeping) .card")) == 4
    assert page.inner_text("#status") == "You take 1 point"
    page.clock.run_for(1000)
    assert cards_in(page, "#trick .card") == []


def test_the_keyboard_names_a_pass_takes_a_hint_and_passes(page, sit_down, tmp_path):
    game = Game(pass_count="dealer", seed=0, options={"dealer": 0})
    session = sit_down(session_for(game, tmp_path))
    press(page, "ArrowRight", "Enter", "h")
    assert set(cards_in(page, ".hinted")) == set(session.hint())
    hand = cards_in(page, "#hand .card")
    press(page, "Enter", "ArrowLeft", "Space", "p")
    assert session.scene().seats[0].passed == [hand[0], hand[-1]]


def test_the_shooter_chooses_the_moon_and_a_new_match_follows(page, sit_down, tmp_path):
    session = session_for(moon_game(moon="choose", deals=1), tmp_path)
    for _ in range(12):
        session.move(any_move(session))
    sit_down(session)
    click(page, "#hand .card")
    click(page, "#choose-subtract")
    assert page.inner_text("#result-title") == "Moon shot by You! Match won by You"
    assert totals(page, "#result") == [-26, 0, 0, 0]
    page.click("#proceed")
    click(page, "#new-match")
    assert totals(page) == [0, 0, 0, 0] and len(list(tmp_path.iterdir())) == 2


def test_a_stale_page_says_so_and_catches_up(page, sit_down, tmp_path):
    session = sit_down(session_for(moon_game(), tmp_path))
    version = page.request.get(f"{page.url}api/state").json()["version"]
    page.request.post(f"{page.url}api/move", data={"version": version, "actions": ["2C"]})
    click(page, "#hand [data-card='2C']")
    assert "has changed" in page.inner_text("#status")
    assert len(cards_in(page, "#hand .card")) == len(session.game.hand(0)) == 12
    assert "409" in page.faults.pop()


@pytest.mark.parametrize(("players", "teams"), [(3, False), (6, False), (6, True)])
def test_the_table_fits_a_phone(players, teams, page, sit_down, tmp_path):
    page.set_viewport_size({"width": 360, "height": 640})
    sit_down(session_for(Game(players=players, teams=teams, seed=0), tmp_path))
    page.evaluate("scrollTo(0, 0)")
    for part in page.locator("#table .card, .plate, #table .control").all():
        box = part.bounding_box()
        assert 0 <= box["x"] <= 360 - box["width"] and 0 <= box["y"] <= 640 - box["height"]
        assert box["width"] >= 32


def test_a_saved_page_steps_through_a_record_whose_names_stay_text(page, tmp_path):
    game = play_randomly(Game(deals=2, seed=0))
    record, out = Record.from_game(game, HOSTILE_NAMES), tmp_path / "game.html"
    save_records(tmp_path / "game.json", record)
    main(["replay", str(tmp_path / "game.json"), "--review", "heuristic", "--html", str(out)])
    page.goto(out.as_uri())
    assert page.inner_text("#bottom .name") == "</script><img src=x…"
    assert page.inner_text("#left .name") == "[red]$style[/]"
    assert page.locator("img, .open").count() == 0
    passes = page.locator(".options tr").count() - 1
    assert passes > 5 and page.locator(".options .chip").count() == 3 * passes

    for _ in range(3):
        page.click("#forward")
    for action in record.deals[0].actions[12:]:
        page.keyboard.press("ArrowRight")
        assert cards_in(page, "#trick .card")[-1] == CARD_NAMES[action]
    assert totals(page) == record.deals[0].points
    page.keyboard.press("End")
    assert totals(page) == game.scores


def test_partners_are_named_and_a_pairs_sun_and_rebate_are_scored(page, sit_down, tmp_path):
    game = moon_game(teams=True, sun=True, rebates="52:10", deals=1)
    session = session_for(game, tmp_path)
    for _ in range(12):
        session.move(any_move(session))
    sit_down(session)
    assert page.inner_text("#top .partner") == "You"
    click(page, "#hand .card")
    assert "with every trick, for double! Match won by You & " in page.inner_text("#result-title")
    assert "52 becomes 10" in page.inner_text("#result-sheet")
    assert totals(page, "#result") == [0, 10]


def test_an_unpassable_card_is_dimmed_and_refused(page, sit_down, tmp_path):
    sit_down(session_for(moon_game(pass_cycle=(1,), unpassable="AC"), tmp_path))
    assert cards_in(page, "#hand .illegal") == ["AC"]
    click(page, "#hand .illegal")
    assert "may not be passed" in page.inner_text("#status")


def test_an_unpassable_card_fills_a_pass_in_whatever_order_it_is_picked(page, sit_down, tmp_path):
    game = moon_game(pass_cycle=(1,), unpassable=range(2, 13))
    session = sit_down(session_for(game, tmp_path))
    for card in ("AC", "2C", "3C"):
        click(page, f"#hand [data-card='{card}']")
    click(page, "#pass")
    assert session.scene().seats[0].passed == ["2C", "3C", "AC"]
