"""Tables, the keyboard, the themes, print and citations."""

import re

import pytest
from playwright.sync_api import expect

from displacement._canvas import GRID, INK, PAPER
from displacement.book.site.pictures import DARK
from displacement.book.site.tables import latex_columns

# Whether the middle of a cell is on the screen, with nothing over it.
IN_VIEW = """cell => {
    const {x, y, width, height} = cell.getBoundingClientRect();
    return cell.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""


def longest_table(page):
    return max(page.locator("article table").all(), key=lambda table: table.locator("tr").count())


@pytest.mark.parametrize("width", [375, 1280])
def test_the_ledger_keeps_its_header_and_row_names_in_view(visit, width):
    page = visit("chapters/claims.html", width=width)
    table = longest_table(page)
    if width == 375:
        expect(table.locator("xpath=../..")).to_have_class(re.compile("more-right"))
    row = table.locator("tbody tr").nth(-4)
    table.evaluate("table => table.parentNode.scrollIntoView({block: 'center'})")
    row.locator("td").last.evaluate(
        "cell => cell.scrollIntoView({block: 'nearest', inline: 'end'})"
    )
    assert not table.locator("tbody td").first.evaluate(IN_VIEW)
    for cell in (row.locator("td").first, row.locator("td").last, table.locator("th").last):
        assert cell.evaluate(IN_VIEW)
    expect(page.locator(".table-cue", has_text="←")).to_have_count(int(width == 375))


@pytest.mark.parametrize("width", [375, 1280])
def test_every_stop_of_the_tab_key_shows_its_focus(visit, width):
    page = visit("chapters/window.html", width=width)
    page.add_style_tag(content="* { transition: none !important; }")
    describe = """() => {
        const node = document.activeElement, style = getComputedStyle(node);
        const ring = style.outlineStyle !== "none" && parseFloat(style.outlineWidth) > 0;
        return [node.outerHTML.slice(0, 200), ring, node.matches(".widget *")];
    }"""
    stops = []
    while len(stops) < 150 and not (stops and stops[-1][2]):
        page.keyboard.press("Tab")
        stops.append(page.evaluate(describe))
    assert stops[-1][2]
    assert [html for html, ring, _ in stops if not ring or html.startswith("<mjx")] == []
    for button in ("dropdown-toggle", "primary-toggle"):
        assert any(button in html for html, *_ in stops)


def test_the_menu_opens_on_a_phone(visit):
    page = visit("chapters/leverage.html", maths=False)
    page.locator(".bd-header-article .primary-toggle").click()
    page.get_by_role("link", name="The package", exact=True).click()
    expect(page.locator("article h1")).to_contain_text("The package")


def test_the_icons_are_drawn_and_not_read_aloud(visit):
    page = visit("chapters/references.html")
    fonts = page.evaluate(
        "document.fonts.ready.then(all => [...all].map(font => `${font.family} ${font.status}`))"
    )
    assert "Font Awesome 6 Free loaded" in fonts
    icons = page.locator(".bd-header-article [class*='fa-']:visible").all()
    assert len(icons) >= 4
    assert all(icon.get_attribute("aria-hidden") == "true" for icon in icons)


def test_a_figure_has_the_same_hues_in_both_themes(visit, site):
    assert set(DARK) == {PAPER, GRID, INK}
    colours = {}
    for scheme in ("light", "dark"):
        page = visit("chapters/five-laws.html", color_scheme=scheme, maths=False)
        image = page.locator("figure img:visible").first
        assert image.evaluate("node => getComputedStyle(node).filter") == "none"
        expect(page.locator("figcaption").first).to_be_visible()
        drawing = site / "chapters" / image.get_attribute("src")
        colours[scheme] = set(re.findall(r"#[0-9a-f]{6}\b", drawing.read_text(encoding="utf-8")))
    assert colours["light"] - colours["dark"] == set(DARK)
    assert len(colours["light"] & colours["dark"]) >= 5


@pytest.mark.parametrize("name", ["index", "leverage", "window"])
def test_the_dark_theme_prints_dark_on_white_with_a_picture(visit, name):
    page = visit(f"chapters/{name}.html", color_scheme="dark", maths=False)
    text, picture = page.locator("article p").first, page.locator(".interactive img:visible")
    expect(page.locator(".widget")).to_be_visible()
    expect(picture).to_have_count(0)

    def lightness():
        return max(map(int, re.findall(r"\d+", text.evaluate("p => getComputedStyle(p).color"))))

    assert lightness() > 180
    page.emulate_media(media="print")
    expect(picture).to_have_class(re.compile("on-light"))
    expect(page.locator(".widget")).to_be_hidden()
    assert lightness() < 80
    page.emulate_media(media="screen")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_a_citation_lights_up_its_unnumbered_entry(visit):
    page = visit("chapters/leverage.html", maths=False)
    page.locator("article a[href*='references.html#']", has_text="2022").first.click()
    entry = page.locator(".citation:target")
    expect(entry).to_have_text(re.compile(r"^\s*Mourtada, "))
    background = "entry => getComputedStyle(entry).backgroundColor"
    plain = page.locator(".citation:not(:target)").first
    assert entry.evaluate(background) != plain.evaluate(background)


def test_a_table_too_wide_for_the_pdf_wraps_its_words_and_not_its_numbers():
    table = "| Law | Excess |\n| :-- | --: |\n| {} | 23.01 ± 0.02 |"
    assert latex_columns(table.format("$t_{3}$")) == "lr"
    wrapped = latex_columns(table.format("a long name " * 12))
    words, numbers = map(int, re.findall(r"\\X\{(\d+)\}", wrapped))
    assert words > 60
    assert numbers > len("2301002") + 3
