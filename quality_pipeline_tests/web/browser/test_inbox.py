"""Working through the inbox."""

from playwright.sync_api import expect

from quality_pipeline_tests.web.browser.browsing import assert_fits, expect_toast, press
from quality_pipeline_tests.workbench import INVENTED, turn

DISMISSED = "select turn_id from dismissals join extracted_turns using (turn_key) order by 1"


def fill_inbox(bench, count):
    """Turns t00, t01 and so on, which the inbox lists in that order."""
    bench.run(
        turn(f"t{n:02}", INVENTED, question=f"Question {n}?", time=f"2026-03-02T10:{59 - n:02}:00Z")
        for n in range(count)
    )


def expect_turn(page, turn_id):
    expect(page.locator("h1")).to_have_text(f"Turn {turn_id}")
    page.wait_for_load_state()


def test_the_keyboard_works_through_it_without_losing_the_place(bench, page):
    fill_inbox(bench, 56)
    page.goto("/inbox?why=low_score")
    page.get_by_role("link", name="Question 49?").press("Enter")
    expect_turn(page, "t49")
    expect(page.locator(".bar")).to_contain_text("50 of 56")
    assert_fits(page)

    page.keyboard.press("r")
    page.keyboard.type("just bad, kid")  # every letter here is a shortcut elsewhere
    for key in ("Escape", "b", "j"):  # a rating moves the turn to the top of the inbox
        page.keyboard.press(key)
    expect_turn(page, "t50")
    page.keyboard.press("d")
    expect_turn(page, "t51")
    expect_toast(page, "Turn t50 is dismissed")
    page.keyboard.press("z")
    expect_turn(page, "t50")
    assert bench.values(DISMISSED) == []
    page.keyboard.press("k")
    expect_turn(page, "t49")
    expect(page.get_by_label("Reason (optional)")).to_have_value("just bad, kid")

    page.keyboard.press("u")
    expect(page.get_by_role("link", name="Question 50?")).to_be_focused()
    expect(page.get_by_role("link", name="Question 50?")).to_be_in_viewport()
    expect(page.locator(".tabs [aria-current]")).to_contain_text("Low score")
    expect(page.locator(".pager")).to_contain_text("51 to 56 of 56")
    assert bench.values("select turn_id, rating, reason from ratings") == [
        ("t49", "down", "just bad, kid")
    ]


def test_a_turn_that_was_opened_by_its_link_has_the_inbox_around_it(bench, page):
    fill_inbox(bench, 2)
    page.goto("/turns/t00")
    page.get_by_role("button", name="Dismiss").dblclick(delay=30)
    expect_turn(page, "t01")
    assert bench.values(DISMISSED) == [("t00",)]
    press(page, "Dismiss")
    expect(page.locator("main")).to_contain_text("Nothing here")
    expect_toast(page, "Turn t01 is dismissed")


def test_dismissing_says_so_can_be_undone_and_keeps_the_scroll_and_focus(bench, page):
    fill_inbox(bench, 30)
    page.goto("/inbox")
    button = page.get_by_role("button", name="Dismiss t15")
    button.evaluate("button => button.scrollIntoView({block: 'center'})")
    scrolled = page.evaluate("scrollY")
    button.dblclick(delay=200)
    expect_toast(page, "Turn t15 is dismissed")
    expect(page.get_by_role("button", name="Dismiss t16")).to_be_focused()
    assert page.evaluate("scrollY") == scrolled > 0
    assert bench.values(DISMISSED) == [("t15",)]
    assert_fits(page)

    press(page, "Undo")
    expect_toast(page, "Turn t15 is back in the inbox")
    expect(button).to_be_visible()
    assert page.evaluate("scrollY") == scrolled
    assert bench.values(DISMISSED) == []


def test_a_thumbs_down_in_a_revised_log_brings_a_dismissed_turn_back(bench, page):
    bench.run([turn("new", INVENTED), turn("known", INVENTED, rating="down")])
    assert bench.quality("dismiss", "new", "known").status == 0
    bench.run([turn(name, INVENTED, rating="down", latency_ms=5) for name in ("new", "known")])
    page.goto("/inbox")
    expect(page.locator(".item")).to_have_count(1)
    press(page, "Dismiss new")
    expect(page.locator(".item")).to_have_count(0)


def test_an_empty_project_says_what_to_do_next(page):
    for url in ("/inbox", "/turns"):
        page.goto(url)
        expect(page.locator(".empty")).to_contain_text("quality run")
