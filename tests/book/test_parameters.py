"""Change every parameter of every chapter, with small simulations: no crash and no blank.

The changes are made from the values in the cells, so a new parameter is tried without being listed.
"""

import re
from ast import literal_eval
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from displacement._simulation.laws import as_law
from displacement.book import show
from displacement.book.cells import run_cells
from displacement.book.chapter import ChapterError, read_chapter
from displacement.book.preview import as_text
from displacement.book.verdict import page_of
from displacement.studies import ledger, protocol, runs
from helpers import CHAPTERS, ROOT

SMALL = {"draws": 1_000, "searches": 500, "batches": 2, "pool": 20, "resamples": 19}
LIGHT, HEAVY = ["uniform", "normal"], ["t4", "t2.5"]
BLANK = re.compile(r"\b(nan|NaN|inf|NaT|<NA>)\b|\bNone\b(?! of)")


def is_law(value):
    with suppress(ValueError):
        return isinstance(value, str) and bool(as_law(value))
    return False


def new_laws(present):
    """A light law and a heavy one."""
    return [law for kind in (LIGHT, HEAVY) for law in [x for x in kind if x not in present][:1]]


def others(value):
    """Other values that a reader might try."""
    match value:
        case bool():
            return [not value]
        case int():
            return [each for each in (value // 2, max(value * 3 // 2, value + 1)) if each]
        case float():
            return [value / 2, (value + 1) / 2 if 0 < value < 1 else 2 * value]
        case str():
            return new_laws([value]) if is_law(value) else []
        case list() if all(isinstance(each, int | float) for each in value):
            moved = [[(others(x) or [x])[way] for x in value] for way in (0, -1)]
            return [list(dict.fromkeys(x)) for x in [*moved, value[1:], value[:-1]] if x]
        case list():
            dropped = [value[:i] + value[i + 1 :] for i in range(len(value)) if len(value) > 1]
            added = new_laws(value) if all(map(is_law, value)) else []
            return dropped + [[*value, law] for law in added]
        case dict():
            found = [
                {k: v for k, v in value.items() if k != key} for key in value if len(value) > 1
            ]
            if all(isinstance(each, dict) and "law" in each for each in value.values()):
                return found + [value | {law: {"law": law}} for law in new_laws(value)]
            if all(map(is_law, value)):
                return found + [value | {law: [*value.values()][-1]} for law in new_laws(value)]
            return found + [
                {key: (others(each) or [each])[way] for key, each in value.items()}
                for way in (0, -1)
            ]
    return []


def trials(chapter):
    cells = [cell for cell in chapter.cells if "parameters" in cell.tags]
    assert cells, "it has no cell tagged `parameters`"
    assert not any({"hide-input", "remove-input", "remove-cell"} & cell.tags for cell in cells)
    values = {}
    for name, parameter in run_cells(replace(chapter, cells=cells)).parameters.items():
        with suppress(ValueError, SyntaxError):  # such as a data frame
            values[name] = literal_eval(parameter.value)
    small = {name: min(values[name], SMALL[name]) for name in SMALL.keys() & values.keys()}
    if chapter.path.stem in ("same-expectation", "your-data"):  # these rerun each search many times
        small["searches"] //= 5
    small = {name: repr(value) for name, value in small.items()}
    changes = [
        {name: repr(other)}
        for name in sorted(values.keys() - SMALL.keys())
        if name.isidentifier()
        for other in others(values[name])
    ]
    return [small | change for change in changes or [{}]]


def faults(page, figures):
    yield from (
        f"{name} is {text}" for name, text in page.run.numbers.items() if BLANK.search(text)
    )
    for name, shown in page.run.pasted.items():
        if (table := shown.get("text/markdown")) and (BLANK.search(table) or table.count("\n") < 2):
            yield f"the table {name} has a blank:\n{table}"
    for name, figure in figures.items():
        for line in (line for axes in figure.axes for line in axes.lines):
            drawn = np.isfinite(line.get_xydata()).all(axis=1)
            if len(drawn) and not drawn.any() and not line.get_label().startswith("_"):
                yield f"{name} has no curve for {line.get_label()}"
    if "{glue:text}" in as_text(page):
        yield "a number is not filled in"


@pytest.mark.parametrize("name", CHAPTERS)
def test_every_parameter_can_be_changed(name, monkeypatch):
    chapter, found, figures = read_chapter(ROOT / "chapters" / f"{name}.md"), [], {}

    def keep(name, content, table=None, shown=show.figure):
        figures[name] = content
        shown(name, content, table)

    monkeypatch.setattr(show, "figure", keep)
    if name == "two-routes":  # no parameter sizes the essay's protocol, which each new law reruns
        monkeypatch.setattr(protocol, "POOL", SMALL["pool"])
        monkeypatch.setattr(runs, "SEARCH_DRAWS", 10 * SMALL["searches"])
        for module, kept in ((protocol, "replicates"), (ledger, "_measured")):  # keep apart
            monkeypatch.setattr(module, kept, cache(getattr(module, kept).__wrapped__))
    for overrides in trials(chapter):
        try:
            page = page_of(chapter, run_cells(chapter, overrides))
            assert page.changed, "the change went unnoticed: run `make results`"
            page.check()
            found += [f"{overrides}: {fault}" for fault in faults(page, figures)]
        except ChapterError as error:
            found.append(f"{overrides}: {error}")
    assert not found, "\n".join(found)
