import dataclasses

from hearts_env import Game, load_policy
from hearts_env.cards import CARD_NAMES
from hearts_env.playing.review import Reviewer, costliest
from hearts_env.playing.transcript import record_lines
from hearts_env.records import Record
from hearts_env.render.scene import Viewpoint
from tests.playing.games import HOSTILE_NAMES, moon_game
from tests.support import play, play_randomly
from tests.web.pages import cards_in, totals

NAMES = ["Ann", "Bo", "Cy", "Di"]


def test_a_saved_page_steps_through_a_record_whose_names_stay_text(page, open_record):
    game = play_randomly(Game(deals=2, seed=0))
    open_record(record := Record.from_game(game, HOSTILE_NAMES))
    assert page.inner_text("#bottom .name") == "</script><img src=x…"
    assert page.inner_text("#left .name") == "[red]$style[/]"
    assert page.locator("img, .open").count() == 0
    for _ in range(3):
        page.click("#forward")
    for action in record.deals[0].actions[12:]:
        page.keyboard.press("ArrowRight")
        assert cards_in(page, "#trick .card")[-1] == CARD_NAMES[action]
    assert totals(page) == record.deals[0].points
    page.keyboard.press("End")
    assert totals(page) == game.scores


def test_a_review_opens_at_the_costliest_mistake_with_the_better_card_marked(page, open_record):
    record = Record.from_game(play_randomly(Game(deals=2, pass_cycle=[0], seed=4)), NAMES)
    open_record(record, "--review", "heuristic")
    coach = Reviewer(load_policy("heuristic", record.rules, seed=0), "heuristic")
    worst, second, *_ = costliest(coach.review(record, 0))
    assert f"Deal {worst.deal}, {worst.stage} " in page.inner_text("#heading")
    assert cards_in(page, "[data-label=played]") == [worst.taken.name]
    assert cards_in(page, "[data-label=better]") == [worst.options[0].name]
    assert f"costs {worst.taken.cost:.1f} points" in page.inner_text("#verdict")
    page.click(".mistake-row >> nth=1")
    assert cards_in(page, "[data-label=played]") == [second.taken.name]
    assert len(cards_in(page, "#trick .card")) < 4


def test_any_trick_is_two_choices_away_and_reload_and_back_keep_the_place(page, open_record):
    open_record(record := Record.from_game(play_randomly(Game(deals=3, seed=0))))
    page.select_option("#to-deal", "3")
    page.select_option("#to-trick", "7")
    page.reload()
    trick = [CARD_NAMES[card] for card in record.deals[2].actions[36:40]]
    assert cards_in(page, "#trick .card") == trick
    assert page.inner_text("#heading").startswith("Deal 3, trick 7 ")
    page.click(".trick-row >> nth=1")
    assert page.inner_text("#heading").startswith("Deal 3, trick 2 ")
    page.go_back()
    page.wait_for_selector("#heading:has-text('trick 7')")
    page.goto(page.url.split("#")[0] + "#deal=2&trick=13")
    page.wait_for_selector("#heading:has-text('Deal 2, trick 13')")


def test_the_page_tells_what_the_terminal_tells(page, open_record):
    game = moon_game(moon="choose", deals=1, scores=[5, 0, 7, 0])
    record = Record.from_game(play(play_randomly(game, steps=52), "subtract"), NAMES)
    open_record(record := dataclasses.replace(record, take_backs=(8,)))
    page.keyboard.press("End")
    lines = [line.plain.strip() for line in record_lines(record, Viewpoint(game.rules, 0, NAMES))]
    for start in ("Deal 1 ·", "Trick 3: a move was taken", "Ann shot the moon", "Ann won"):
        assert next(line for line in lines if line.startswith(start)) in page.inner_text("body")
    assert page.inner_text("#sheet tbody tr").split() == ["Start", "5", "0", "7", "0"]
    assert "Ann shot the moon: 26 points taken off" in page.inner_text("#status")


def test_a_bonus_card_is_told_as_points_off(page, open_record):
    game = play(moon_game(points="QS:13,JD:-10"), "2C JD 2H 2S")
    open_record(Record.from_game(game, NAMES))
    page.keyboard.press("End")
    assert page.inner_text("#status").startswith("Ann takes the trick, for 10 points off")


def test_an_unfinished_or_forfeited_record_ends_by_saying_so(page, open_record, tmp_path):
    game = play_randomly(Game(seed=0), steps=22)
    forfeit = f"{NAMES[game.turn]} forfeited the match"
    for ending in ("Unfinished: the record stops at deal 1, trick 3", forfeit):
        open_record(Record.from_game(game, NAMES))
        page.keyboard.press("End")
        assert page.inner_text("#status") == ending and not page.locator(".active").count()
        assert page.is_disabled("#forward") and page.is_disabled("#autoplay")
        for path in tmp_path.iterdir():
            path.unlink()
        if not game.over:
            game.forfeit()


def test_a_trick_flags_and_shows_its_mistake_whoever_made_it(page, open_record):
    record = Record.from_game(play_randomly(Game(deals=1, pass_cycle=[0], seed=4)), NAMES)
    open_record(record, "--review", "heuristic", "--show-all")
    coach = Reviewer(load_policy("heuristic", record.rules, seed=0), "heuristic")
    worst = {int(m.stage.split()[1]): m for m in reversed(costliest(coach.review(record)))}
    assert len(worst) < 13 and {mistake.seat for mistake in worst.values()} - {0}
    flagged = page.locator(".trick-row:has(.flag) > :first-child").all_inner_texts()
    listed = page.locator("#to-trick :text('(!)')").all_inner_texts()
    assert flagged == [text.split()[1] for text in listed] == [str(n) for n in sorted(worst)]
    for trick, mistake in worst.items():
        if trick % 2:
            page.select_option("#to-trick", str(trick))
        else:
            page.click(f".trick-row >> nth={trick - 1}")
        hand = f"[data-seat='{mistake.seat}']" if mistake.seat else "#hand"
        assert cards_in(page, f"{hand} [data-label=played]") == mistake.taken.names
        assert cards_in(page, f"{hand} [data-label=better]") == mistake.options[0].names


def test_a_listed_trick_is_one_row_with_its_lead_marked(page, open_record):
    page.set_viewport_size({"width": 1280, "height": 800})
    open_record(record := Record.from_game(play_randomly(Game(deals=1, pass_cycle=[0], seed=0))))
    chips = page.locator(".trick-row >> nth=0").locator(".chip").all()
    assert len(chips) == 4 and len({chip.bounding_box()["y"] for chip in chips}) == 1
    assert cards_in(page, ".trick-row .led") == [CARD_NAMES[c] for c in record.actions[::4]]


def test_after_a_pick_from_a_list_an_arrow_steps_one_card(page, open_record):
    open_record(Record.from_game(play_randomly(Game(deals=3, pass_cycle=[0], seed=0))))
    for picker, value, heading in (("#to-deal", "2", "trick 1"), ("#to-trick", "5", "trick 6")):
        page.focus(picker)
        page.select_option(picker, value)
        page.keyboard.press("ArrowRight")
        assert page.inner_text("#heading").startswith(f"Deal 2, {heading} ")
        assert len(cards_in(page, "#trick .card")) == 1
