"""Every page of the built site, in a real browser."""

import re
import sys
from functools import cache
from html import unescape
from urllib.parse import unquote, urldefrag

import pytest

from helpers import CHAPTERS, PAGES, require

# All pages of source come from one template. This one has classes, methods and public names.
OTHERS = ["search.html?q=t3", "code/displacement._forecasting.diagnosis.html"]
SETTLE = """async () => {
    for (let frame = 0; frame < 3; frame++) {
        document.getAnimations().forEach(animation => animation.finish());
        await new Promise(requestAnimationFrame);
    }
}"""
PROSE = """article => {
    const copy = article.cloneNode(true);
    copy.querySelectorAll("pre, code, script, .called-functions").forEach(code => code.remove());
    return copy.textContent;
}"""
CUT_OFF = """equations => equations.filter(equation => {
    const [room, drawn] = [equation, equation.querySelector("mjx-math")].map(e => e.getBoundingClientRect());
    const number = equation.querySelector(".eqno")?.getBoundingClientRect();
    const covered = number && number.left < drawn.right && number.top < drawn.bottom && number.bottom > drawn.top;
    const box = equation.querySelector("mjx-container");
    return drawn.width > room.width + 1 || box.scrollWidth > box.clientWidth + 1 || covered;
}).map(equation => equation.id || equation.querySelector("mjx-assistive-mml").textContent)"""  # noqa: E501
AUDIT = """async runOnly => {
    // A token's class sets its colour, so the first of each kind in a listing stands for the rest.
    for (const listing of document.querySelectorAll("pre")) {
        const kinds = new Set();
        for (const token of listing.querySelectorAll(":scope > span[class]:not([id], :has(*))")) {
            const kind = /\\w\\w/.test(token.textContent) ? token.className : token.outerHTML;  // axe skips signs
            if (kinds.has(kind)) token.replaceWith(token.textContent);
            kinds.add(kind);
        }
        listing.normalize();
    }
    // axe would spend half its time walking the insides of formulae, which it is told not to audit.
    const formulae = [...document.querySelectorAll("mjx-math, mjx-assistive-mml math")];
    const kept = formulae.map(math => [math, [...math.childNodes], math.style.cssText, math.getBoundingClientRect()]);
    for (const [math, , , {width, height}] of kept) {
        math.replaceChildren(math.textContent);
        math.style.cssText += `width: ${width}px; height: ${height}px`;
    }
    const {violations} = await axe.run({exclude: ["mjx-container *"]}, {runOnly: runOnly ?? undefined, preload: false, resultTypes: ["violations"]});
    for (const [math, children, style] of kept) {
        math.replaceChildren(...children);
        math.style.cssText = style;
    }
    // axe takes a header that is all mathematics for empty, though its MathML is read aloud.
    const real = rule => node => rule.id !== "empty-table-header" || !document.querySelector(`${node.target} math`);
    return violations.flatMap(rule => rule.nodes.filter(real(rule)).slice(0, 3).map(node => `${rule.id}: ${node.html} ${node.failureSummary}`));
}"""  # noqa: E501


def each(page, selector, expression):
    return page.eval_on_selector_all(selector, f"nodes => nodes.map(node => {expression})")


def overflowing(page, selector):
    wide = "boxes => boxes.filter(box => box.scrollWidth > box.clientWidth + 1)"
    return page.eval_on_selector_all(selector, f"{wide}.map(box => box.firstElementChild.id)")


@pytest.fixture
def audit_and_widen(axe):
    """Every rule on a light phone; on a dark desk, those that colour or the sidebars can break."""

    def audit_and_widen(page):
        page.evaluate(axe or "")
        page.evaluate(SETTLE)
        found = page.evaluate(AUDIT, None) if axe else []
        page.evaluate("document.documentElement.dataset.theme = 'dark'")
        page.set_viewport_size({"width": 1280, "height": 800})
        page.evaluate(SETTLE)
        rules = ["color-contrast", "link-in-text-block", "region", "landmark-unique", "link-name"]
        return found + page.evaluate(AUDIT, rules) if axe else None

    return audit_and_widen


