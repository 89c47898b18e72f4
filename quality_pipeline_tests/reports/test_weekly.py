"""The report through the outbox, to loopback receivers."""

import json
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest
from dagster._core.remote_origin import RemoteInstigatorOrigin
from dagster._core.scheduler.instigation import (
    InstigatorState,
    InstigatorStatus,
    InstigatorType,
    ScheduleInstigatorData,
)

import quality_pipeline as qp
from quality_pipeline.defs.ownership import DEFINITIONS_MODULE
from quality_pipeline.hosting.instance import open_instance
from quality_pipeline.hosting.standalone import build_definitions
from quality_pipeline.ingest.stage import ingest
from quality_pipeline.progress import Progress
from quality_pipeline.reports import weekly
from quality_pipeline.reports.weekly import send_weekly_report
from quality_pipeline_tests.defs.test_pruning import repository
from quality_pipeline_tests.privacy.stored_bytes import places_with
from quality_pipeline_tests.reports.fortnight import APP, READ, TODAY, ago, leaked
from quality_pipeline_tests.workbench import INVENTED, turn, turns

pytestmark = pytest.mark.slow

KEY = f"report-{TODAY:%G-W%V}"
REPORTS = "select notifier, key, status from outbox where event = 'report' order by id"


def schedule(on_call, *types, more="", **changes):
    """It came due at the start of today."""
    keys = f'notifiers = {json.dumps(types)}\nday = "{TODAY:%A}"\nhour = 0'.lower()
    on_call.configure(*types, rules=f"[weekly_report]\n{keys}\n{more}", **changes)


def send(bench, **later):
    progress = Progress()
    send_weekly_report(bench.project, progress, datetime.now(UTC) + timedelta(**later))
    return progress.notes


def texts(letter):
    return [part.get_content() for part in letter.walk() if not part.is_multipart()]


def test_it_goes_once_to_each_notifier_and_quotes_nothing(shop, on_call):
    schedule(on_call, "email", "slack", email={"apps": [APP]})
    assert send(shop) == send(shop) == send(shop, days=5) == []
    assert shop.values(REPORTS) == [("email", KEY, "sent"), ("slack", KEY, "sent")]
    (letter,), (posted,) = on_call.email.letters, on_call.slack.requests

    plain, body, whole = texts(letter)
    (attached,) = letter.iter_attachments()
    assert letter["Subject"].startswith("Answer quality of shop<img")
    assert (letter["Bcc"], letter.defects) == (None, [])
    assert attached.get_filename().endswith(f"{ago(1)}.html")
    assert ("<svg" in whole, "<svg" in body, "<style" in body) == (True, False, False)
    for text in (plain, body, whole):
        assert "Worse than the 7 days before in faithfulness" in text
        assert "desk" not in text
    assert "<img" not in body + whole

    blocks = posted.json["blocks"]
    said = [block["text"] for block in blocks if "text" in block]
    assert {text["type"] for text in said} == {"plain_text"}
    assert "No document answers topic" in said[3]["text"]
    assert not any(mark in text["text"] for text in said for mark in ("<", "@here", "\n# h"))
    days = f"from={ago(7)}&to={ago(1)}"
    links = [f"<https://quality.example.com/{path}?{days}>" for path in ("", "report")]
    assert [block["elements"][0]["text"] for block in blocks[-3:]] == [*links, KEY]
    assert leaked(plain + body + whole + posted.body.decode()) == []
    assert shop.values(READ) == []


def test_a_notifier_with_two_apps_gets_one_mail_with_two_files(bench, on_call):
    bench.run([turn(app, app=app, day=str(ago(1))) for app in ("a", "secret", "")])
    schedule(on_call, "email", email={"apps": ["a", ""]})
    send(bench)
    (letter,) = on_call.email.letters
    assert len([*letter.iter_attachments()]) == 2
    assert texts(letter)[0].count("1 answer, 1 of them graded") == 2
    assert "secret" not in "".join(texts(letter))


def test_an_outage_is_survived_and_an_erased_quote_is_not_sent(bench, on_call):
    gone = turn("gone", INVENTED, str(ago(1)), question="Where is my okapi?")
    bench.run([gone, turn("kept", INVENTED, str(ago(1)), question="Is there a kayak?")])
    schedule(on_call, "email", more="quotes = true", email={"recipients": ["a@e.test", "b@e.test"]})
    on_call.email.refusals["b@e.test"] = "451 Later"
    assert "tries again later" in send(bench)[0]
    assert leaked(str(bench.rows("from outbox"))) == []
    assert bench.quality("erase", "--turn", "gone", "--yes").status == 0
    on_call.email.refusals.clear()
    assert send(bench) == []  # not before its time
    send(bench, minutes=15)
    first, second = on_call.email.letters
    assert [envelope.rcpt_tos for envelope in on_call.email.envelopes] == [
        ["a@e.test"],
        ["b@e.test"],
    ]
    assert first["Message-ID"] == second["Message-ID"]
    assert "okapi" in texts(first)[2]
    assert ("okapi" in texts(second)[2], "kayak" in texts(second)[2]) == (False, True)
    assert {*bench.values(READ)} == {("weekly report", "kept")}
    assert places_with(bench, "okapi") == []


