"""Search finds what the pages print."""

import re

import pytest
from playwright.sync_api import expect

import displacement as dp
from displacement.book.site.search import plain_mathematics

FOUND = """items => items.map(item => ({
    page: item.querySelector("a").pathname.split("/").pop().replace(".html", ""),
    marked: [...item.querySelectorAll("mark")].map(mark => mark.textContent),
}))"""


@pytest.fixture
def search(visit):
    """The words marked in each page's excerpts, with the best page first."""
    page = visit("search.html")

    def search(query):
        page.fill(".bd-search-container input", query)
        return {r["page"]: r["marked"] for r in page.eval_on_selector_all("ul.search li", FOUND)}

    search.page = page
    return search


def test_the_magnifier_does_not_cover_the_query(search):
    icon, box = (search.page.locator(f".bd-search-container {part}") for part in ("i", "input"))
    assert icon.bounding_box()["x"] + icon.bounding_box()["width"] <= box.bounding_box()["x"]


def test_numbers_are_found_whole(search, site):
    headline = f"{100 * dp.excess('t3', 80):.2f}"
    for query in (headline, f"{headline}%", f"{headline} percent", headline[:-1]):
        assert "window" in search(query), query
    for query in ("28%", "28"):
        found = search(query)
        assert "claims" in found
        assert {word for marked in found.values() for word in marked} <= {"28", "28%"}
    assert search("1,000") == search("1000") != {}
    assert search(headline[1:] + "9999") == {}


def test_every_number_in_the_prose_is_found_on_its_page(search, site):
    for name in ("index", "two-routes"):
        html = (site / "chapters" / f"{name}.html").read_text(encoding="utf-8")
        numbers = set(re.findall(r'class="pasted-text">([^<]*\d[^<]*)</span>', html))
        assert numbers
        assert [number for number in numbers if name not in search(number)] == []


def test_a_law_is_found_however_it_is_typed(search):
    found = search("t3")
    assert {"claims", "index", "window"} <= found.keys()
    assert all(marked and set(marked) <= {"t3", "t₃"} for marked in found.values())
    for spelling in ("t₃", "T3", "$t_3$", "t_{3}", "t(3)"):
        assert search(spelling) == found
    both = search("t3 excess")
    assert both.keys() <= found.keys()
    assert {"t3", "excess"} <= {word.lower() for word in next(iter(both.values()))}


def test_the_page_about_a_word_comes_first(search):
    assert next(iter(search("hat matrix"))) == "leverage"
    assert next(iter(search("pip install"))) == "api"
    assert search("predictors").keys() == search("predictor").keys()


def test_hidden_code_and_markup_are_not_searched(search, site):
    assert "formats" in (site / "chapters" / "index.html").read_text(encoding="utf-8")
    assert "index" not in search("formats")
    assert search("mathrm") == {}
    assert search("<img src=x onerror=zzz>") == {}
    expect(search.page.get_by_role("status")).to_have_text("No page has “<img src=x onerror=zzz>”.")


@pytest.mark.parametrize("from_file", [True, False])
def test_search_and_maths_work_from_a_file_and_under_a_sub_path(visit, site, from_file):
    page = visit("chapters/references.html", site.as_uri() if from_file else None)
    page.locator(".bd-header-article .search-button__button").click()
    page.keyboard.type("Mahalanobis hat\n")
    page.locator("ul.search a").first.click()
    expect(page.locator("article h1").last).to_contain_text("Leverage")
    expect(page.locator("mjx-container").first).to_be_visible()


def test_mathematics_is_quoted_as_text():
    assert plain_mathematics(r"\frac{\kappa - 3}{R^{1/2}}\,t_{2.5}") == "(κ - 3)/R^(1/2) t2.5"