def assert_accessible(violations):
    require(
        violations is not None, f"axe-core: npm install --no-save --prefix {sys.prefix} axe-core"
    )
    assert violations == []


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole_and_accessible_on_a_phone_and_a_desk(visit, audit_and_widen, pages, name):
    page = visit(f"chapters/{name}.html")
    each(page, "details", "node.open = true")
    page.evaluate(SETTLE)
    assert page.locator("mjx-merror, .math:not(:has(mjx-container))").count() == 0
    assert page.locator("figcaption figcaption").count() == 0
    prose = page.eval_on_selector("article.bd-article", PROSE)
    assert not re.findall(r"\$|\{[a-z:]+\}`|\\[a-z]{3}|\bnan\b", prose)
    assert all(each(page, "article img", "node.naturalWidth > 0 && node.alt.length > 30"))
    captioned = "figure, table.table:has(caption)"
    for number in each(page, captioned, "node.querySelector('.caption-number').textContent"):
        assert re.match(r"(Figure|Table) \d+", number)
    assert all(each(page, captioned, "node.querySelector('.caption-text').innerText.length"))
    assert all(each(page, captioned, "node.querySelector('.caption-text').offsetHeight"))
    if name in CHAPTERS:
        numbers, shown = pages[name].run.numbers, page.locator(".pasted-text").all_text_contents()
        quoted = [numbers[role.content] for role in pages[name].chapter.roles("glue:text")]
        assert len(shown) == len(quoted)
        for text, number in zip(shown, quoted, strict=True):
            assert "$" in number or text.replace("’", "'") == number

    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert all(each(page, ".prev-next-area a", "node.getBoundingClientRect().right <= 375"))
    # The images are drawn with 10-point text, and CSS has 4 pixels to 3 points.
    for scale in each(page, "figure img:visible", "node.clientWidth / node.naturalWidth"):
        assert scale * 10 * 4 / 3 >= 11
    cues = page.locator(".table-cue", has_text="→")
    assert cues.count() == len(overflowing(page, ".table-box"))
    assert page.locator("mjx-container[tabindex]:not([tabindex='-1'])").count() == 0
    assert page.eval_on_selector_all("div.math", CUT_OFF) == []

    violations = audit_and_widen(page)
    assert overflowing(page, ".table-box") == []
    assert cues.count() == 0
    assert_accessible(violations)  # last, as it skips where axe is absent


@pytest.mark.parametrize("address", OTHERS)
def test_search_and_source_are_accessible(visit, audit_and_widen, address):
    assert_accessible(audit_and_widen(visit(address)))


def test_the_audit_finds_faults_in_both_themes(visit, audit_and_widen, axe):
    require(axe, "axe-core")
    page = visit("chapters/references.html")
    page.evaluate("""document.querySelector("article h1").insertAdjacentHTML("afterend", `
        <p style="color: #ccc">pale</p><p style="color: #333">dark</p><input>
        <style>.faint {color: #ccc}</style>
        <pre><span class="faint">=</span> <span class="faint">token</span></pre>`)""")
    found = " ".join(audit_and_widen(page))
    assert all(fault in found for fault in (">pale<", ">dark<", ">token<", "label: <input>"))


def test_every_link_inside_the_site_arrives(site):
    @cache
    def anchors(path):
        return set(re.findall(r' id="([^"]+)"', path.read_text(encoding="utf-8")))

    pages = [site / "search.html", *site.glob("chapters/*.html"), *site.glob("code/*.html")]
    assert len(pages) > len(PAGES) + 20
    for page in pages:
        for link in set(re.findall(r'<a [^>]*href="([^":]+)"', page.read_text(encoding="utf-8"))):
            address, anchor = urldefrag(unquote(unescape(link)))
            target = (page.parent / address).resolve() if address else page
            assert target.is_file(), (page.name, link)
            assert not anchor or anchor in anchors(target), (page.name, link)
