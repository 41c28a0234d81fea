"""Real browsers, pointed at the built site."""

import re
import shutil
import sys
from functools import cache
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


@pytest.fixture(scope="package")
def tabs():
    """A tab for the mouse and one for touch. One that is used again keeps its scripts compiled."""

    @cache
    def tab(has_touch):
        # With reduced motion, a scroll is over at once.
        page = browser.new_page(reduced_motion="reduce", has_touch=has_touch)
        page.set_default_timeout(15_000)
        page.add_init_script("localStorage.clear()")
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        return page

    faults = []
    with chromium() as browser:
        yield tab, faults


@pytest.fixture
def visit(tabs, site):
    """Opens a page on a phone, and fails the test on any error or any request to another host."""
    tab, faults = tabs
    faults.clear()

    def visit(name, base=None, width=375, has_touch=False, color_scheme="light", maths=True):
        base, page = base or site.as_uri(), tab(has_touch)
        page.evaluate("document.body.hidden = true")  # or the last page would be laid out again
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media="screen", color_scheme=color_scheme)
        page.unroute_all()
        elsewhere = re.compile(f"^(?!{re.escape(base)}|data:)")
        page.route(elsewhere, lambda route: (faults.append(route.request.url), route.abort()))
        if not maths:  # typesetting is half the cost of a page
            page.route("**/mathjax/**", lambda route: route.fulfill(body=""))
        page.goto(f"{base}/{name}")
        page.evaluate("window.MathJax?.startup?.promise")
        return page

    yield visit
    assert faults == []
