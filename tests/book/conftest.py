"""A copy of the project with two small chapters."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

import clean_environment
from forked import jupyter_book
from helpers import BIN, ROOT

ONE = """---
file_format: mystnb
kernelspec: {name: python3}
---

# {claim}`The window is short <short>`

It is {glue:text}`value` for {glue:text}`laws`, beside {glue:text}`printed`.
{claim}``A window of {glue:text}`window` rows
is **short**, as $R < \\frac{200}{2}$ <short>``. {claim}`It is positive <positive>`.

```{code-cell} ipython3
:tags: [parameters]

window = 80
laws = ["t5"]
```

## {claim}`Still short <short>`

- {claim}`In a list <short>`.

~~~{admonition} Theorem 1
:class: theorem

{claim}`In a box <short>`, where

$$
a = b.
$$ (simple)
~~~

```{code-cell} ipython3
:tags: [hide-input, remove-output]

from displacement.book import show
from displacement.studies import toy

value = toy.simulate(window)
toy.simulate(20)
show.settings(window=window, laws=laws)
show.figure("fig-toy", toy.draw(value), toy.tabulate(value))
show.table("toy", toy.tabulate(value))
show.numbers(value=f"{value:.7f}", printed=toy.printed())
show.claims(short=window < 100, positive=value > 0)
```

```{glue:figure} fig-toy
:name: fig-toy

{claim}`Under a figure <short>`, by {eq}`simple`.
```

```{glue:table} toy
{claim}`Over a table <short>`, as in {numref}`fig-toy`.
```
"""
TWO = """---
file_format: mystnb
kernelspec: {name: python3}
---

# Two

It is {glue:text}`word`.

```{code-cell} ipython3
:tags: [parameters]

word = "mine"
```

```{code-cell} ipython3
from displacement.book import show

show.numbers(word=word)
```
"""
TOY = """
import pandas as pd

from displacement._canvas import canvas
from displacement._locations import DATA
from displacement.studies._cache import cached
from displacement.studies.toy_parts import rate
from displacement.tables import Table

@cached
def simulate(window):
    return rate(window)

def printed():
    return (DATA / "toy.txt").read_text()

def draw(value):
    with canvas() as (figure, axes):
        axes.plot([0, value], color="#0072b2")
        return figure

def tabulate(value):
    return Table(pd.DataFrame({"value": [value]}), pd.DataFrame({"Value": [f"{value:.2f}"]}), 0)
"""
FILES = {
    "_toc.yml": "format: jb-book\nroot: chapters/one\nchapters: [file: chapters/two]",
    "chapters/one.md": ONE,
    "chapters/two.md": TWO,
    "code/displacement/studies/toy.py": TOY,
    "code/displacement/studies/toy_parts.py": "def rate(window):\n    return 1 / window\n",
    "data/toy.txt": "22.6",
}


class Project:
    def __init__(self, root):
        self.root = root
        self.environment = os.environ | {"PYTHONPATH": str(root / "code")}

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def edit(self, name, old, new):
        text = self.read(name)
        assert old in text
        (self.root / name).write_text(text.replace(old, new, 1), encoding="utf-8")

    def line(self, name, text):
        return self.read(name).partition(text)[0].count("\n") + 1

    def run(self, *words):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        return subprocess.run(words, cwd=self.root, env=self.environment, **options)

    def python(self, *words):
        return self.run(sys.executable, *words)

    def simulations(self):
        return {
            (p.name, p.stat().st_mtime_ns) for p in self.root.glob("data/cache/simulate-*.zlib")
        }

    def try_build(self, *options):
        """Plain `jupyter-book build`, with another copy of the package first on the path."""
        return jupyter_book(self.root, "build", ".", *options)

    def build(self, *options):
        """The chapters executed, and how many simulations ran."""
        before = self.simulations()
        run = self.try_build(*options)
        assert run.returncode == 0, run.stdout
        assert "Executing notebook" not in run.stdout  # MyST-NB has run none a second time
        executed = sorted(re.findall(r"executing (\w+)\.md", run.stdout))
        return executed, len(self.simulations() - before)

    def make_book(self):
        return self.run("make", "book", f"BIN={BIN}", "--assume-old=.venv/book")

    def page(self, name):
        return self.read(f"_build/html/chapters/{name}.html")

    def numbers(self, name):
        return re.findall(r'class="pasted-text">([^<]+)<', self.page(name))

    @staticmethod
    def kill(process):
        for member in [*psutil.Process(process.pid).children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()


def make_project(root):
    generated = shutil.ignore_patterns("*.md", "*.nbc", "*.nbi")
    for folder in ("code", "chapters"):
        shutil.copytree(ROOT / folder, root / folder, ignore=generated)
    for name in ("_config.yml", "Makefile"):
        shutil.copy(ROOT / name, root)
    (root / "data" / "results").mkdir(parents=True)
    for name, text in FILES.items():
        (root / name).write_text(text, encoding="utf-8")
    assert Project(root).build() == (["one", "two"], 2)
    published = Project(root).python("-m", "displacement.book.reproduce")
    assert published.returncode == 0, published.stdout


@pytest.fixture(scope="session")
def built(once):
    """The small project as built and published. Leave it as it is."""
    return Project(once("project", make_project))


@pytest.fixture
def project(built, tmp_path):
    """A copy to edit. Of the site it has only the pages of source, which are slow to write."""
    root = tmp_path.resolve() / "project"
    shutil.copytree(built.root, root, ignore=shutil.ignore_patterns("_build"))
    for site, doctrees in (("html", ".doctrees"), ("live/html", "live/doctrees")):
        shutil.copytree(built.root / "_build/html/code", root / "_build" / site / "code")
        (root / "_build" / doctrees).mkdir()
        shutil.copy(built.root / "_build/.doctrees/source-pages.zlib", root / "_build" / doctrees)
    return Project(root)


@pytest.fixture(scope="session")
def clean(once, installed, site):
    """Python in a new environment of ipykernel and the wheel, and the variables to run it with."""
    folder = once("clean", partial(clean_environment.create, installed=installed))
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    python = Path(sysconfig.get_path("scripts", "venv", {"base": folder})) / "python"
    return python, environment | {"XDG_CACHE_HOME": str(folder / "cache")}
