"""Outages, kills, refusals and wrong settings."""

import logging
import socket
import subprocess
import sys
import threading

import dagster as dg
import pytest
from fastapi.testclient import TestClient
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse

import quality_pipeline as qp
from quality_pipeline.errors import UsageError
from quality_pipeline.score_export.ledger import UNSURE
from quality_pipeline.warehouse.state_tables import EXPORTED_SUBJECTS
from quality_pipeline.web.app import create_app
from quality_pipeline_tests.chat_server import Reply
from quality_pipeline_tests.langfuse_server import SECRET_KEY, refusal
from quality_pipeline_tests.score_export.otlp_server import protobuf_reply
from quality_pipeline_tests.score_export.sending import (
    ONE_METRIC,
    both,
    export,
    send,
    status,
    trace_id,
    traced,
    values,
)

slow = pytest.mark.slow
TOKEN = "sesame-open-sesame"


def stamps(bench):
    return [row.stamps for row in bench.project.state.read(EXPORTED_SUBJECTS.select())]


@slow
def test_a_run_outlasts_a_dead_receiver_and_says_what_waits(bench, langfuse):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        dead = f'url = "http://127.0.0.1:{unused.getsockname()[1]}"'
        bench.configure(export("langfuse", ONE_METRIC, dead))
        bench.drop([traced(1)])
        ran = bench.quality("run")
    assert (ran.status, stamps(bench)) == (0, [])
    assert "Scores to langfuse: Not sent: cannot connect" in ran.err
    assert "0 sent, 1 day waiting. Not sent: cannot connect" in bench.quality("status").out
    page = TestClient(create_app(bench.directory), base_url="http://127.0.0.1").get("/health").text
    assert "Score exports" in page
    assert "Not sent: cannot connect" in page

    bench.configure(export("langfuse", ONE_METRIC))
    assert "Scores to langfuse: 1 sent." in bench.quality("run").err
    assert bench.quality("status").out.strip().endswith("1 sent, 0 days waiting")


@slow
def test_dagsters_jobs_send_and_leave_a_failing_receiver_alone_for_a_while(bench, langfuse):
    def execute(job, **options):
        found = qp.build_defs(bench.directory).resolve_job_def(job)
        assert found.execute_in_process(instance=dg.DagsterInstance.ephemeral(), **options).success

    bench.configure(export("langfuse", ONE_METRIC))
    bench.run([traced(1)])
    execute("watch")
    assert len(langfuse.received) == 1
    bench.drop([traced(2)])
    execute("ingest")
    execute("update_days", partition_key="2026-03-02")
    assert len(langfuse.received) == 2
    langfuse.interruptions = [refusal(500, "down")]
    assert "HTTP 500" in send(bench, [traced(3)], seconds=60)
    assert (send(bench, seconds=60), len(langfuse.received)) == ("", 2)
    assert "1 sent" in send(bench)


@slow
def test_a_score_that_arrived_just_before_a_kill_is_not_forgotten(bench, langfuse):
    bench.configure(export("langfuse", ONE_METRIC))
    bench.run([traced(1), traced(2)])
    route, arrived, killed = langfuse.script, threading.Event(), threading.Event()
    langfuse.script = lambda request: (route(request), arrived.set(), killed.wait(60))[0]
    with subprocess.Popen(
        [sys.executable, "-m", "quality_pipeline", "run"], cwd=bench.directory
    ) as run:
        assert arrived.wait(120)
        run.kill()
    killed.set()
    assert stamps(bench) == [f"faithfulness={UNSURE}"] * 2
    assert "1 sent, 1 taken back" in send(bench, [traced(2, contexts=None)])
    assert values(langfuse) == [(trace_id(1), "faithfulness", 1)]


@slow
def test_langfuses_partial_answers(bench, langfuse):
    statuses = {trace_id(1): [400], trace_id(2): [500], trace_id(3): [500, 500]}
    langfuse.score_status = lambda score: (statuses.get(score["traceId"]) or [201]).pop()
    bench.configure(export("langfuse", ONE_METRIC))
    notes = send(bench, [*map(traced, range(4))])
    assert "2 sent, 1 refused" in notes
    assert "The scores wait" in notes
    assert send(bench) == "Scores to langfuse: 1 sent."
    assert [(row["sent"], row["refused"]) for row in status(bench)] == [(3, 1)]
    assert (send(bench), send(bench, force=True)) == ("", "Scores to langfuse: 1 sent.")
    assert (len(langfuse.received), status(bench)[0]["note"]) == (4, None)


