"""A turn's page: what it shows, and its forms."""

import json

from playwright.sync_api import expect

from quality_pipeline_tests.judge_server import completion, failure
from quality_pipeline_tests.web.browser.browsing import apart, assert_fits, expect_toast, press
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, turn

TABLE = (
    "| Shipping | Price |\n|---|---|\n| Standard | $5 |\n| Express | $40 |\n\n"
    "Every order comes with a free tent. Prices drop by 50% on Sundays."
)
PRICES = "Standard shipping costs $5. Express shipping costs $12."
REASON = "Reason (optional)"


def marks(page):
    return page.locator(".answer mark").evaluate_all(
        "marks => marks.map(mark => [mark.className == 'supported', mark.firstChild.textContent])"
    )


def test_each_mark_covers_its_own_claim_and_a_quote_says_what_it_is(bench, page):
    heading = f"## The shop\n\n{INVENTED}\n\nThe shop **opens** at nine on weekdays."
    wrapped = json.dumps({"thought": GROUNDED, "answer": f"Hi!\n{GROUNDED}"})
    bench.run([turn("table", TABLE, contexts=[PRICES]), turn("head", heading), turn("j", wrapped)])
    page.goto("/turns/table")
    assert marks(page) == [
        [True, "Standard | $5"],
        [False, "Express | $40"],
        [False, "Every order comes with a free tent."],
        [False, "Prices drop by 50% on Sundays."],
    ]
    expect(page.locator("#claim-1")).to_contain_text("Supported by")
    expect(page.locator("#claim-2")).to_contain_text("Contradicted by")
    expect(page.locator("#claim-3")).to_contain_text("No passage shares a key word")
    assert_fits(page)
    page.goto("/turns/head")
    assert marks(page) == [[False, INVENTED], [True, "The shop **opens** at nine on weekdays."]]
    page.goto("/turns/j")
    expect(page.locator(".answer")).to_have_text(f"Hi! {GROUNDED}✓1")


def test_disputed_failed_and_pending_turns_are_shown_as_such(bench, server, page):
    def judge(seen):
        if "Failing" in json.dumps(seen.data):
            return completion({"claims": "none"})
        ruling = {"evidence": "", "explanation": "Not found.", "verdict": "unsupported"}
        return completion(seen.fair() | {"claims": dict.fromkeys(seen.data["claims"], ruling)})

    server.script = judge
    apart(bench.run, [turn("disputed"), turn("failed", question="Failing?")])
    server.script = lambda seen: failure(401)
    apart(bench.run, [turn("pending", question="Waiting?")])

    page.goto("/turns")
    for question, state in (("open?", "disputed"), ("Failing?", "error"), ("Waiting?", "pending")):
        row = page.locator("tbody tr", has_text=question)
        expect(row.locator(".badge").last).to_contain_text(state)
        expect(row.locator("meter")).to_have_count(int(state == "disputed"))
    assert_fits(page)
    page.get_by_role("link", name="open?").click()
    expect(page.locator("#claim-1")).to_contain_text("a context says this almost word for word")
    # The judge quoted nothing, so the page finds the passage.
    expect(page.locator("#claim-1")).to_contain_text("Closest passage, not counted as support")
    expect(page.locator("#claim-1 blockquote")).to_contain_text(GROUNDED)
    for turn_id, said in (("failed", "error"), ("pending", "waits for the judge")):
        page.goto(f"/turns/{turn_id}")
        expect(page.locator(".calm").first).to_contain_text(said)
        expect(page.locator(".tile, .answer mark")).to_have_count(0)
        assert_fits(page)
    page.goto("/inbox?why=disputed")
    expect(page.locator(".item")).to_contain_text(["disputed"])
    page.goto("/", wait_until="commit")
    expect(page.locator("main")).to_contain_text("1 of 3")


def test_a_reason_outlasts_a_correction_and_a_second_rating(bench, page):
    bench.run([turn("t", INVENTED)])
    page.goto("/turns/t")
    page.get_by_label(REASON).fill("No penguins work here")
    page.get_by_text("Correct the verdict").click()
    press(page, "Contradicted")
    expect_toast(page, "You call claim 1 contradicted")
    expect(page.get_by_label(REASON)).to_have_value("No penguins work here")
    press(page, "Undo")
    expect_toast(page, "withdrawn")
    assert bench.value("select count(*) from corrections") == 0

    page.get_by_role("button", name="Bad").dblclick()
    expect_toast(page, "Rated bad")
    page.reload()
    press(page, "Good")
    expect_toast(page, "Rated good")
    assert bench.values("select rating, reason from ratings") == [("up", "No penguins work here")]
    press(page, "Undo")
    expect_toast(page, "taken back")
    assert bench.values("select rating, reason from ratings") == [("down", "No penguins work here")]
    assert bench.quality("rate", "t", "down").status == 0
    assert bench.values("select rating, reason from ratings") == [("down", "No penguins work here")]


def test_a_stale_tab_is_told_of_the_newer_rating_and_of_a_revised_claim(bench, page):
    bench.run([turn("t", INVENTED)])
    stale = page.context.new_page()
    for tab, reason in ((stale, "From the old tab"), (page, "From the new tab")):
        tab.goto("/turns/t")
        tab.get_by_label(REASON).fill(reason)
    press(page, "Good")
    expect_toast(page, "Rated good")
    press(stale, "Bad")
    expect(stale.locator("#ratings [role=alert]")).to_contain_text("up: From the new tab")
    assert bench.value("select reason from ratings") == "From the new tab"
    assert_fits(stale)
    press(stale, "Replace it with mine")
    expect_toast(stale, "Rated bad")
    assert bench.values("select rating, reason from ratings") == [("down", "From the old tab")]

    bench.run([turn("t", "Otters pack every parcel.")])
    stale.get_by_text("Correct the verdict").click()
    stale.get_by_role("button", name="Supported", exact=True).click()
    expect(stale.locator("#claim-1 [role=alert]")).to_contain_text("revised")
    assert bench.value("select count(*) from corrections") == 0


def test_a_server_that_is_away_loses_nothing_that_was_typed(bench, page):
    bench.run([turn("t")])
    page.goto("/turns/t")
    page.get_by_label(REASON).fill("Typed while offline")
    page.context.set_offline(True)
    press(page, "Bad")
    expect(page.locator("#ratings [role=alert]")).to_contain_text("did not answer")
    page.context.set_offline(False)
    press(page, "Bad")
    expect_toast(page, "Rated bad")
    assert bench.value("select reason from ratings") == "Typed while offline"


def test_ratings_that_name_no_rater_all_count(bench, page):
    bench.run([turn("t")])
    for given in ({"rating": "down", "reason": "Wrong hours"}, {"rating": "up"}):
        assert page.request.post("/api/ratings", data=given | {"turn_id": "t"}).ok
    page.goto("/turns/t")
    expect(page.locator("#ratings .badge")).to_contain_text(["down", "up"])
    page.goto("/inbox?why=rated_down")
    expect(page.locator(".item")).to_contain_text("Wrong hours")
