"""Chromium. While it is open, Playwright's event loop bars any other in the process."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from helpers import require


@contextmanager
def chromium():
    # The first is the same engine without a window's furniture, at half the cost for a page.
    names = "chromium-headless-shell", "chromium", "google-chrome", "chrome"
    path = require(next(filter(None, map(shutil.which, names)), None), "Chromium on PATH")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        brief = "--js-flags=--no-opt"  # no page lives long enough to repay the last optimiser
        local = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=path, args=[*quiet, brief, local])
