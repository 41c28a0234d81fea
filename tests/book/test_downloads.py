import re
import shlex

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpec
from nbclient import NotebookClient

import displacement as dp
from displacement._locations import RESULTS
from displacement.book.downloads import _how_to_run
from helpers import CHAPTERS


def downloaded(site, name):
    return nbformat.read(site / "_sources" / "chapters" / f"{name}.ipynb", as_version=4)


def prose(notebook):
    return "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")


def execute(cells, folder, python, environment):
    """Run cells in a real kernel, and give each one's outputs."""
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    manager = AsyncKernelManager()
    words = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    manager._kernel_spec = KernelSpec(argv=words)
    client = NotebookClient(notebook, manager, shutdown_kernel="immediate")
    client.execute(cwd=str(folder), cleanup_kc=True, env=environment)
    return [cell.outputs for cell in notebook.cells]


def code(notebook):
    return [cell.source for cell in notebook.cells if cell.cell_type == "code"]


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_downloads_as_a_plain_notebook(site, name):
    page = (site / "chapters" / f"{name}.html").read_text(encoding="utf-8")
    assert f"_sources/chapters/{name}.ipynb" in page
    notebook = downloaded(site, name)
    nbformat.validate(notebook)
    for expected in (f"version {dp.__version__}", "%pip install", "The text does not update"):
        assert expected in notebook.cells[0].source
    text = prose(notebook)
    myst = r"\{[a-z:]+\}`|[`~:]{3}\{|^~~~|^:\w+:|\$\$ \(|\*\*\.\*\*|<[\w-]+>|[a-z]\d{4}\b(?![./\d])"
    assert re.findall(myst, re.sub(r"doi:\S+", "", text), re.M) == []
    assert all(re.fullmatch(r"\d+", tag) for tag in re.findall(r"\\tag\{(.*?)\}", text))


def test_every_notebook_runs_in_a_clean_environment_and_one_is_edited(site, pages, clean, tmp_path):
    notebooks = {name: code(downloaded(site, name)) for name in CHAPTERS}
    edited = [re.sub(r"(?m)^window = \d+", "window = 123", cell) for cell in notebooks["index"]]
    assert edited != notebooks["index"]
    edited = [re.sub(r"(?m)^draws = .*", "draws = 10_000", cell) for cell in edited]
    notebooks = {"edited": edited} | notebooks
    forget = "%reset_selective -f ."  # every name. A full reset also searches for garbage, twice
    cells = [cell for each in notebooks.values() for cell in [*each, forget]]
    check = "from importlib.util import find_spec as f; assert not (f('sphinx') or f('pytest'))"
    unused = "import sys; assert not {'sphinx', 'myst_nb', 'jupyter_book'} & set(sys.modules)"
    results, shown = iter(execute([*cells, check, unused], tmp_path, *clean)), {}
    for name, each in notebooks.items():
        outputs = [output for _ in range(len(each) + 1) for output in next(results)]
        bundles = [output.get("data", {}) for output in outputs]
        assert any({"image/svg+xml", "text/markdown"} & set(bundle) for bundle in bundles), name
        assert [o.text for o in outputs if o.output_type == "stream"] == [], name
        shown[name] = "\n".join(bundle.get("text/markdown", "") for bundle in bundles)

    assert "| `window` | 123 |" in shown["edited"]
    run = pages["index"].run
    assert run.claims
    assert all(f"| `{name}` |" in shown["edited"] for name in [*run.numbers, *run.claims])


def test_roles_and_directives_are_written_out(built):
    text = prose(downloaded(built.root / "_build" / "html", "one"))
    for expected in (
        "# The window is short\n",
        "It is 0.0125000 for $t_{5}$, beside 22.6.\nA window of 80 rows\nis **short**, as $R <",
        "**Theorem 1.** In a box, where\n\n$$\na = b.\n\\tag{1}$$",
        "**Figure 1.** Under a figure, by (1).",
        "**Table 1.** Over a table, as in Figure 1.",
    ):
        assert expected in text


def test_a_notebook_says_to_install_the_checkout_as_these_tests_do(monkeypatch):
    monkeypatch.delenv("GITHUB_REPOSITORY", raising=False)
    first = _how_to_run()
    (line,) = re.findall(r"^%pip.*", first, re.M)
    assert shlex.split(line) == ["%pip", "install", "path/to/checkout"]


def test_citations_are_written_out(site):
    text = prose(downloaded(site, "leverage"))
    assert re.search(r"Hoaglin and Welsch(, 1978\)| \(1978\))", text)
    assert "- Hoaglin and Welsch (1978). The hat matrix" in text


def test_every_table_downloads_as_csv(site):
    pages = "".join(path.read_text(encoding="utf-8") for path in site.glob("chapters/*.html"))
    linked = re.findall(r'href="([\w-]+\.csv)" download', pages)
    assert sorted(linked) == sorted(path.name for path in RESULTS.glob("*.csv"))
    assert all((site / "chapters" / name).is_file() for name in linked)
