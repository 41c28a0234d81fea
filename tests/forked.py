"""Commands in copies of a process that has the libraries loaded, and none of our code.

Loading them takes longer than building a small book.
"""

import gc
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
import traceback
from functools import partial
from pathlib import Path

LIBRARIES = [
    *("jupyter_book.cli.main", "jupyter_book.sphinx", "myst_nb.sphinx_ext", "sphinx_book_theme"),
    *("sphinx.builders.html", "sphinx.builders.latex", "sphinx.ext.autodoc", "sphinx_design"),
    *("sphinx.domains.c", "sphinx.domains.cpp", "sphinxcontrib.bibtex", "pygments.lexers.python"),
    *("pandas", "matplotlib.figure", "matplotlib.backends.backend_svg", "joblib", "filelock"),
    "tornado.websocket",
]

if sys.platform == "linux":
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(LIBRARIES)
else:
    context = multiprocessing.get_context("spawn")


def jupyter_book(folder, *words):
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log")
        process = context.Process(target=_build, args=[folder, words, dict(os.environ), log])
        process.start()
        process.join()
        return subprocess.CompletedProcess(words, process.exitcode, log.read_text("utf-8"))


def start(words, env):
    """`python -m` with these words."""
    process = context.Process(target=_run_module, args=[words, env])
    process.start()
    return process


def _build(folder, words, environment, log):
    from jupyter_book.cli.main import main

    _take_on(environment)
    os.chdir(folder)
    with log.open("ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    main(words)


def _run_module(words, environment):
    _take_on(environment)
    sys.path[:0], sys.argv = environment["PYTHONPATH"].split(os.pathsep), words
    runpy.run_module(words[0], run_name="__main__", alter_sys=True)


def _take_on(environment):
    gc.freeze()
    os.environ.clear()
    os.environ.update(environment)
    if sys.platform == "linux":
        subprocess.Popen = _Forking


class _Forking(subprocess.Popen):
    """The book's own processes are copies too, which take over before Python would be started."""

    def __init__(self, words, **options):
        if words[:3] == [sys.executable, "-P", "-m"]:
            options["preexec_fn"] = partial(self._take_over, words[3:], options["env"])
        super().__init__(words, **options)

    @staticmethod
    def _take_over(words, environment):
        try:
            os.closerange(3, 2**16)
            for name in [name for name in sys.modules if name.startswith("displacement")]:
                del sys.modules[name]
            gc.enable()
            _run_module(words, environment)
        except BaseException:
            traceback.print_exc()
        os._exit(1)
