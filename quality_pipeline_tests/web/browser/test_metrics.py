from playwright.sync_api import expect

from quality_pipeline_tests.scoring.scorers.common import DISCREET, PROMISE
from quality_pipeline_tests.web.browser.browsing import assert_fits
from quality_pipeline_tests.workbench import turn

LONG = "a_very_long_name_" * 3


def test_a_metric_leads_from_the_overview_to_its_worst_turn_and_its_reason(bench, page):
    bench.configure(DISCREET)
    bench.run([turn("good", scores={LONG: 0.9}), turn("bad", PROMISE, question="Money back?")])
    for path in (f"/turns?order={LONG}", "/turns/good", "/health", "/"):
        page.goto(path)
        assert_fits(page)
    page.get_by_role("link", name="discreet", exact=True).click()
    page.get_by_label("Metric").select_option("discreet")
    page.get_by_label("At most").fill("0.5")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Money back?").click()
    expect(page.get_by_role("region", name="Other metrics")).to_contain_text("refund")
    assert_fits(page)
