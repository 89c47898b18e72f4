from datetime import UTC, datetime, timedelta

import pytest

from quality_pipeline.monitor.incidents import list_incidents, update_incidents
from quality_pipeline.monitor.warnings import stored_firings
from quality_pipeline.monitor.watch import watch
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.catalogue import WARNINGS
from quality_pipeline_tests.workbench import turn

# With no URL in the environment, the notices stay in the outbox.
SETTINGS = """
[judge]
enabled = false
[rules.provider_throttling]
critical_count = 3
[[notifiers]]
type = "slack"
url_env = "URL_THAT_IS_NOT_SET"
"""
START = datetime(2026, 3, 2, 10, tzinfo=UTC)

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _configured(bench):
    bench.configure(SETTINGS)


def throttled(turn_id, time=START, **fields):
    return turn(turn_id, time=time.isoformat(), error_type="ThrottlingException", **fields)


def notices_after(bench, records=None, now=START):
    if records:
        bench.run(records)
    watch(bench.project, Progress(), now)
    return [event for (event,) in bench.values("select event from outbox order by id")]


def listed(bench, *options):
    return bench.quality("warnings", "--format", "jsonl", *options).rows


def test_one_notice_on_opening_one_when_worse_and_one_on_resolving(bench):
    assert notices_after(bench, [throttled("a")]) == ["opened"]
    assert notices_after(bench, [throttled("b")]) == ["opened"]
    assert bench.quality("warnings", "ack", 1).status == 0
    assert "provider_throttling (acknowledged" in bench.quality("warnings").out
    assert notices_after(bench, [throttled("c")]) == ["opened", "worse"]
    assert [(row["status"], row["severity"]) for row in listed(bench)] == [("open", "critical")]

    # Neither time alone, nor another app's turns, nor too short a calm is a recovery.
    calm = [turn("d", time="2026-03-02T12:59:00Z"), turn("e", day="2026-03-03", app="bank")]
    later = START + timedelta(1)
    assert notices_after(bench, calm, later) == ["opened", "worse"]
    recovered = [turn("f", time="2026-03-02T13:00:00Z")]
    assert notices_after(bench, recovered, later) == ["opened", "worse", "resolved"]
    assert len(notices_after(bench, now=later)) == 3
    assert listed(bench) == []
    assert [row["status"] for row in listed(bench, "--all")] == ["resolved"]
    assert notices_after(bench, [throttled("g", later)], later)[3:] == ["opened"]


@pytest.mark.parametrize("apps", ["abc", "cba", "bca"])
def test_equally_bad_incidents_are_listed_by_name_in_whatever_order_they_fired(bench, apps):
    bench.run([throttled("t", app=app) for app in apps])
    stored = stored_firings(bench.project.open(WARNINGS), "latest")
    firings = sorted(stored, key=lambda firing: apps.index(firing.scope["app"]))
    update_incidents(bench.project, firings, START, may_resolve=True)
    assert [incident["app"] for incident in list_incidents(bench.project)] == ["a", "b", "c"]


def test_a_signal_under_a_name_with_no_turns_resolves_too(bench):
    line = {"time": START.isoformat(), "message": "ThrottlingException"}
    assert notices_after(bench, [line]) == ["opened"]
    assert notices_after(bench, [turn("t", time="2026-03-02T13:00:00Z")])[1:] == ["resolved"]


def test_a_silence_holds_back_its_own_notices_until_it_ends(bench):
    now = datetime.now(UTC)
    silence = ("warnings", "silence", "provider_throttling", "--app", "shop", "--for")
    assert bench.quality(*silence, "4h").status == 0
    records = [throttled("a", now), throttled("b", now, app="bank")]
    assert notices_after(bench, records, now) == ["opened"]
    assert {row["app"]: bool(row["silenced_until"]) for row in listed(bench)} == {
        "shop": True,
        "bank": False,
    }
    assert "Ended the silence" in bench.quality(*silence, "0m").err
    assert notices_after(bench, now=datetime.now(UTC)) == ["opened"] * 2

    bank = bench.value("select id from incidents where app = 'bank'")
    bench.quality("warnings", "silence", bank)
    worse = [throttled(name, now, app="bank") for name in "cd"]
    assert notices_after(bench, worse, now) == ["opened"] * 2
    bench.quality("warnings", "resolve", bank)
    assert notices_after(bench, now=now)[2:] == ["resolved"]
    assert [row["app"] for row in listed(bench)] == ["shop"]


def test_ending_a_silence_says_what_it_ended(bench):
    now = datetime.now(UTC)
    bench.quality("warnings", "silence", "provider_throttling", "--app", "shop")
    assert notices_after(bench, [throttled("a", now)], now) == []
    wrong = bench.quality("warnings", "unsilence", "provider_throttling", "--app", "bank").err
    assert "no such silence. These are silenced: provider_throttling in shop." in wrong
    ended = bench.quality("warnings", "unsilence", 1).err
    assert "Ended the silence of provider_throttling in shop." in ended
    assert notices_after(bench, now=now) == ["opened"]


def test_a_reopened_incident_is_notified_again_and_so_is_its_second_end(bench):
    assert notices_after(bench, [throttled("a")]) == ["opened"]
    for command in ("resolve", "reopen", "reopen", "resolve"):
        assert bench.quality("warnings", command, 1).status == 0
    assert notices_after(bench) == ["opened", "resolved"] * 2
    assert bench.value("select count(distinct key) from outbox") == 4
    assert "incident 1 was already resolved by" in bench.quality("warnings", "resolve", 1).err

    notices_after(bench, [throttled("b", START + timedelta(hours=1))])
    assert "incident 2 is open for the same" in bench.quality("warnings", "reopen", 1).err


def test_an_incident_reopened_under_a_silence_is_notified_once_that_ends(bench):
    notices_after(bench, [throttled("a")])
    for command in ("silence", "resolve", "reopen"):
        bench.quality("warnings", command, 1)
    assert notices_after(bench) == ["opened", "resolved"]
    bench.quality("warnings", "unsilence", 1)
    assert notices_after(bench)[2:] == ["opened"]


def test_an_old_window_opens_an_incident_without_a_notice(bench):
    assert notices_after(bench, [throttled("a")], START + timedelta(hours=3, seconds=1)) == []
    assert len(listed(bench)) == 1


def test_the_project_may_be_named_before_the_subcommand(bench):
    (other := bench.directory / "other").mkdir()
    (other / "quality.toml").write_text("[rules]\nmin_graded = 0")
    assert "min_graded" in bench.quality("warnings", "--project", other, "ack", 1).err


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("ack", 7), "no open incident has the id 7"),
        (("resolve", 10**30), "no open incident"),
        (("silence", "tool_errors"), "tool_error_rate"),
        (("silence", "feed_silent", "--for", "soon"), "--for takes"),
        (("silence", 1, "--app", "shop"), "--app goes with"),
    ],
)
def test_bad_usage_is_explained(bench, arguments, said):
    printed = bench.quality("warnings", *arguments)
    assert printed.status == 2
    assert said in printed.err
