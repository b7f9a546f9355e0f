import os
import re
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

from mmdcli.report import render
from mmdcli.report.html import charts
from mmdcli.results.comparison import Witness
from mmdcli.results.run import JobResult, Run

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a result's page from a file. Any other request, or any error, fails the test."""
    page, path, requests, errors = browser.new_page(offline=True), tmp_path / "report.html", [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", errors.append)

    def open_page(result, width=1100, scheme="light"):
        path.write_text(render(result, "html"), encoding="ascii")
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert set(requests) == {path.as_uri()}
    assert not errors


def test_the_page_holds_the_whole_result(made, visit):
    page = visit(made.everything()[2])
    assert page.inner_text("h1").startswith("Drift")
    body = page.inner_text("body")
    for part in (
        "a change of unit?",
        "36% → 52%",
        "More rows (2% → 14%)",
        "1204",
        "many small shifts",
        "no guarantee",
        "too loose",
        "nearly all of the distance",
        "looks like an id",
        "distance=0.1",
    ):
        assert part in body
    assert page.locator("article").count() == 9
    assert page.locator(".chart circle.c").count() == 4 * 10  # the points right of zero


def test_bars_are_drawn_to_scale(made, visit):
    page = visit(made.comparison())
    effect, limit = (page.locator(f".gauge {tag}").first.bounding_box() for tag in "ib")
    assert (limit["x"] - effect["x"]) / effect["width"] == pytest.approx(0.11 / 0.4, abs=0.01)
    before, after = (page.locator(f".labels i.{side}").first.bounding_box()["width"] for side in "bc")
    assert before / after == pytest.approx(0.36 / 0.52, abs=0.01)


def test_no_page_scrolls_sideways_on_a_phone(made, visit):
    for result in made.everything(["<img src=x>", "x" * 300, "距離" * 40]):
        page = visit(result, width=360)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.locator("img").count() == 0


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_contrast_in_both_schemes(made, visit, scheme):
    page = visit(made.comparison(), scheme=scheme)

    def luminance(selector, style):
        colour = page.eval_on_selector(selector, f"element => getComputedStyle(element).{style}")
        red, green, blue = (((int(part) / 255 + 0.055) / 1.055) ** 2.4 for part in re.findall(r"\d+", colour))
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05

    ground = luminance("header", "backgroundColor")
    assert (ground < 0.5) == (scheme == "dark")
    for selector in ("h1", ".lead", ".note"):
        ink = luminance(selector, "color")
        assert max(ink, ground) / min(ink, ground) >= 4.5


@pytest.mark.parametrize("width", [20, 2000])
def test_the_size_is_bounded(made, width):
    result = made.comparison([f"a_rather_long_column_name_{i}" for i in range(width)], bars=16)
    result = replace(result, witness=replace(result.witness, points=result.witness.points * 120))
    assert len(render(result, "html")) < 500_000


def test_a_year_of_days_is_a_small_page(made):
    assert len(render(made.matrix([f"day {i}" for i in range(365)]), "html")) < 500_000


@pytest.mark.parametrize(
    "ends", [(0, 1), (5, 5), (-1e308, 1e308), (1e-12, 3e-12), (1e9, 1e9 + 1), (0, 5e-324)]
)
def test_the_witness_stays_in_its_frame_at_any_scale(ends):
    chart = charts.witness(Witness(None, None, ("x", "y"), tuple((end, end, 0.0) for end in ends)))
    assert all(charts.LEFT < x < charts.RIGHT and charts.TOP < y < charts.BOTTOM for x, y, _ in chart.points)
    assert 1 <= len({label for _, label in chart.x_ticks}) == len(chart.x_ticks) <= 7


@pytest.mark.slow
def test_the_index_of_a_run_lists_the_worst_first_and_opens_each_report(visit, made):
    name = "<script>alert(1)</script>"
    jobs = (
        JobResult("calm", 0, True, False, result=made.comparison(drift=False)),
        JobResult(name, 1, False, True, result=made.comparison(drift=True)),
        JobResult("lost", 2, False, error="no such file"),
    )
    page = visit(Run(exit_code=2, drift=True, jobs=jobs), width=360)
    assert page.locator(".jobs td:first-child").all_inner_texts() == ["lost", name, "calm"]
    assert not page.locator("#job-2 h1").is_visible()
    page.get_by_role("link", name=name).click()
    assert page.locator("#job-2 h1").inner_text().startswith("Drift")
    assert page.locator("#job-2 h1").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