@pytest.mark.parametrize("is_hosted", [False, True])
def test_after_a_long_pause_only_the_latest_week_is_sent(bench, on_call, is_hosted, request):
    storage = f"[storage]\n{request.getfixturevalue('hosted_state')}" if is_hosted else ""
    schedule(on_call, "slack", more=storage)
    send(bench)
    assert bench.values(REPORTS) == []  # it waits for the first turns
    bench.run([turn(f"a{age}", day=str(ago(age))) for age in range(1, 40, 7)])
    on_call.slack.usual = 503
    send(bench)
    on_call.slack.usual, on_call.slack.requests = 200, []
    assert on_call.deliver(days=35) == []  # which leaves reports alone
    send(bench, days=35)
    send(bench, days=14)
    assert [status for *_, status in bench.values(REPORTS)] == ["failed", "sent"]
    (posted,) = on_call.slack.requests
    assert "There are no turns in these days" in posted.json["text"]


def test_it_waits_a_while_for_days_that_are_behind(bench, on_call):
    bench.run([turn("a", day=str(ago(1)))])
    bench.drop([turn("b", day=str(ago(2)))])
    ingest(bench.project, [], Progress())
    schedule(on_call, "slack")
    for hour in (5, 6):
        assert on_call.slack.requests == []
        send_weekly_report(bench.project, Progress(), datetime.fromisoformat(f"{TODAY}T0{hour}Z"))
    assert "may be out of date" in on_call.slack.requests[0].json["text"]


def test_a_stuck_report_holds_back_no_notice_and_ends_with_its_setting(bench, on_call, monkeypatch):
    bench.run([turn("a", day=str(ago(1)))])
    schedule(on_call, "slack")
    with monkeypatch.context() as patched:
        patched.delenv("SLACK_URL")
        assert "SLACK_URL is not set" in send(bench)[0]
    on_call.queue()
    on_call.slack.answers = [503, 503]
    send(bench)
    assert on_call.deliver() == []
    assert on_call.statuses == ["pending", "sent"]
    on_call.configure("slack")
    on_call.deliver(days=4)
    assert on_call.statuses == ["failed", "sent"]
    assert len(on_call.slack.requests) == 3


def test_quality_run_sends_it_once_it_is_set(bench, on_call):
    on_call.configure("slack")
    bench.drop(turns("a", 3, day=str(ago(2))))
    assert bench.quality("run").status == 0
    assert on_call.slack.requests == []
    schedule(on_call, "slack")
    bench.drop(turns("b", 3, day=str(ago(2))))
    assert bench.quality("run").status == bench.quality("run").status == 0
    (posted,) = on_call.slack.requests
    assert "6 answers" in posted.json["text"]


@pytest.mark.parametrize("first", ["q_weekly_report", "q_rule_timer"])
def test_dagsters_schedule_sends_it_and_the_timer_makes_up_for_it(bench, on_call, first):
    bench.run([turn("a", day=str(ago(1)))])
    schedule(on_call, "slack")
    definitions = qp.build_defs(bench.directory, key_prefix="q")
    with dg.DagsterInstance.ephemeral() as instance:
        for name in (first, "q_weekly_report"):
            found = definitions.resolve_schedule_def(name)
            (request,) = found.evaluate_tick(dg.build_schedule_context(instance)).run_requests
            job = definitions.resolve_job_def(found.job_name)
            assert job.execute_in_process(request.run_config, instance, tags=request.tags).success
            assert len(on_call.slack.requests) == 1


def test_the_timer_sends_none_while_the_schedule_is_stopped(bench, on_call):
    bench.run([turn("a", day=str(ago(1)))])
    schedule(on_call, "slack")
    origin = RemoteInstigatorOrigin(repository(DEFINITIONS_MODULE), "weekly_report")
    data = ScheduleInstigatorData("0 0 * * 1")
    with open_instance(bench.project) as instance:
        instance.add_instigator_state(
            InstigatorState(origin, InstigatorType.SCHEDULE, InstigatorStatus.STOPPED, data)
        )
        job = build_definitions(bench.directory).resolve_job_def("watch")
        assert job.execute_in_process(instance=instance).success
    assert bench.values(REPORTS) == []


def test_a_fault_in_writing_it_stops_no_run_and_stores_no_text(bench, on_call, monkeypatch):
    bench.run([turn("a", day=str(ago(1)))])
    schedule(on_call, "slack")
    with monkeypatch.context() as patched:
        patched.setattr(weekly, "build_document", lambda *_, **__: {}["okapi"])
        assert send(bench) == ["Notifier slack: writing the report raised KeyError."]
    assert bench.value("select error from outbox") == "writing the report raised KeyError"
    send(bench, minutes=31)
    assert on_call.statuses == ["sent"]


def test_the_schedule_has_the_settings_time(bench, on_call):
    assert "weekly_report" not in [s.name for s in build_definitions(bench.directory).schedules]
    keys = 'notifiers = ["slack"]\nday = "sunday"\nhour = 17\ntime_zone = "Asia/Jakarta"'
    on_call.configure("slack", rules=f"[weekly_report]\n{keys}")
    found = build_definitions(bench.directory).resolve_schedule_def("weekly_report")
    assert (found.cron_schedule, found.execution_timezone) == ("0 17 * * 0", "Asia/Jakarta")
    assert found.default_status is dg.DefaultScheduleStatus.RUNNING


def test_one_can_be_sent_now(bench, on_call):
    bench.run([turn("a"), turn("b", app="desk")])
    on_call.configure("email", "slack", email={"apps": ["shop"]})
    on_call.slack.usual = 404
    status, _, err = bench.quality("report", "--send", "email", "--send", "slack")
    assert (status, "email: sent." in err, "slack: not sent: HTTP 404" in err) == (3, True, True)
    assert bench.quality("report", "--send", "email", "--app", "desk").status == 2
    (letter,) = on_call.email.letters
    assert letter["Subject"] == "Answer quality of shop, 24 Feb to 2 Mar 2026"
    assert on_call.statuses == []
