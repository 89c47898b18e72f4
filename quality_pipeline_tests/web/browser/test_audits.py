"""Starting an audit, and labelling it with the keyboard."""

import re

from playwright.sync_api import expect

from quality_pipeline_tests.web.browser.browsing import assert_fits, expect_toast, press
from quality_pipeline_tests.web.pages.site import HOSTILE
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, turn

LABELS = "select reviewer, number, hallucinated from audit_labels order by all"


def keys(page, *steps):
    """Presses each key, and waits for the heading that it leads to."""
    for key, heading in steps:
        page.keyboard.press(key)
        expect(page.locator("h1")).to_contain_text(heading)
        page.wait_for_load_state()


def start_labelling(page, name, button, heading):
    page.get_by_label("Your name").fill(name)
    press(page, button)
    expect(page.locator("h1")).to_have_text(heading)
    page.wait_for_load_state()


def test_two_reviewers_label_blind_and_the_overview_shows_the_rate(bench, page):
    shown = {"question": HOSTILE, "history": [{"role": "user", "content": "Good morning"}]}
    bench.run(turn(f"t{n}", INVENTED, instructions="Be brief.", **shown) for n in range(6))
    page.goto("/")
    page.get_by_role("link", name="Audit a random sample").click()
    page.get_by_label("Answers").fill("4")
    press(page, "Draw")
    expect_toast(page, "Drew 4 of 6 answers")
    assert_fits(page)
    start_labelling(page, "first", "Label them", "Answer 1 of 4")
    for text in (HOSTILE, "Good morning", INVENTED, GROUNDED):
        expect(page.get_by_text(text)).to_be_visible()
    page.keyboard.press("e")
    expect(page.get_by_text("Be brief.")).to_be_visible()
    assert not re.search(r"(?i)risk|faithful|<mark|/turns/", page.locator("main").inner_html())
    assert_fits(page)

    keys(page, ("y", "Answer 2"), ("y", "Answer 3"), ("z", "Answer 2"))
    assert bench.values(LABELS) == [("first", 1, True)]
    keys(page, ("j", "Answer 3"), ("n", "Answer 4"), ("k", "Answer 3"))
    expect(page.get_by_text("You said no")).to_be_visible()
    keys(page, ("y", "Answer 4"), ("z", "Answer 3"), ("u", "Audit 1"))
    assert bench.values(LABELS) == [("first", 1, True), ("first", 3, False)]
    expect(page.get_by_label("Result")).to_contain_text("pass over 1 drawn answer")
    keys(page, ("l", "Answer 2"), ("y", "Answer 4"), ("n", "Audit 1"))

    start_labelling(page, "second", "Label as a second reviewer", "Answer 1 of 4")
    expect(page.get_by_text("You said")).to_have_count(0)
    keys(page, ("y", "Answer 2"), ("y", "Answer 3"), ("n", "Answer 4"), ("y", "Audit 1"))
    expect(page.get_by_label("Reviewers")).to_contain_text("agree on 3 of 4 answers (75%)")
    assert_fits(page)
    press(page, "Draw more")
    expect_toast(page, "Drew 2 more")
    page.goto("/audits")
    assert_fits(page)
    page.goto("/")
    expect(page.get_by_label("Latest audit")).to_contain_text("from 4 labels")
