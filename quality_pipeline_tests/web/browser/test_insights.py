"""From what to fix to a topic's turns, and the pictures of volume against quality."""

from playwright.sync_api import expect

from quality_pipeline.insights.topics.records import rename_topic
from quality_pipeline_tests.web.browser.browsing import assert_fits, expect_toast, press
from quality_pipeline_tests.web.help_desk import HARMFUL, topic_about
from quality_pipeline_tests.web.pages.site import HOSTILE


def test_a_topic_is_opened_from_the_overview_renamed_merged_and_unmerged(desk, page):
    gap, other = topic_about(desk, "gift voucher"), topic_about(desk, "invoice copy")
    page.goto("/?surface=web")
    assert_fits(page)
    expect(page.locator(".fixes .trend").first.locator("rect")).to_have_count(3)
    page.locator(".fixes h3 a").first.click()
    page.wait_for_url(f"**/topics/{gap}?surface=web")
    page.get_by_label("Name").fill("Vouchers")
    press(page, "Rename")
    expect_toast(page, "Renamed")
    expect(page.locator("h1")).to_contain_text("Vouchers")
    assert_fits(page)
    page.get_by_label("Merge this topic into").select_option(str(other))
    press(page, "Merge")
    page.wait_for_url(f"**/topics/{other}?surface=web")
    expect(page.locator("main")).to_contain_text("It took in Vouchers")
    press(page, "Unmerge")
    page.wait_for_url(f"**/topics/{gap}?surface=web")
    page.locator(".tile .count").first.click()
    expect(page.locator(".chips")).to_contain_text("Topic: Vouchers")
    assert_fits(page)


def test_marks_differ_in_shape_keep_names_as_text_and_lead_to_their_pages(desk, page):
    rename_topic(desk.project, topic_about(desk, "gift voucher"), HOSTILE)
    for path, kind, name in (("/topics", "gap", HOSTILE), ("/sources", "harmful", HARMFUL)):
        page.goto(path)
        plot = page.locator(".plot")
        expect(plot.locator(".annotation-text").first).to_contain_text(name[:10])
        shapes = dict(plot.evaluate("plot => plot.data.map((t) => [t.name, t.marker.symbol])"))
        assert len({*shapes.values()}) == len(shapes) > 1
        of_its_kind = plot.locator(".scatterlayer .trace").nth([*shapes].index(kind))
        mark = of_its_kind.locator(".point").first
        mark.hover(force=True)
        expect(plot.locator(".hovertext")).to_contain_text(name[:20])
        assert page.locator(".plot a, main img").count() == 0
        assert_fits(page)
        mark.click(force=True)
        expect(page.locator("h1")).to_contain_text(name)
        assert_fits(page)
    page.get_by_label("Surface").select_option("web")
    press(page, "Apply")
    page.wait_for_url("**surface=web*")
    page.get_by_role("link", name="Clear").click()
    page.wait_for_url(lambda url: "surface" not in url)
    expect(page.locator("h1")).to_contain_text(HARMFUL)