@slow
def test_otlps_answers(bench, collector):
    def after(*replies, name):
        """The notes of a new export's first pass, its requests, and the notes of its second."""
        bench.configure(export("otlp", ONE_METRIC, f'name = "{name}"', "timeout_seconds = 1"))
        collector.interruptions, collector.seen = [*replies], []
        return send(bench), len(collector.seen), send(bench).removeprefix(f"Scores to {name}: ")

    bench.run([traced(1), traced(2), traced(3)])
    for code in (429, 502, 503, 504):
        retried = after(Reply([], status=code), name=code)
        assert retried == (f"Scores to {code}: 3 sent.", 2, "")
    lasting = {
        "HTTP 401; check headers_env": Reply([], status=401),
        "HTTP 500": Reply([], status=500),
        "HTTP 307; check the URL": Reply([], status=307, headers={"Location": collector.url}),
        "the answer is not OTLP": Reply(["<p>Sign in</p>"], "text/html"),
        "no answer within 1 s": Reply([" "] * 20, pause_seconds=0.2),
    }
    for problem, reply in lasting.items():
        notes, *rest = after(reply, name=problem[:8])
        assert (f"Not sent: {problem}" in notes, *rest) == (True, 1, "3 sent.")
    _, requests, later = after(Reply([], status=429, headers={"Retry-After": 60}), name="rest")
    assert (requests, later[:31]) == (1, "the receiver asks to wait until")

    partial, warning = ExportLogsServiceResponse(), ExportLogsServiceResponse()
    partial.partial_success.rejected_log_records = 1
    partial.partial_success.error_message = warning.partial_success.error_message = "too old"
    notes, *rest = after(protobuf_reply(partial), name="partial")
    assert "rejected 1 of a batch's 3, and does not say which (too old)" in notes
    assert rest == [1, ""]
    assert after(protobuf_reply(warning), name="warned") == ("Scores to warned: 3 sent.", 1, "")
    notes, *rest = after(protobuf_reply(Status(message="bad data"), 400), name="bad")
    assert ("HTTP 400 (bad data)" in notes, *rest) == (True, 1, "")
    collector.most_records = 1
    assert after(name="small") == ("Scores to small: 3 sent.", 5, "")
    collector.interruptions = [protobuf_reply(Status(), 400)]
    assert "1 refused" in send(bench, [traced(1, contexts=None)])
    assert send(bench, [traced(4)]) == "Scores to small: 1 sent."
    assert send(bench, force=True) == "Scores to small: 1 taken back."


@slow
def test_endpoints_and_headers_come_from_the_environment(bench, collector, monkeypatch):
    def request_of(name, *lines):
        bench.configure(export("otlp", ONE_METRIC, f'name = "{name}"', *lines))
        assert "1 sent" in send(bench)
        sent = collector.seen[-1]
        return sent.path, sent.headers["Authorization"], sent.headers["Content-Encoding"]

    bench.run([traced(1)])
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"{collector.url}/otlp/")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "a=1, Authorization=Basic%20YQ==,")
    assert request_of("usual") == ("/otlp/v1/logs", "Basic YQ==", "gzip")
    own = f'url = "{collector.url}"'
    assert request_of("own", own, "gzip = false") == ("/v1/logs", None, None)
    monkeypatch.setenv("KEY", "authorization=Bearer x")
    assert request_of("keyed", own, 'headers_env = "KEY"')[1] == "Bearer x"
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_LOGS_ENDPOINT", f"{collector.url}/in/v1/logs")
    assert request_of("logs")[0] == "/in/v1/logs"


@slow
def test_no_message_holds_a_secret(bench, langfuse, collector, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    bench.configure(export("langfuse") + export("otlp", 'url_env = "URL"', 'headers_env = "KEY"'))
    monkeypatch.delenv("LANGFUSE_SECRET_KEY")
    notes = send(bench, [traced(1)])
    assert "Langfuse needs LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY" in notes
    assert "the environment variable URL is not set" in notes
    langfuse.set_environment(monkeypatch)
    monkeypatch.setenv("KEY", TOKEN)
    for url, problem in ((TOKEN, "URL does not hold"), (f"{collector.url}?k={TOKEN}", "KEY must")):
        monkeypatch.setenv("URL", url)
        langfuse.interruptions = [refusal(403, f"not {SECRET_KEY}")]
        notes += send(bench)
        assert problem in notes
    monkeypatch.setenv("KEY", f"authorization=Bearer {TOKEN}")
    collector.interruptions = [protobuf_reply(Status(message=f"{TOKEN} on {trace_id(1)}"), 400)]
    notes += send(bench) + str(status(bench)) + caplog.text
    assert "HTTP 400 (*** on ***)" in notes
    assert TOKEN not in notes
    assert SECRET_KEY not in notes


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        (export("otlp") * 2, "the same name"),
        (export("otlp", 'environment = "live"'), "otlp takes no environment"),
        (export("otlp", 'url = "https://me:pw@host/v1/logs"'), "no password"),
        (export("otlp", 'url = "http://host"', 'url_env = "URL"'), "either url or url_env"),
        (export("otlp", 'headers_env = "api-key=1"'), "not hold the secret"),
        (export("langfuse", f'secret_key_env = "{SECRET_KEY}"'), "not hold the secret"),
        (export("langfuse", 'environment = "Live EU"'), "environment takes"),
        (both("explanation = true"), "explanations"),
    ],
)
def test_wrong_settings_are_refused(bench, settings, problem):
    bench.configure(settings)
    with pytest.raises(UsageError, match=problem) as raised:
        _ = bench.project
    assert SECRET_KEY not in str(raised.value)
