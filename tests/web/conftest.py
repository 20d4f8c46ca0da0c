import os
import shutil
import threading

import pytest
from werkzeug.serving import make_server

from hearts_env.web.server import create_app

# The browser has no business on any network but loopback.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="module")
def browser():
    missing = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if (program := next(found, None)) is None:
        missing("No Chromium on PATH.")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("Playwright is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def page(browser):
    """A page that fails its test on any console error, or any request to another machine."""
    page, faults = browser.new_page(reduced_motion="reduce"), []
    page.set_default_timeout(120_000)  # The first move may have to compile.
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", faults.append)
    local = ("http://127.0.0.1:", "file:", "data:")
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    page.faults = faults
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def sit_down(page):
    """Serves a session and opens its table, with no pauses."""
    servers = []

    def open_table(session):
        servers.append(make_server("127.0.0.1", 0, create_app(session), threaded=True))
        threading.Thread(target=servers[-1].serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{servers[-1].server_port}/")
        page.select_option("#pace", "0")
        page.wait_for_selector("#table[aria-busy=false]")
        return session

    yield open_table
    for server in servers:
        server.shutdown()
