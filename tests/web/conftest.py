import os
import shutil
import threading

import pytest
from werkzeug.serving import make_server

from hearts_env.cli.main import main
from hearts_env.records import save_records
from hearts_env.web.server import create_app
from tests.web.pages import settle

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
def device():
    """Options of the browser's window. A module or a test may give others."""
    return {}


@pytest.fixture
def page(browser, device):
    """A page that fails its test on any console error, or any request to another machine."""
    page, faults = browser.new_page(reduced_motion="reduce", **device), []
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
def serve():
    """Serves a session, and gives its address."""
    servers = []

    def start(session):
        servers.append(make_server("127.0.0.1", 0, create_app(session), threaded=True))
        threading.Thread(target=servers[-1].serve_forever, args=[0.02], daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}/"

    yield start
    for server in servers:
        server.shutdown()


@pytest.fixture
def sit_down(page, serve):
    """Opens a session's table, with no pauses."""

    def open_table(session):
        page.add_init_script("localStorage.setItem('hearts-pace', '0')")
        page.goto(serve(session))
        settle(page)
        return session

    return open_table


@pytest.fixture
def open_record(page, tmp_path):
    """Opens the page that `hearts replay --html` makes of a record."""

    def open_page(record, *options):
        save_records(source := tmp_path / "record.json", record)
        assert main(["replay", str(source), "--html", str(tmp_path / "record.html"), *options]) == 0
        page.goto((tmp_path / "record.html").as_uri())

    return open_page
