import pytest

from hearts_env import Game
from tests.playing.games import moon_game, session_for
from tests.web.pages import cards_in, click, played_badly, settle

FAULTS = """() => [...document.querySelectorAll("#table *, aside h2")].flatMap((part) => {
  const box = part.getBoundingClientRect();
  const worded = [...part.childNodes].some((node) => node.nodeType === Node.TEXT_NODE);
  if (!box.width || !(worded || part.matches(".card, select, #verdict"))) return [];
  const heading = part.matches("h2");
  const below = box.bottom > innerHeight && !heading && !part.matches("#verdict *");
  const outside = box.left < 0 || box.right > innerWidth || below;
  const cut = !part.matches(".card, .rank, select") && part.scrollWidth > part.clientWidth + 1;
  const small = parseFloat(getComputedStyle(part).fontSize) < (heading ? 14 : 11);
  return outside || cut || (small && !part.matches(".rank")) ? [part.id || part.innerText] : [];
})"""
OVERLAPS = """() => {
  const apart = ".badge, .plate, .open, .control, select, .link, h1, #verdict, #status, #hand";
  const parts = [...document.querySelectorAll(`#table :is(${apart})`)];
  const meet = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
  return parts.flatMap((one, at) => parts.slice(at + 1)
    .filter((other) => !one.contains(other))
    .filter((other) => meet(one.getBoundingClientRect(), other.getBoundingClientRect()))
    .map((other) => [one.innerText, other.innerText]));
}"""
SCREENS = [(390, 720), (360, 640), (375, 553), (720, 340)]


def faults_by_screen(page):
    found = {}
    for width, height in SCREENS:
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate("scrollTo(0, 0)")
        found[width, height] = page.evaluate(FAULTS) + page.evaluate(OVERLAPS)
    return {screen: faults for screen, faults in found.items() if faults}


@pytest.fixture
def device():
    return {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}


@pytest.mark.parametrize(("players", "teams"), [(3, False), (4, False), (6, False), (6, True)])
def test_the_table_and_each_verdict_fit_the_screen(players, teams, page, sit_down, tmp_path):
    game = Game(players=players, teams=teams, seed=0)
    session = session_for(game, tmp_path, "level:5", name="Bartholomew 山田太郎")
    sit_down(played_badly(session, game.rules.hand_size + 4))
    assert faults_by_screen(page) == {}
    page.tap("#more")
    page.tap("[title='Review deal 1']")
    page.wait_for_selector("#verdict")
    while page.is_enabled("#earlier"):
        page.tap("#earlier")
    while True:
        assert page.is_visible("#verdict") and faults_by_screen(page) == {}
        if page.is_disabled("#later"):
            break
        page.tap("#later")


def test_a_review_of_open_hands_fits_the_screen(page, sit_down, tmp_path):
    sit_down(played_badly(session_for(Game(seed=3), tmp_path, "level:1", show_all=True), 14))
    page.tap("[title='Review deal 1']")
    for row in range(3):
        page.locator(".mistake-row:has-text('Beginner')").nth(row).click()
        assert faults_by_screen(page) == {}


def test_on_its_side_a_long_result_shows_the_winner_and_the_totals(page, sit_down, tmp_path):
    page.set_viewport_size({"width": 720, "height": 340})
    sit_down(played_badly(session_for(Game("mini", deals=14, seed=0), tmp_path), 14 * 3 - 1))
    click(page, "#hand .card")
    sheet = page.locator("#result-sheet")
    assert sheet.evaluate("(sheet) => sheet.scrollHeight > sheet.clientHeight")
    for part in ("#result-title", "#result tfoot td", "#result thead th", "#again"):
        assert page.locator(part).last.evaluate("""(part) => {
          const { x, y, width, height } = part.getBoundingClientRect();
          return part.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }""")


@pytest.mark.parametrize(("players", "teams"), [(3, False), (6, True)])
def test_cards_are_wide_enough_for_a_thumb_on_a_small_phone(
    players, teams, page, sit_down, tmp_path
):
    page.set_viewport_size({"width": 360, "height": 640})
    sit_down(session_for(Game(players=players, teams=teams, seed=0), tmp_path))
    assert page.evaluate(FAULTS) == []
    assert all(card.bounding_box()["width"] >= 32 for card in page.locator(".card").all())


def test_a_double_tap_plays_one_card(page, sit_down, tmp_path):
    session = sit_down(played_badly(session_for(moon_game(), tmp_path), 1))
    box = page.locator("#hand [data-card='5C']").bounding_box()
    # Taps with their own times, so that a slow machine cannot part them.
    touch = page.context.new_cdp_session(page)
    for time in (2e9, 2e9 + 0.2):
        for kind, points in (("Start", [{"x": box["x"] + 20, "y": box["y"] + 30}]), ("End", [])):
            event = {"type": f"touch{kind}", "touchPoints": points, "timestamp": time}
            touch.send("Input.dispatchTouchEvent", event)
        page.wait_for_selector("#hand [data-card='5C']", state="detached")
        settle(page)
    assert len(session.game.hand(0)) == len(cards_in(page, "#hand .card")) == 11


def test_a_crowded_sheet_keeps_japanese_upright(page, sit_down, tmp_path):
    sit_down(session_for(Game(players=6, seed=0), tmp_path, name="山田太郎"))
    tops = page.locator("#sheet thead span").first.evaluate(
        """(name) => [0, 3].map((at) => {
          const letter = new Range();
          letter.setStart(name.firstChild, at);
          letter.setEnd(name.firstChild, at + 1);
          return letter.getBoundingClientRect().top;
        })"""
    )
    assert tops[0] < tops[1]
