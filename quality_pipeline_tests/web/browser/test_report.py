"""The report, downloaded from the dashboard and opened as a file."""

import pytest
from playwright.sync_api import expect

from quality_pipeline_tests.reports.conftest import _fortnight, shop  # noqa: F401
from quality_pipeline_tests.reports.fortnight import ago
from quality_pipeline_tests.web.browser.browsing import assert_fits, press, watched_page


@pytest.mark.usefixtures("shop")
def test_the_file_fits_asks_for_nothing_and_shows_labels_as_text(page, chromium, width, tmp_path):
    page.goto("/")
    page.get_by_role("link", name="Download a report").click()
    page.get_by_label("Users' words").select_option("quotes")
    with page.expect_download() as started:
        press(page, "Download as HTML")
    assert started.value.suggested_filename == f"quality-report-{ago(1)}.html"
    started.value.save_as(file := tmp_path / "report.html")

    with watched_page(chromium, file.as_uri(), width) as opened:
        opened.goto(file.as_uri())
        assert_fits(opened)
        expect(opened.locator("script, img, b, a, [onerror]")).to_have_count(0)
        expect(opened.get_by_text("Came into use")).to_contain_text("<script>alert(1)</script>")
        expect(opened.locator("blockquote").first).to_be_visible()
        chart = opened.get_by_role("img", name="Faithfulness")
        expect(chart).to_contain_text("prompt <b>v2<img")
        expect(chart.locator("polygon")).to_have_count(1)
        expect(chart.locator(".scored")).to_have_count(14)
        assert opened.pdf().startswith(b"%PDF")
