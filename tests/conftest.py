import gc
import os
import shutil
import subprocess
import sys

import pytest
from filelock import FileLock
from hypothesis import settings

from displacement._garbage import collect_seldom
from displacement.book.reproduce import merged, run_book
from helpers import BIN, ROOT

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# The tests start Python dozens of times, and already fill every core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")  # what `n_jobs=-1` stands for
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
collect_seldom()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process runs all the tests that share a slow start. The rest fill in around them."""
    for item in items:
        for fixture in {"visit", "built"}.intersection(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(fixture))


def pytest_collection_finish():
    gc.freeze()  # the libraries and the tests themselves are never garbage


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "files").is_dir():
        pytest.skip("the third-party reference files are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def once(tmp_path_factory, worker_id):
    """Gives a folder that `make` has filled, once for all the processes that run the tests."""
    base = tmp_path_factory.getbasetemp()
    base = base if worker_id == "master" else base.parent

    def once(name, make):
        with FileLock(base / f"{name}.lock"):
            if not (done := base / f"{name}.done").exists():
                shutil.rmtree(base / name, ignore_errors=True)
                (base / name).mkdir()
                make(base / name)
                done.touch()
        return base / name

    return once


@pytest.fixture(scope="session")
def installed(once):
    """A folder that holds the wheel's files and nothing else."""

    def install(folder):
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
        subprocess.run([*pip, "--no-build-isolation", "--target", folder, ROOT], check=True)

    return once("installed", install)


@pytest.fixture(scope="session")
def site(once):
    def build(_):
        command = [BIN / "jupyter-book", "build", ROOT, "--all", "--warningiserror", "--quiet"]
        built = subprocess.run(command, capture_output=True, text=True, check=False)
        assert built.returncode == 0, built.stdout + built.stderr

    once("site", build)
    return ROOT / "_build" / "html"


@pytest.fixture(scope="session")
def pages(site):
    """Each chapter with what its cells computed, by name."""
    return {page.chapter.path.stem: page for page in run_book()}


@pytest.fixture(scope="session")
def book(pages):
    """Every table and figure."""
    return merged(list(pages.values()))
