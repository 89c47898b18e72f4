"""Incident cards, and what their buttons do to the page and to a pager."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from quality_pipeline.monitor.watch import watch
from quality_pipeline.progress import Progress
from quality_pipeline_tests.monitor.notifiers.receivers import SECRETS, HttpReceiver
from quality_pipeline_tests.support import copy_project
from quality_pipeline_tests.web.browser.browsing import assert_fits, expect_toast, press
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, Workbench, turn, turns

NO_FEED_RULE = "[rules.feed_silent]\nenabled = false\n"
OTHER_SOURCE = [{"source": "returns.md", "text": GROUNDED}]


def troubled_records():
    """A bad prompt, a bad model in two apps, a bad source, a broken tool and some throttling."""
    last, crm = "2026-03-06", [{"name": "crm", "error": "down"}]
    records = turns("v1-", 60, prompt_version="v1")
    for day in ("2026-03-05", last):
        records += turns(f"v2-{day}-", 25, INVENTED, day=day, prompt_version="v2")
    for app in ("bank", "desk"):
        records += turns("old", 60, app=app, model="m1")
        records += turns("same", 40, app=app, model="m1", day=last)
        records += turns("new", 20, app=app, model="m2", day=last, contexts=[])
    for day, answer in (("2026-02-20", GROUNDED), ("2026-02-23", INVENTED)):
        records += turns(f"hours-{day}-", 150, app="wiki", day=day)
        records += turns(f"returns-{day}-", 20, answer, app="wiki", day=day, contexts=OTHER_SOURCE)
    records += turns("crm", 20, app=None, day=last, tool_calls=crm)
    records += [
        turn("earlier", app=None, time=f"{last}T09:00:00Z", tool_calls=crm),
        turn("search", app=None, day=last, tool_calls=[{"name": "search"}]),
        turn("of-an-app", app="lab", day=last, tool_calls=crm),
    ]
    return records + [
        turn("t", app=f"app{n}", day=last, error_type="ThrottlingException") for n in range(5)
    ]


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    bench = Workbench(tmp_path_factory.mktemp("troubled"), None, None)
    bench.configure(NO_FEED_RULE)
    bench.run(troubled_records())
    watch(bench.project, Progress())
    return bench.directory


@pytest.fixture
def incidents(troubled, bench):
    copy_project(troubled / ".quality", bench.directory / ".quality")
    bench.configure(NO_FEED_RULE)


@pytest.fixture
def pager(bench, monkeypatch):
    receiver = HttpReceiver()
    monkeypatch.setenv("PD_KEY", SECRETS["PD_KEY"])
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    notifier = f'type = "pagerduty"\nurl = "{receiver.url}"\nrouting_key_env = "PD_KEY"'
    bench.configure(f"[[notifiers]]\n{notifier}")
    yield receiver
    receiver.stop()


def card(page, text):
    return page.locator("article").filter(has=page.locator("h3 > bdi", has_text=text))


def throttle(bench, app):
    time = (datetime.now(UTC) - timedelta(minutes=1)).isoformat()
    bench.run([turn("t", app=app, time=time, error_type="ThrottlingException")])
    watch(bench.project, Progress())


def test_one_fall_is_one_card_that_names_its_cause_and_leads_to_its_turns(incidents, bench, page):
    page.goto("/")
    assert bench.value("select count(*) from incidents where app = 'shop'") == 3
    expect(page.locator(".fixes > li").first).to_be_visible()
    expect(page.get_by_label("Critical incidents")).to_be_in_viewport(ratio=1)
    expect(page.get_by_label("Critical incidents")).to_contain_text("prompt_version=v2")
    expect(card(page, "shop")).to_have_count(1)
    expect(card(page, "shop").locator("h3")).to_contain_text("prompt_version=v2")
    expect(card(page, "shop")).to_contain_text("Began 2026-03-05 11:00")
    for subject in ("model=m2", "source=returns.md", "tool=crm", "app4"):
        expect(page.get_by_label("Open incidents")).to_contain_text(subject)
    assert_fits(page)

    for path in ("/", "/warnings"):
        page.goto(f"{path}?app=bank")
        expect(page.locator("article h3")).to_contain_text(["model=m2"])
        expect(page.locator("article")).to_have_count(1)
    expect(page.get_by_role("region", name="Warnings")).to_contain_text("model=m2")

    for subject, prefix in (("returns.md", "returns-2026-02-23-"), ("(no app)", "crm")):
        page.goto("/warnings")
        assert_fits(page)
        card(page, subject).get_by_role("link", name="See its turns").click()
        expect(page.locator("tbody tr")).to_have_count(20)
        expect(page.locator(f"tbody a[href^='/turns/{prefix}']")).to_have_count(20)


def test_each_action_says_so_can_be_undone_and_keeps_the_place(incidents, bench, page):
    def states():
        return {
            status for (status,) in bench.values("select status from incidents where app = 'shop'")
        }

    page.goto("/warnings")
    shop = card(page, "shop")
    for name, said, shown in (
        ("Acknowledge", "are acknowledged", "acknowledged"),
        ("Silence for a day", "are silenced until", "silenced until"),
    ):
        press(shop, name)
        expect_toast(page, said)
        expect(shop.locator("h3")).to_contain_text(shown)
        expect(shop.locator("button:focus")).to_have_count(1)
        assert_fits(page)
        press(page, "Undo")
        expect(shop.locator("h3")).not_to_contain_text(shown)

    press(shop, "Acknowledge")
    expect_toast(page, "are acknowledged")
    press(shop, "Resolve")
    expect_toast(page, "are resolved")
    assert states() == {"resolved"}
    press(page, "Undo")
    expect_toast(page, "are open again")
    assert states() == {"acknowledged"}

    button = card(page, "app2").get_by_role("button", name="Resolve")
    button.evaluate("button => button.scrollIntoView({block: 'center'})")
    place = page.evaluate("scrollY")
    button.press("Enter")
    expect_toast(page, "is resolved")
    expect(card(page, "app2")).to_have_count(0)
    assert page.evaluate("scrollY") == place > 0
    expect(page.locator("article button:focus")).to_be_in_viewport()
    assert_fits(page)

    bench.quality("warnings", "resolve", bench.value("select id from incidents where app = 'app1'"))
    press(card(page, "app1"), "Resolve")
    expect(card(page, "app1").get_by_role("alert")).to_contain_text("was already resolved by")
    assert page.url.endswith("/warnings")


def test_the_focus_stays_among_the_cards_when_the_last_one_is_resolved(incidents, page):
    page.goto("/warnings")
    cards = page.locator("article")
    count = cards.count()
    cards.last.get_by_role("button", name="Resolve").press("Enter")
    expect(cards).to_have_count(count - 1)
    expect(cards.last.locator("button:focus")).to_have_count(1)  # and not on its own Reopen


def test_a_silence_holds_the_pager_back_and_resolve_closes_its_alert(bench, pager, page):
    def events():
        watch(bench.project, Progress())
        return [request.json["event_action"] for request in pager.requests]

    bench.quality("warnings", "silence", "provider_throttling", "--app", "shop")
    throttle(bench, "shop")
    page.goto("/warnings")
    expect(page.get_by_role("region", name="Silences")).to_contain_text(
        "provider_throttling in shop"
    )
    press(page, "End the silence")
    expect_toast(page, "Ended the silence of provider_throttling in shop")
    press(page, "Undo")
    expect_toast(page, "Silenced provider_throttling in shop until")
    assert events() == []
    press(page, "End it")
    expect_toast(page, "Ended the silence")
    assert events() == ["trigger"]

    press(page, "Resolve")
    expect_toast(page, "Incident 1 is resolved")
    assert pager.requests[-1].json["event_action"] == "resolve"  # with no wait for the timer
    press(page, "Undo")
    expect_toast(page, "Incident 1 is open again")
    page.get_by_role("button", name="Resolve").dblclick()
    expect_toast(page, "Incident 1 is resolved")
    assert events() == ["trigger", "resolve"] * 2
    assert len({request.json["dedup_key"] for request in pager.requests}) == 1


def test_notices_that_fail_are_shown_wherever_one_would_look(bench, pager, page):
    throttle(bench, "shop")
    page.goto("/")
    expect(page.locator("main")).not_to_contain_text("Notices are failing")
    pager.usual = 400
    throttle(bench, "bank")
    for path in ("/", "/health", "/warnings"):
        page.goto(path)
        banner = page.locator("p", has_text="Notices are failing")
        expect(banner).to_contain_text("1 given up")
        expect(banner).to_contain_text("pagerduty: HTTP 400")
        assert_fits(page)
