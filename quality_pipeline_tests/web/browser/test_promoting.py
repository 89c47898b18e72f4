"""The page on which a turn is redacted and promoted."""

import pytest
from playwright.sync_api import expect

from quality_pipeline_tests.triage import shop
from quality_pipeline_tests.web.browser.browsing import assert_fits, expect_toast, press

DRAFT = "/promote?turn_id=rare&app=shop&to=regressions"


@pytest.fixture(autouse=True)
def _shop(bench):
    shop.open_shop(bench)


def add_line(tab, line):
    editor = tab.get_by_label("Fixture")
    editor.fill(f"{line}\n{editor.input_value()}")


def text_of(tab):
    return tab.get_by_label("Fixture").input_value()


def test_a_draft_keeps_its_edits_and_hidden_names_through_back_and_discard(bench, page):
    shop.add_turn_with_rare_names(bench)
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto("/turns/rare")
    press(page, "To the regressions")
    add_line(page, "# Zorba's lamp, as Jane Doe would put it")
    page.get_by_label("Also hide").fill("Zorba, Quillon")
    press(page, "Redact again")
    expect_toast(page, "Saved the draft, with 2 names hidden")
    saved = text_of(page)
    assert saved.startswith("# PERSON_2's lamp, as Jane Doe would put it")
    assert "Can PERSON_2 return the lamp that PERSON_3 sold? I'm PERSON_1." in saved
    assert_fits(page)

    page.get_by_role("link", name="Back to the turn").click()
    expect(page.get_by_role("link", name="Go on with the saved draft")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Fixture")).to_have_value(saved)
    expect(page.get_by_label("Also hide")).to_have_value("Zorba\nQuillon")

    press(page, "Discard my edits")
    expect_toast(page, "Discarded")
    assert text_of(page).split() == saved.partition("\n")[2].split()
    press(page, "Undo")
    expect(page.get_by_label("Fixture")).to_have_value(saved)
    assert not bench.project.evals.exists()

    press(page, "Write the fixture")
    expect_toast(page, "The turn is now evals/regressions/")
    assert shop.only_fixture(bench).read_text().startswith(saved)
    page.go_back()
    page.reload()
    expect(page.locator("main")).to_contain_text("promoted to regressions")
    assert not [url for url in addresses if "zorba" in url.lower()]


def test_a_second_tab_is_told_of_the_first_and_cannot_unhide_its_names(bench, page):
    shop.add_turn_with_rare_names(bench)
    second = page.context.new_page()
    for tab, line in ((page, "# first"), (second, "# second")):
        tab.goto(DRAFT)
        add_line(tab, line)
    page.get_by_label("Also hide").fill("Zorba")
    press(page, "Save the draft")
    expect_toast(page, "Saved the draft")
    press(second, "Save the draft")
    expect(second.get_by_role("alert")).to_contain_text("The draft has changed")

    press(page, "Write the fixture")
    expect_toast(page, "with 1 name hidden")
    press(second, "Write the fixture")
    expect(second.get_by_role("alert")).to_contain_text("yours was not written")
    expect(second.get_by_role("alert")).to_contain_text("# first")
    assert text_of(second).startswith("# second")
    assert shop.only_fixture(bench).read_text().startswith("# first")

    press(second, "Replace it with mine")
    expect_toast(second, "The turn is now")
    written = shop.only_fixture(bench).read_text()
    assert (written.startswith("# second"), "zorba" in written.lower()) == (True, False)


def test_a_golden_shows_which_answer_passes_and_warns_of_an_invented_one(bench, page):
    assert bench.quality("replay", "bad", "--prompt-version", "v1").status == 0
    page.goto("/promote?turn_id=bad&app=shop&to=golden")
    row = page.get_by_role("region", name="Checks").locator("tbody td")
    expect(row).to_have_text(["response_contains30", "✕ fails", "✓ passes"])
    expect(page.get_by_role("alert")).to_have_count(0)

    assert bench.quality("replay", "bad", "--prompt-version", "v2").status == 0
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("do not support: “You have 365 days")
    assert_fits(page)
    press(page, "Write the fixture")
    expect_toast(page, "do not support")
