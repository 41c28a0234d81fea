"""Real browsers, pointed at the built site."""

import os
import shutil
import sys
import threading
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from marionette_driver.marionette import Marionette

from browsers import chromium
from helpers import require

AXE = Path(sys.prefix) / "node_modules" / "axe-core" / "axe.min.js"


@pytest.fixture
def firefox(tmp_path):
    """Playwright drives only its own build of Firefox, so this is through Mozilla's Marionette."""
    path = require(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox on PATH")
    driver = Marionette(bin=path, port=0, headless=True, gecko_log=str(tmp_path / "firefox.log"))
    driver.start_session()
    yield driver
    driver.cleanup()


@pytest.fixture(scope="session")
def axe():
    return AXE.read_text(encoding="utf-8") if AXE.is_file() else None


class Static(SimpleHTTPRequestHandler):
    """The site under any one folder. Unlike files, what it sends stays parsed from page to page."""

    def translate_path(self, path):
        _, folder, rest = path.split("/", 2)
        if folder == "no-maths" and "/mathjax/" in rest:
            return os.devnull
        return str(self.server.others.get(rest) or super().translate_path(rest))

    def end_headers(self):
        self.send_header("Cache-Control", "max-age=600" if "/_static/" in self.path else "no-store")
        super().end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="package")
def host(site):
    """`others` gives files to send in place of the site's."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Static, directory=site)) as server:
        server.address, server.others = f"http://127.0.0.1:{server.server_port}/", {}
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="package")
def tabs(host, site):
    """A tab for the mouse and one for touch. One that is used again keeps its scripts compiled."""

    @cache
    def tab(has_touch):
        # With reduced motion, a scroll is over at once.
        page = browser.new_page(reduced_motion="reduce", has_touch=has_touch)
        page.set_default_timeout(15_000)
        page.add_init_script("localStorage.clear()")
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda sent: sent.url.startswith(ours) or faults.append(sent.url))
        return page

    faults, ours = [], (host.address, site.as_uri(), "data:")
    with chromium() as browser:
        yield tab, faults


@pytest.fixture
def visit(tabs, host):
    """Opens a page on a phone, and fails the test on any error or any request to another host."""
    tab, faults = tabs
    faults.clear()

    def visit(name, base=None, width=375, has_touch=False, color_scheme="light", maths=True):
        page = tab(has_touch)
        page.evaluate("document.body.hidden = true")  # or the last page would be laid out again
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media="screen", color_scheme=color_scheme)
        # Typesetting is half the cost of a page.
        page.goto(f"{base or host.address + ('book' if maths else 'no-maths')}/{name}")
        page.evaluate("window.MathJax?.startup?.promise")
        return page

    yield visit
    assert faults == []
