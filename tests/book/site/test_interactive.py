"""The interactive figures, in Chromium and in Firefox."""

import json
import re

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from playwright.sync_api import expect

import displacement as dp
from displacement.figures import primer as figures
from displacement.figures import results
from displacement.studies import explorer, primer

DATA = re.compile(r'(<script type="application/json"[^>]*>).*?(</script>)')
CASES = (
    """JSON.parse(document.querySelector("article script[type='application/json']").text).cases"""
)
READ_WINDOWS = """([law, persistence, windows]) => {
    const set = (name, value) => {
        const input = document.querySelector(`[name=${name}]`);
        input.value = value;
        input.dispatchEvent(new Event("input", {bubbles: true}));
    };
    set("tails", law);
    if (persistence) set("persistence", persistence);
    return windows.map(rows => {
        set("rows", rows);
        return [...document.querySelectorAll("output strong")].map(part => part.textContent);
    });
}"""
TRUE_TO_SIZE = """(() => {
    const plot = document.querySelector(".plot");
    return plot.viewBox.baseVal.width === plot.parentNode.clientWidth
        && plot.parentNode.clientWidth > 0.8 * innerWidth
        && document.documentElement.scrollWidth <= innerWidth;
})()"""


def decimals(text):
    return [float(x) for x in re.findall(r"-?\d+\.\d+", text.replace("−", "-"))]


def assert_moved_right(text):
    x, y, leverage, fitted, left_out = decimals(text)
    assert 3.5 < x < 5.5
    assert leverage == pytest.approx(dp.hat_values([*primer.bulk(12)["x"], x])[-1], abs=5e-4)
    assert fitted == pytest.approx(leverage * y + (1 - leverage) * left_out, abs=0.015)


def assert_reads_right(evaluate, windows):
    """Check every curve of a page's figure against the package, at windows off its grid."""
    assert not set(windows) & set(explorer.WINDOWS)
    gaussian = [100 * (dp.gaussian_leverage(rows, 1) - 1 / rows) for rows in windows]
    cases = evaluate(CASES)
    assert len(cases) >= 4
    for law, persistence in ((case["law"], case["persistence"]) for case in cases):
        shown = evaluate(f"({READ_WINDOWS})({json.dumps([law, persistence, windows])})")
        truths = dp.excess(law, windows, persistence=persistence)
        for texts, base, truth in zip(shown, gaussian, truths, strict=True):
            for text, value in zip(texts[:3], (base * (1 + truth), base, 100 * truth), strict=True):
                assert_rounds_to(text, value)


@pytest.fixture
def visit_with(visit, site, host, tmp_path):
    """Opens a chapter's page, with other data for its figure."""

    def visit_with(name, data):
        html = (site / "chapters" / f"{name}.html").read_text(encoding="utf-8")
        html = DATA.sub(lambda tags: tags[1] + json.dumps(data) + tags[2], html)
        host.others["chapters/other.html"] = other = tmp_path / "other.html"
        other.write_text(html, encoding="utf-8")
        return visit("chapters/other.html", maths=False)

    return visit_with


def assert_rounds_to(text, value):
    """Right to the digits shown, give or take a hundredth of the last."""
    digits = text.replace("−", "-").removesuffix("%")
    assert abs(float(digits) - value) <= 0.51 * 10.0 ** -len(digits.partition(".")[2])


def drag_with_mouse(page, x, y):
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 60, y + 30, steps=3)
    page.mouse.up()


def drag_with_finger(page, x, y):
    session = page.context.new_cdp_session(page)
    for kind, shift in (("touchStart", 0), ("touchMove", 15), ("touchMove", 30)):
        touches = [{"x": x + 2 * shift, "y": y + shift}]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def use_keys(page, *_):
    page.locator(".handle").first.focus()
    for key in ["ArrowRight"] * 8 + ["ArrowDown"]:
        page.keyboard.press(key)


