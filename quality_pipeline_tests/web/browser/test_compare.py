"""The page that compares, and its route."""

from playwright.sync_api import expect

from quality_pipeline_tests.insights.comparisons.traffic import NEW
from quality_pipeline_tests.web.browser.browsing import assert_fits, press
from quality_pipeline_tests.web.pages.site import HOSTILE


def test_two_versions_are_chosen_and_lead_to_their_topics_and_turns(versions, page):
    page.goto("/compare")
    page.locator("select[name=a]").select_option("v1")
    page.locator("select[name=b]").select_option(NEW)
    press(page, "Apply")
    expect(page.locator(".verdict h2")).to_contain_text(f"{NEW} is worse in faithfulness")
    expect(page.locator("tr", has_text="context precision")).to_contain_text("more turns")
    expect(page.locator(".moved .exchange").nth(1)).to_contain_text(HOSTILE)
    assert_fits(page)
    routed = page.request.get(page.url.replace("/compare", "/api/compare")).json()
    assert routed["summary"] == page.locator(".verdict h2").inner_text()
    page.get_by_role("link", name="toxicity").click()
    expect(page.locator(".moved").first).to_contain_text("gained")
    page.get_by_role("link", name="B's turns").first.click()
    expect(page.locator(".chips")).to_contain_text("Topic:")


def test_the_overview_leads_to_the_days_around_a_change(versions, page):
    page.goto("/")
    page.get_by_role("link", name="Compare before and after").first.click()
    expect(page.locator(".verdict h2")).to_contain_text("2026-03-04 to 2026-03-05 is worse")
    assert_fits(page)
