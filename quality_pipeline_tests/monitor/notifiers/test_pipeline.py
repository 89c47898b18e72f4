"""From logs to receivers, through the commands."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import Webhook

from quality_pipeline_tests.monitor.notifiers.receivers import HANG, SECRETS, SLACK_TOKEN
from quality_pipeline_tests.support import eventually
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, turns

ONE_RULE = "[rules.rag_ungrounded_spike]\nenabled = false"

pytestmark = pytest.mark.slow


def traffic(prefix, good, bad, **ago):
    time = (datetime.now(UTC) - timedelta(**ago)).isoformat()
    return turns(f"{prefix}g", good, time=time) + turns(f"{prefix}b", bad, INVENTED, time=time)


def test_an_incident_opens_worsens_and_resolves(bench, on_call):
    on_call.configure(rules=ONE_RULE, pagerduty={"min_severity": "critical"})
    bench.drop(traffic("a", 140, 60, minutes=2))
    assert bench.quality("run").status == 0
    assert (len(on_call.webhook.requests), on_call.pagerduty.requests) == (1, [])
    bench.drop(traffic("b", 0, 60, minutes=1))
    bench.quality("run")
    bench.quality("warnings", "resolve", 1)
    bench.quality("run")

    hooks = [Webhook(SECRETS["HOOK_SECRET"]).verify(b, h) for h, b in on_call.webhook.requests]
    assert [hook["type"] for hook in hooks] == [
        f"incident.{event}" for event in ("opened", "worse", "resolved")
    ]
    assert "0.70" in hooks[0]["data"]["detail"]
    assert hooks[0]["data"]["links"][1].startswith("https://quality.example.com/turns/ab")
    trigger, resolve = (request.json for request in on_call.pagerduty.requests)
    assert (trigger["event_action"], trigger["payload"]["severity"]) == ("trigger", "critical")
    alert = {"routing_key": SECRETS["PD_KEY"], "dedup_key": trigger["dedup_key"]}
    assert resolve == alert | {"event_action": "resolve"}
    assert len(on_call.slack.requests) == 3
    opened, _, resolved = on_call.email.letters
    assert resolved["In-Reply-To"] == opened["Message-ID"]
    footer = f"id 1, {on_call.webhook.keys[0]}"
    assert footer in opened.get_content()
    assert on_call.slack.requests[0].json["blocks"][-1]["elements"][0]["text"] == footer

    received = [r.body.decode() for http in on_call.receivers[:3] for r in http.requests]
    received += [letter["Subject"] + letter.get_content() for letter in on_call.email.letters]
    for text in (GROUNDED, INVENTED, "Penguins", "When does the shop"):
        assert text not in "".join(received)


def test_a_backfill_notifies_no_one(bench, on_call):
    on_call.configure()
    bench.drop(traffic("a", 0, 30, days=3))
    assert bench.quality("run").status == 0
    assert bench.value("select count(*) from warnings") > 0
    assert on_call.statuses == []
    assert not on_call.email.envelopes
    assert not any(http.requests for http in on_call.receivers[:3])


def test_an_outage_fails_no_run_leaks_no_secret_and_is_made_up_for(bench, on_call, caplog):
    caplog.set_level("INFO", "httpx2")
    on_call.configure(rules=ONE_RULE)
    on_call.webhook.stop()
    on_call.email.stop()
    on_call.slack.usual = 500  # with a page that repeats the secret path
    bench.drop(traffic("a", 0, 20, minutes=1))
    run, status = bench.quality("run"), bench.quality("status")
    on_call.webhook.start()
    on_call.email.start()

    assert run.status == 0
    assert "Notifier slack: HTTP 500. The outbox keeps" in run.err
    assert "3 waiting, 0 given up" in status.out
    assert len(on_call.pagerduty.requests) == 1
    files = [path for path in bench.directory.rglob("*") if path.is_file()]
    kept = b"".join(path.read_bytes() for path in files)
    kept += (run.err + status.out + caplog.text).encode()
    assert [text for text in (*SECRETS.values(), SLACK_TOKEN) if text.encode() in kept] == []

    on_call.slack.usual = 200
    assert on_call.deliver(minutes=5) == []
    assert on_call.statuses == ["sent"] * 4
    assert (len(on_call.webhook.requests), len(on_call.email.letters)) == (1, 1)
    assert "Unsent" not in bench.quality("status").out


def test_a_run_killed_while_sending_is_repeated_with_the_same_key(bench, on_call):
    on_call.configure("webhook", rules=ONE_RULE)
    on_call.webhook.answers = [HANG]
    bench.drop(traffic("a", 0, 20, minutes=1))
    command = [sys.executable, "-m", "quality_pipeline", "run"]
    with subprocess.Popen(command, cwd=bench.directory) as process:
        try:
            eventually(lambda: on_call.webhook.requests or process.poll() is not None, "a notice")
        finally:
            process.kill()
    assert on_call.statuses == ["pending"]
    eventually(lambda: bench.value("select not_before < now() from outbox"), "the backoff")
    assert bench.quality("run").status == 0
    first, second = on_call.webhook.requests
    assert (first.body, first.headers["webhook-id"]) == (second.body, second.headers["webhook-id"])
    assert on_call.statuses == ["sent"]


def test_the_test_command(bench, on_call):
    assert "has no [[notifiers]]" in bench.quality("warnings", "test").err
    on_call.configure(pagerduty={"min_severity": "critical", "apps": ["bank"]})
    assert bench.quality("warnings", "test").status == 0
    assert [r.json["event_action"] for r in on_call.pagerduty.requests] == ["trigger", "resolve"]
    assert on_call.email.letters[0]["Subject"] == "A test message from quality-pipeline"

    on_call.slack.usual = (404, {}, "no_service")
    refused = bench.quality("warnings", "test", "slack")
    assert refused.status == 3
    assert "slack: not sent: HTTP 404 (no_service)" in refused.err
    assert len(on_call.webhook.requests) == 1
    assert bench.quality("warnings", "test", "slak").status == 2
