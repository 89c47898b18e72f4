"""The list of fixtures, and their editor."""

import pytest
from playwright.sync_api import expect

from quality_pipeline_tests.triage import shop
from quality_pipeline_tests.web.browser.browsing import assert_fits, expect_toast, press


@pytest.fixture
def path(bench):
    shop.open_shop(bench)
    return shop.promote_bad_turn(bench)


def open_editor(tab):
    tab.goto("/fixtures")
    assert_fits(tab)
    tab.get_by_role("link", name="How long can I return").click()
    return tab.get_by_label("Fixture")


def test_a_saved_draft_comes_back_inert_and_a_stale_tab_cannot_undo_it(page, path):
    stale = page.context.new_page()
    editor, stale_editor = open_editor(page), open_editor(stale)
    editor.fill(first := f"# first\n{editor.input_value()}")
    press(page, "Save the draft")
    expect_toast(page, "It does not run until you activate it")
    page.reload()
    expect(editor).to_have_value(first)
    expect(page.locator("main").get_by_role("status")).to_contain_text("inert")

    stale_editor.fill(second := f"# second\n{shop.rebuilt(stale_editor.input_value())}")
    for button in ("Save the draft", "Save and activate"):
        press(stale, button)
        expect(stale.get_by_role("alert")).to_contain_text("# first")
    expect(stale_editor).to_have_value(second)
    assert path.read_text().startswith(first)
    press(stale, "Replace it with mine")
    expect_toast(stale, "Saved and activated")
    assert path.read_text().startswith(second)

    press(page, "Remove")
    expect(page.get_by_role("alert")).to_contain_text("The fixture has changed")


def test_a_renamed_file_is_followed_and_a_removed_one_comes_back(bench, page, path):
    editor = open_editor(page)
    editor.fill(edited := shop.rebuilt(editor.input_value()))
    renamed = path.rename(path.with_name("long return.txt"))
    press(page, "Save and activate")
    expect(page.get_by_role("alert")).to_contain_text("no longer a YAML file")
    expect(editor).to_have_value(edited)
    renamed = renamed.rename(renamed.with_suffix(".yaml"))
    press(page, "Save and activate")
    expect_toast(page, "Saved and activated evals/regressions/long return.yaml")
    page.goto(f"/fixtures/{path.stem}")
    expect(editor).to_have_value(edited)

    text = renamed.read_text()
    press(page, "Remove")
    expect_toast(page, "Removed")
    assert (renamed.exists(), bench.rows("from promotions")) == (False, [])
    page.goto("/fixtures/long return")
    expect(page.get_by_role("alert")).to_contain_text("renamed or removed")
    assert_fits(page)
    press(page, "Restore")
    expect_toast(page, "Restored")
    expect(page.locator("main")).to_contain_text("quality eval run 'long return'")
    assert renamed.read_text() == text
