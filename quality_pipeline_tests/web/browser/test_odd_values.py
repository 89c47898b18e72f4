import pytest
from playwright.sync_api import expect

from quality_pipeline_tests.evals.suites import case, write_bot, write_suite
from quality_pipeline_tests.web.browser.browsing import assert_fits
from quality_pipeline_tests.web.pages.site import HOSTILE
from quality_pipeline_tests.workbench import INVENTED, turn

ODD_IDS = ["..", "-", "a/../b?c#d%2F +é/", "two\nlines", "x/replay", "long" * 60]


def test_charts_keep_labels_as_text_and_a_point_leads_to_its_turns(bench, page):
    label = "<a href='/x'>%{y}</a>"
    bench.run(
        [
            turn("good", prompt_version="v1"),
            turn("bad", INVENTED, "2026-03-03", prompt_version=label, question=HOSTILE),
        ]
    )
    for version in (HOSTILE, "plain"):
        write_suite(
            bench,
            [case("a", response_contains=["nine"])],
            target=write_bot(bench, "return 'At nine.'"),
        )
        assert bench.quality("eval", "run", "--prompt-version", version).status == 0
    page.goto("/eval-runs")
    expect(page.locator(".legendtext").first).to_have_text(HOSTILE)

    page.goto("/")
    chart = page.locator(".plot").first
    expect(chart.locator(".annotation-text")).to_have_text(f"prompt {label} in shop")
    assert page.locator(".plot a, main img").count() == 0
    # The chart's own layer lies over its points, and takes the mouse.
    chart.locator(".point").last.hover(force=True)
    expect(chart.locator(".hovertext")).to_contain_text("of 1")
    chart.locator(".point").last.click(force=True)
    page.wait_for_url("**/turns?from=2026-03-03&to=2026-03-03*")
    expect(page.locator("tbody a")).to_have_text([HOSTILE])

    for url in ("/", "/turns", "/turns/bad", "/inbox", "/eval-runs"):
        page.goto(url)
        assert page.evaluate("window.hit") is None
        assert_fits(page)


def test_a_long_app_name_pushes_no_column_off_the_screen(bench, page):
    bench.run([turn("a", app="long" * 30)])
    page.goto("/turns")
    assert_fits(page)


@pytest.mark.slow
def test_turns_with_odd_ids_can_be_opened_and_rated_by_keyboard(bench, page):
    bench.run(turn(odd, question=f"Question {number}?") for number, odd in enumerate(ODD_IDS))
    for number in range(len(ODD_IDS)):
        page.goto("/turns")
        page.get_by_role("link", name=f"Question {number}?").press("Enter")
        page.get_by_label("Reason (optional)").press_sequentially("No")
        for key in ("Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#ratings .badge")).to_contain_text("down")
    rated = bench.values("select turn_id from ratings where turn_key is not null order by time")
    assert rated == [(odd,) for odd in ODD_IDS]
