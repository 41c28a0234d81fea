"""`make serve`, with a browser attached."""

import socket
import subprocess
import sys
import time
from importlib.util import find_spec
from urllib.parse import urljoin

import psutil
import pytest
from playwright.sync_api import expect

import forked
from browsers import chromium
from displacement.book.live import LIBRARIES

ONE, TWO = "chapters/one.md", "chapters/two.md"
PATIENCE = 90_000  # milliseconds. Nothing here is timed: a slow run waits for a file instead.


def held(gate):
    """Code that says which process it is in, and waits for a folder that it does not depend on."""
    return (
        "import os, time\n"
        f"open({str(gate / 'pid')!r}, 'w').write(str(os.getpid()))\n"
        f"while not os.path.lexists({str(gate / 'open')!r}): time.sleep(0.02)\n"
    )


def eventually(check):
    deadline = time.monotonic() + PATIENCE / 1000
    while not (found := check()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def held_process(gate):
    return psutil.Process(
        int(eventually(lambda: (gate / "pid").exists() and (gate / "pid").read_text()))
    )


class Tab:
    def __init__(self, page, address):
        self.page = page
        page.goto(address)

    def shows(self, text, where="article.bd-article"):
        expect(self.page.locator(where).first).to_contain_text(text, timeout=PATIENCE)

    def says(self, text):
        self.shows(text, "#live-status")

    def is_quiet(self):
        expect(self.page.locator("#live-status")).to_have_text("", timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def serve(project, browser):
    """Starts the server on first use, and opens a tab. Only a `cold` one starts Python afresh."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    context, servers = browser.new_context(), []
    # Most of the spare workers here are never used, and the site's own tests try its scripts.
    project.edit("code/displacement/book/live.py", "LIBRARIES = ", 'LIBRARIES = ["numpy"]  # ')
    context.route("**/_static/**", lambda route: route.abort())

    def visit(name, cold=False):
        if not servers:
            words, start = ["displacement.book.serve", str(port)], forked.start
            if cold:
                words, start = [sys.executable, "-m", *words], subprocess.Popen
            servers.append(start(words, env=project.environment))
            listening = eventually(psutil.Process(servers[0].pid).net_connections)
            assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
        return Tab(context.new_page(), f"http://127.0.0.1:{port}/chapters/{name}.html")

    yield visit
    context.close()
    server = psutil.Process(servers[0].pid)
    family = server.children(recursive=True)
    server.kill()
    eventually(lambda: not any(map(is_alive, [server, *family])))  # nothing outlives the server


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_tab_ends_on_the_last_save(project, serve, tmp_path):
    project.edit(TWO, "show.numbers", held(tmp_path) + "show.numbers")
    two = serve("two", cold=True)
    two.says("Running two.md")
    first = held_process(tmp_path)

    # A save late in the first build is built, and one to the prose alone lets the run go on.
    project.edit(TWO, "It is", "Saved early:")
    (tmp_path / "open").mkdir()
    two.shows("Saved early: mine")
    assert held_process(tmp_path) == first

    (tmp_path / "open").rmdir()
    (tmp_path / "pid").unlink()
    project.edit(TWO, '"mine"', '"obsolete"')
    two.says("Running two.md")
    obsolete = held_process(tmp_path)

    # Meanwhile the site answers, and follows another chapter.
    one = serve("one")
    one.says("Running two.md")
    project.edit(ONE, "It is", "Meanwhile")
    one.shows("Meanwhile 0.0125")

    project.edit(TWO, '"obsolete"', '"last"')
    eventually(lambda: not is_alive(obsolete))
    (tmp_path / "open").mkdir()
    two.shows("Saved early: last")
    two.is_quiet()


def test_every_kind_of_save_reaches_the_tab(project, serve):
    one, two = serve("one"), serve("two")
    one.shows("It is 0.0125")
    project.edit(ONE, "window = 80", "window = 125")
    one.shows("It is 0.008")
    two.shows("does not hold", "nav.bd-links")  # by now every page has been written again
    one.page.reload()
    one.shows("window is 125", ".changed-settings")
    assert one.page.locator("figure img").first.evaluate("image => image.naturalWidth")
    assert one.page.request.get(urljoin(one.page.url, "../_static/book.css")).ok

    for digit in "23":  # edits of one size, perhaps within one second
        project.edit("code/displacement/studies/toy_parts.py", f"{int(digit) - 1} /", f"{digit} /")
        one.shows(f"It is {int(digit) / 125}")
    project.edit("data/toy.txt", "22.6", "99.9")
    one.shows("beside 99.9")

    (project.root / "chapters/three.md").write_text("# A third chapter\n")
    project.edit("_toc.yml", "two]", "two, file: chapters/three]")
    one.shows("A third chapter", "nav.bd-links")


def test_a_failure_appears_in_the_tab_until_it_is_fixed(project, serve):
    good = project.read(TWO)
    project.edit(TWO, '"mine"', "1 / 0")
    two = serve("two")
    two.says("chapters/two.md:13: ZeroDivisionError")
    serve("one").shows("It is 0.0125")
    for old, new, message in [
        ('"mine"', "__import__('os')._exit(9)", "chapters/two.md:13: Python died"),
        ("[parameters]", "[parameters", "chapters/two.md:11: write tags as"),
        ("It is", "{claim}`So <untold>`", "chapters/two.md:8: no cell computes the claim"),
        ("It is", "{numref}`nowhere`", "chapters/two.md:8: WARNING: undefined label"),
        ('"mine"', 'open("../absent").read()', "chapters/two.md:13: FileNotFoundError"),
    ]:
        (project.root / TWO).write_text(good.replace(old, new), encoding="utf-8")
        two.says(message)
    (project.root / "absent").write_text("present")
    two.shows("It is present")
    two.is_quiet()

    project.edit("_toc.yml", "root:", "rot:")
    two.says("The book cannot be built")
    project.edit("_toc.yml", "rot:", "root:")
    two.is_quiet()


def test_the_libraries_that_a_spare_worker_loads_exist():
    assert all(map(find_spec, LIBRARIES))


def test_a_taken_port_names_the_setting(built):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = built.python("-m", "displacement.book.serve", str(taken.getsockname()[1]))
    assert run.returncode == 1
    assert "PORT=" in run.stdout
    assert len(run.stdout.splitlines()) == 1
