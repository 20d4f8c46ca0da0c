"""One game in Firefox and one in WebKit, where they and their drivers' clients are installed."""

import contextlib
import os
import shutil
import time

import pytest

from hearts_env import Game
from tests.playing.games import session_for

ENTER = "\ue007"

# The browser has no business on any network but loopback.
OFFLINE = {
    **dict.fromkeys(
        [
            "app.normandy.enabled",
            "app.update.enabled",
            "browser.safebrowsing.downloads.enabled",
            "browser.safebrowsing.malware.enabled",
            "browser.safebrowsing.phishing.enabled",
            "datareporting.healthreport.uploadEnabled",
            "datareporting.policy.dataSubmissionEnabled",
            "dom.push.connection.enabled",
            "extensions.update.enabled",
            "media.gmp-manager.updateEnabled",
            "network.captive-portal-service.enabled",
            "network.connectivity-service.enabled",
            "toolkit.telemetry.enabled",
        ],
        False,
    ),
    "network.dns.disabled": True,
}


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"No {names[0]}.")


@contextlib.contextmanager
def firefox(folder):
    """Through Marionette, since Debian has no geckodriver."""
    client = pytest.importorskip("marionette_driver.marionette").Marionette
    binary = program("firefox-esr", "firefox")
    files = {"workspace": str(folder), "gecko_log": str(folder / "gecko.log")}
    browser = client(bin=binary, port=0, app="fxdesktop", headless=True, prefs=OFFLINE, **files)
    try:
        browser.start_session()
        browser.set_window_rect(width=1200, height=850)
        yield browser, browser.navigate, browser.go_back
    finally:
        browser.cleanup()


@contextlib.contextmanager
def webkit(folder):
    webdriver = pytest.importorskip("selenium.webdriver")
    # The driver is found here, as Selenium would otherwise download one.
    service = webdriver.WebKitGTKService(program("WebKitWebDriver"))
    if "DISPLAY" not in os.environ:
        pytest.skip("WebKit needs a display, such as xvfb-run gives.")
    with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as browser:
        browser.set_window_size(1200, 850)
        yield browser, browser.get, browser.back


@pytest.mark.parametrize("start", [firefox, webkit])
def test_a_deal_is_played_taken_back_and_reviewed(start, serve, tmp_path):
    session = session_for(Game(seed=5), tmp_path)
    with start(tmp_path) as (browser, go_to, go_back):

        def find(selector):
            for _ in range(6000):
                if found := browser.find_elements("css selector", selector):
                    return found
                time.sleep(0.02)
            pytest.fail(f"{selector} never appeared.")

        go_to(serve(session))
        find("#pace [value='0']")[0].click()
        *others, last = find("#table[aria-busy=false]:has(#pass) #hand .card")[-3:]
        last.click()
        for card in others:
            card.send_keys(ENTER)
        find("#pass:enabled")[0].click()
        find("#table[aria-busy=false] #take-back:enabled")[0].click()
        find("#table[aria-busy=false] #pass:enabled")[0].click()
        for _ in range(13):
            find("#table[aria-busy=false] #hand [aria-disabled=false]")[-1].send_keys(ENTER)
        totals = find("#result[open] tfoot td")
        assert [int(total.text) for total in totals] == session.game.scores
        assert session.record().take_backs == (0,)
        find("#look-back")[0].click()
        assert "Better was" in find("#verdict.mistake")[0].text
        browser.refresh()
        assert find("[data-label=better]")
        go_back()
        assert find("#hint")
