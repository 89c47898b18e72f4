"""Signing in and out behind a TLS proxy, and what each person may then do."""

import ssl
from contextlib import ExitStack

import pytest
import trustme
from playwright.sync_api import expect

from quality_pipeline.config import ServeSettings
from quality_pipeline.web.app import create_app
from quality_pipeline_tests.web.browser.browsing import (
    assert_fits,
    expect_toast,
    press,
    serving,
    watched_page,
)
from quality_pipeline_tests.web.browser.tls_proxy import TlsProxy
from quality_pipeline_tests.workbench import INVENTED, turn

TOKENS = {"first": "a" * 24, "second": "b" * 24, "wall": "v" * 24}


@pytest.fixture
def tokens(monkeypatch):
    monkeypatch.setenv("QUALITY_READ_TOKENS", "first:{first},second:{second}".format(**TOKENS))
    monkeypatch.setenv("QUALITY_VIEW_TOKENS", "wall:{wall}".format(**TOKENS))


@pytest.fixture
def signed_in(bench, tokens, chromium, width):
    """Opens the turn `t` in a new browser, which signs in with the named token."""
    bench.run([turn("t", INVENTED)])
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    with ExitStack() as stack:
        app = create_app(bench.directory, settings=ServeSettings(require_tokens=True))
        proxy = stack.enter_context(TlsProxy(stack.enter_context(serving(app)), tls))

        def sign_in(name):
            browser = watched_page(chromium, proxy.url, width, ignore_https_errors=True)
            page = stack.enter_context(browser)
            page.goto("/turns/t?app=shop")
            page.get_by_label("Reading token").fill(TOKENS[name])
            press(page, "Sign in")
            expect(page.locator("h1")).to_have_text("Turn t")
            expect(page.get_by_text(f"Signed in as {name}")).to_be_visible()
            page.wait_for_load_state()
            return page

        yield sign_in


def test_a_secure_session_expires_without_loss_and_can_be_ended(bench, signed_in):
    page = signed_in("first")
    (cookie,) = page.context.cookies()
    assert page.url.startswith("https://")
    assert (cookie["secure"], cookie["httpOnly"]) == (True, True)

    page.get_by_label("Reason (optional)").fill("Typed for a long time")
    page.context.clear_cookies()
    press(page, "Bad")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Token").fill("z" * 24)
    press(dialog, "Sign in")
    expect(dialog.get_by_role("alert")).to_contain_text("not a reading token")
    assert_fits(page)
    dialog.get_by_label("Token").fill(TOKENS["first"])
    press(dialog, "Sign in")
    expect_toast(page, "Rated bad")
    assert bench.values("select rater, reason from ratings") == [("first", "Typed for a long time")]

    press(page, "Sign out")
    expect(page.locator("h1")).to_have_text("Sign in")
    page.goto("/inbox")
    expect(page.locator("h1")).to_have_text("Sign in")


def test_reviewers_keep_their_own_verdicts_and_a_viewer_changes_nothing(bench, signed_in):
    for name, verdict in (("first", "Supported"), ("second", "Contradicted")):
        page = signed_in(name)
        page.get_by_text("Correct the verdict").click()
        expect(page.get_by_role("button", name="Withdraw")).to_have_count(0)
        page.get_by_role("button", name=verdict, exact=True).click()
        expect_toast(page, "You call claim 1")
    expect(page.locator("#claim-1 .badge")).to_contain_text(["first says", "second says"])
    press(page, "Withdraw mine")
    expect_toast(page, "withdrawn")
    assert "only its author" in bench.quality("correct", "t", 1, "withdraw").err
    assert bench.values("select actor, verdict from corrections") == [("first", "supported")]

    page = signed_in("wall")
    expect(page.get_by_text("read only")).to_be_visible()
    for name in ("Bad", "Dismiss"):
        expect(page.get_by_role("button", name=name)).to_be_disabled()
    expect(page.get_by_role("button", name="Sign out")).to_be_enabled()


def test_tokens_that_loopback_does_not_ask_for_are_mentioned(tokens, page):
    page.goto("/inbox")
    expect(page.get_by_text("not asked for on loopback")).to_be_visible()
