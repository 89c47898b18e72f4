"""The overview's charts, and the pages on health and context."""

from itertools import combinations

from playwright.sync_api import expect

from quality_pipeline_tests.context.manifests import PERFECT
from quality_pipeline_tests.web.browser.browsing import assert_fits, press
from quality_pipeline_tests.workbench import turn

LABEL_BOXES = """plot => [...plot.querySelectorAll(".annotation-text")]
    .map((label) => label.getBoundingClientRect().toJSON())"""


def test_charts_show_gaps_true_ranges_and_readable_marks_where_they_belong(bench, page):
    versions = {1: "v1", 2: "v1", 9: "v2", 10: "v3", 11: "v4", 12: "v5"}
    bench.run(
        turn(
            f"{surface}{day}",
            day=f"2026-03-{day:02}",
            surface=surface,
            prompt_version=version if surface == "web" else "v1",
            model="a-provider/a-model-with-a-very-long-name-2026-03-01-preview" * 2,
        )
        for day, version in versions.items()
        for surface in ("web", "mobile")
    )
    page.goto("/")
    plot = page.locator(".plot").first
    expect(plot.locator(".annotation-text").first).to_have_text("prompt v5 in shop/web")
    expect(page.locator(".changes li")).to_have_count(4)
    *bands, line = plot.evaluate("plot => plot.data")
    assert [sorted({x[-2:] for x in band["x"]}) for band in bands] == [
        ["01", "02"],
        ["09", "10", "11", "12"],
    ]
    assert line["y"] == [1, 1, None, 1, 1, 1, 1]
    expect(plot.locator(".trace").last.locator(".js-line")).to_have_count(2)
    boxes, frame = plot.evaluate(LABEL_BOXES), plot.bounding_box()
    assert all(frame["x"] <= b["left"] < b["right"] <= frame["x"] + frame["width"] for b in boxes)
    for a, b in combinations(boxes, 2):
        assert b["right"] <= a["left"] or abs(a["top"] - b["top"]) >= a["height"]
    assert_fits(page)

    page.goto("/?surface=mobile")
    expect(page.locator(".plot .ytick").first).to_be_visible()
    expect(page.locator(".annotation-text, .changes")).to_have_count(0)
    for chart in page.locator(".plot").all():
        ticks = chart.locator(".ytick").all_text_contents()
        assert len(ticks) == len({*ticks}) > 1


def test_health_leads_to_every_record_that_was_set_aside(bench, page):
    bench.run([turn("good"), turn("good"), *(turn(f"t{n}", time="soon") for n in range(130))])
    page.goto("/health")
    expect(page.locator("main")).to_contain_text("1 duplicate, 0 revisions")
    assert_fits(page)
    page.get_by_role("link", name="See all 130").click()
    expect(page.locator("tbody tr")).to_have_count(100)
    page.get_by_role("link", name="Next").click()
    expect(page.locator("tbody tr")).to_have_count(30)
    expect(page.locator("tbody tr").last).to_contain_text("132")
    expect(page.locator("main")).not_to_contain_text("`")
    assert_fits(page)


def test_an_empty_project_is_not_all_clear_and_its_next_step_works_without_dagster(page):
    for path in ("/warnings", "/", "/health"):
        page.goto(path)
        expect(page.locator("main")).not_to_contain_text("No open incidents")
        expect(page.locator(".empty")).to_contain_text("wait for quality run")
        assert_fits(page)


def test_context_quality_explains_its_terms_and_an_empty_range(bench, page):
    bench.run([turn("a", context_manifest=PERFECT)])
    page.goto("/context")
    ticks = page.locator(".plot").first.locator(".ytick")
    expect(ticks.last).to_have_text("1.00")
    tiles = page.locator(".tile dt").all_text_contents()
    assert {*tiles} < {*page.locator(".terms dt").all_text_contents()}
    assert_fits(page)
    page.get_by_label("From").fill("2026-04-01")
    press(page, "Apply")
    expect(page.locator(".empty")).to_contain_text("There are samples from 2026-03-02")
    expect(page.get_by_label("From")).to_have_value("2026-04-01")
    expect(page.locator("main")).not_to_contain_text("recorder")
