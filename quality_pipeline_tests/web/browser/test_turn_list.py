"""The list of turns: its search, its filters and its export."""

import csv

from playwright.sync_api import expect

from quality_pipeline_tests.web.browser.browsing import assert_fits, press
from quality_pipeline_tests.workbench import INVENTED, turn, turns

ARABIC = "هل يمكنني استخدام PayPal للدفع؟"


def questions(page):
    return page.locator("tbody .prose > a")


def test_search_reads_past_typography_and_shows_where_it_matched(bench, page):
    answer = "Sadly we don’t ship\non **Sundays**, says the “holiday” page — or on Mondays."
    found = turn("t", answer, question="Found?", user_id="user_77", session_id="chat-9001")
    bench.run([found, turn("other", "We ship. Don't come on Sundays.")])
    page.goto("/turns")
    for phrase, shown in (
        ("DON'T ship on sundays, says", "don’t ship on **Sundays**, says"),
        ('the "holiday" page - or', "the “holiday” page — or"),
        ("user_77", "user_77"),
        ("chat-9001", "chat-9001"),
    ):
        page.get_by_label("Search").fill(phrase)
        press(page, "Apply")
        expect(page.locator(".snippet mark")).to_have_text([shown])
        expect(questions(page)).to_have_text(["Found?"])
    assert_fits(page)


def test_a_wrong_filter_or_page_is_explained_beside_the_form(bench, page):
    bench.run(turns("t", 52))
    page.goto("/turns")
    page.get_by_label("Search").fill("nine")
    page.get_by_label("From").fill("2026-03-05")
    page.get_by_label("To", exact=True).fill("2026-03-01")
    press(page, "Apply")
    expect(page.locator("form [role=alert]")).to_contain_text("is after the last (2026-03-01)")
    expect(page.get_by_label("From")).to_have_value("2026-03-05")
    expect(page.get_by_label("Search")).to_have_value("nine")
    assert_fits(page)
    assert page.request.get("/turns.csv?from=2026-03-05&to=2026-03-01").status == 400

    page.goto("/turns?q=nine&page=99&status=great")
    expect(page.locator("form [role=alert]")).to_contain_text("no page 99")
    expect(page.locator("form [role=alert]")).to_contain_text("Status")
    expect(page.get_by_label("Search")).to_have_value("nine")
    expect(questions(page).first).to_be_visible()


def test_links_carry_the_whole_filter_and_none_is_hidden(bench, page):
    fitting = {
        "app": None,
        "time": "2026-03-02T10:30:00Z",
        "tags": ["beta"],
        "tool_calls": [{"name": "get_hours", "result": "nine"}],
        "contexts": [{"source": "a.md", "text": "Nine."}],
    }
    others = {
        "app": "shop",
        "time": "2026-03-02T11:00:00Z",
        "tags": [],
        "tool_calls": [{"name": "other", "result": "nine"}],
        "contexts": [{"source": "b.md", "text": "Nine."}],
    }
    bench.run(
        [turn("fits", question="Fits?", **fitting)]
        + [turn(f"not-{name}", **fitting | {name: value}) for name, value in others.items()]
    )
    hours = "since=2026-03-02T10:00:00Z&until=2026-03-02T11:00:00Z"
    page.goto(f"/turns?app=(none)&source=a.md&tool=get_hours&tag=beta&{hours}")
    sidebar = page.get_by_role("navigation", name="Pages")
    press(page, "Apply")
    questions(page).click()
    sidebar.get_by_role("link", name="Turns").click()
    expect(page.get_by_label("App")).to_have_value("(none)")
    expect(page.locator(".chips a")).to_contain_text(["a.md", "get_hours", "beta", "10:", "11:"])
    expect(questions(page)).to_have_text(["Fits?"])
    assert_fits(page)
    page.get_by_role("link", name="Tool: get_hours").click()
    expect(questions(page)).to_have_count(2)
    sidebar.get_by_role("link", name="Inbox").click()
    expect(page.locator(".chips a")).to_contain_text(["App: (none)"])

    page.goto("/turns/not-app?app=shop")
    sidebar.get_by_role("link", name="Turns").click()
    expect(questions(page)).to_have_count(6)


def test_long_and_right_to_left_text_is_readable_and_exported_whole(bench, page):
    long = "Could you tell me " + "once more " * 30 + "when you open?"
    labels = dict.fromkeys(("app", "surface", "prompt_version"), "a-rather-long-name-" * 3)
    bench.run([turn("a", INVENTED, question=ARABIC, **labels), turn("b", question=long)])
    for url in ("/inbox", "/turns"):
        page.goto(url)
        link = page.get_by_role("link", name=ARABIC)
        assert link.evaluate("link => getComputedStyle(link).direction") == "rtl"
        assert_fits(page)
    expect(page.locator("tbody meter").first).to_be_visible()
    expect(questions(page).last).to_contain_text("…")
    with page.expect_download() as started:
        page.get_by_role("link", name="as CSV").click()
    with started.value.path().open(encoding="utf-8-sig", newline="") as file:
        first, second = csv.DictReader(file)
    assert (first["question"], first["answer"]) == (ARABIC, INVENTED)
    assert (second["question"], second["question_preview"]) == (long, long[:199] + "…")