@pytest.mark.parametrize("move", [drag_with_mouse, drag_with_finger, use_keys])
def test_the_moved_point_shows_the_packages_leverage(visit, move):
    page = visit("chapters/leverage.html", has_touch=True)
    handle, readout = page.locator(".handle").first, page.locator(".widget output").first
    handle.evaluate("node => node.scrollIntoView({block: 'center'})")
    box, line = handle.bounding_box(), page.locator(".full-fit").first.get_attribute("d")
    move(page, box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    expect(readout).to_contain_text("x = 4.")
    assert_moved_right(readout.inner_text())
    assert page.locator(".full-fit").first.get_attribute("d") != line


@pytest.mark.parametrize(
    ("points", "places", "lift"),
    [(3, {"Left": -7.0}, -9.0), (200, {"2": 2.0, "<b>": 0.004, "1": 3000.0}, 40.0)],
)
def test_the_primer_draws_any_points(visit_with, points, places, lift):
    bulk = primer.bulk(points)
    added = primer.added_point(bulk, places, lift)
    page = visit_with("leverage", figures.draggable(bulk, added))

    hats = added.xs("hat", level="measure")["estimate"]
    for panel, hat in zip(page.locator(".widget > div").all(), hats, strict=True):
        assert decimals(panel.locator("output").inner_text())[2] == pytest.approx(hat, abs=5e-4)
        frame, dot = (panel.locator(part).bounding_box() for part in (".plot", ".handle"))
        for start, size in (("x", "width"), ("y", "height")):
            assert 0 < dot[start] + dot[size] / 2 - frame[start] < frame[size]
        assert panel.locator(".grid").count() <= 18


@pytest.mark.parametrize("name", ["index", "window"])
def test_any_whole_window_is_right_to_the_digits_shown(visit, name):
    assert_reads_right(
        visit(f"chapters/{name}.html", maths=False).evaluate, [17, 21, 77, 333, 2_500, 9_999]
    )


def test_awkward_curves_are_right_too(visit_with):
    curves = explorer.curves(["bounded beta", "normal"], [-0.9, 0.999])
    page = visit_with("window", results.adjustable(curves, "t5", 5))
    expect(page.locator(".widget output")).to_contain_text("bounded beta, 13 rows")
    assert_reads_right(page.evaluate, [17, 55, 60, 7_777])
    assert "NaN" not in page.inner_html(".widget")


def test_the_front_page_opens_on_its_figure_and_the_controls_agree(visit):
    page = visit("chapters/index.html")
    readout, box = page.locator(".widget output"), page.locator("[name=rows]")
    expect(readout).to_contain_text(re.compile(rf"t3, 80 rows.*{dp.excess('t3', 80):.2%}"))
    for part in (readout, page.locator(".plot")):
        assert part.bounding_box()["y"] + part.bounding_box()["height"] <= 800

    page.select_option("[name=persistence]", "0.9")
    expect(page.locator("[name=tails]")).to_have_value("normal")
    page.select_option("[name=tails]", "t5")
    expect(page.locator("[name=persistence]")).to_have_value("0")
    for key, rows in (("End", "10000"), ("Home", "10"), ("ArrowRight", "11")):
        page.press("[type=range]", key)
        expect(box).to_have_value(rows)
    for wrong in ("9", "10001", "80.5", ""):
        box.fill(wrong)
        expect(readout).to_have_text("Choose a whole number of rows from 10 to 10,000.")


def test_back_returns_to_the_choice_with_its_curve_and_reading(visit):
    page = visit("chapters/window.html")
    readout = page.locator(".widget output")
    expect(readout).to_contain_text(re.compile(rf"t5, 80 rows.*{dp.excess('t5', 80):.2%}.*7.50%"))
    page.select_option("[name=tails]", "t3")
    page.fill("[name=rows]", "163")
    curve = page.locator(".chosen").get_attribute("d")
    page.locator(".prev-next-area a").last.click()
    expect(page).not_to_have_url(re.compile("window"))
    page.evaluate("setTimeout(() => history.back())")
    wanted = rf"t3, 163 rows.*{dp.excess('t3', 163):.2%}.*infinite"
    expect(readout).to_contain_text(re.compile(wanted))
    expect(page.locator("[name=tails]")).to_have_value("t3")
    expect(page.locator("[name=rows]")).to_have_value("163")
    expect(page.locator(".chosen")).to_have_attribute("d", curve)


def test_a_figure_is_redrawn_when_the_phone_is_turned(visit):
    page = visit("chapters/window.html", width=740)
    for width in (375, 740):
        page.set_viewport_size({"width": width, "height": 1115 - width})
        page.wait_for_function(TRUE_TO_SIZE)


def test_both_figures_work_in_firefox(firefox, site):
    def evaluate(expression):
        return firefox.execute_script(f"return {expression}", sandbox=None)

    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def open_page(name):
        firefox.navigate(f"{site.as_uri()}/chapters/{name}.html")
        firefox.execute_async_script("MathJax.startup.promise.then(arguments[0])", sandbox=None)
        evaluate("document.querySelector('.widget').scrollIntoView({behavior: 'instant'})")

    open_page("leverage")
    mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    mouse.pointer_move(0, 0, origin=find(".handle")).pointer_down()
    mouse.pointer_move(50, 30, origin="pointer").pointer_up().perform()
    assert_moved_right(dragged := find(".widget output").text)
    firefox.actions.sequence("key", "keys").send_keys(Keys.ARROW_LEFT).perform()
    assert decimals(find(".widget output").text)[0] == pytest.approx(decimals(dragged)[0] - 0.25)

    open_page("index")
    assert_reads_right(evaluate, [17, 333])
    find("[name=tails] [value=t5]").click()
    find("[type=range]").send_keys(Keys.HOME, Keys.ARROW_RIGHT)
    chosen = find(".widget output").text
    assert re.match(rf"t5, 11 rows.*{dp.excess('t5', 11):.2%}", chosen)
    open_page("window")
    firefox.go_back()
    assert find(".widget output").text == chosen
    assert [find(f"[name={n}]").get_property("value") for n in ("tails", "rows")] == ["t5", "11"]
    for width in (520, 740):
        firefox.set_window_rect(width=width, height=800)
        Wait(firefox, timeout=15).until(lambda _: evaluate(TRUE_TO_SIZE))
