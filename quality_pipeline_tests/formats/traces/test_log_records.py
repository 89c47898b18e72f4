"""Messages that were sent as OTLP logs. scripts/record_otel_logs.py made the recorded requests."""

import gzip
import json
import random
from datetime import date
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from quality_pipeline.privacy.upkeep.expiry import expire
from quality_pipeline.progress import Progress
from quality_pipeline.web.app import create_app
from quality_pipeline_tests.formats.traces.spans import (
    ANSWER,
    QUESTION,
    START,
    TRACE,
    case,
    otlp,
    pairs,
    records,
    span,
    turn_of,
    turns_of,
)

RECORDED = Path(__file__).parent / "recorded"
TURNS = """select question, answer, len(history), len(contexts), len(tool_calls), user_id,
input_tokens, parse_ok from extracted_turns order by time"""
EXPECTED = [
    (QUESTION, ANSWER, 0, 1, 0, "u1", 1000, True),
    ("Where is order 7?", "Order 7 has shipped.", 2, 2, 1, "u1", 2000, True),
    ("Who carries it?", "The carrier is Posta.", 4, 2, 0, "u1", 1000, True),
]
CALL = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "m"}

pytestmark = pytest.mark.slow


def recorded(signal, convention="messages"):
    return (RECORDED / f"{convention}-{signal}.pb").read_bytes()


def as_json(signal):
    return MessageToDict(
        (LogsData if signal == "logs" else TracesData).FromString(recorded(signal))
    )


@pytest.fixture
def client(bench):
    return TestClient(create_app(bench.directory), "http://127.0.0.1")


def post(client, signal, convention="messages"):
    headers = {"Content-Type": "application/x-protobuf", "Content-Encoding": "gzip"}
    body = gzip.compress(recorded(signal, convention))
    reply = client.post(f"/v1/{signal}", content=body, headers=headers)
    assert (reply.status_code, reply.content) == (200, b"")


def log(name, body, **fields):
    ids = {"traceId": TRACE, "spanId": f"{1:016x}", "timeUnixNano": str(START)}
    return ids | {"eventName": name, "body": {"stringValue": json.dumps(body)}} | fields


def logs(*logged):
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": list(logged)}]}]}


@pytest.mark.parametrize(
    ("convention", "signals"), [("messages", ("logs", "traces")), ("details", ("traces", "logs"))]
)
def test_either_signal_may_come_a_run_before_the_other(bench, client, convention, signals):
    for signal in signals:
        post(client, signal, convention)
        bench.run()
    assert bench.values(TURNS) == EXPECTED
    assert bench.values("select distinct judge_status from judged_scores") == [("ok",)]
    assert bench.value("select count(*) from rejected_records") == 0


def test_files_in_each_encoding_hold_the_same_records_as_requests(bench, client):
    framed = bench.directory / "collector.bin"
    framed.write_bytes(len(recorded("logs")).to_bytes(4) + recorded("logs"))
    bench.run(paths=RECORDED.glob("messages-*"))
    assert bench.values(TURNS) == EXPECTED
    assert client.post("/v1/logs", json=as_json("logs")).json() == {}
    counts = bench.run([as_json("logs")], [framed]).counts
    assert (counts["added"], counts["revisions"], counts["duplicates"]) == (0, 0, 3 * 24)


def test_any_order_and_batching_gives_the_same_turns():
    chance, spans, sent = random.Random(2), as_json("traces"), as_json("logs")
    logged = [r for scope in sent["resourceLogs"][0]["scopeLogs"] for r in scope["logRecords"]]
    for size in (1, 3, 7):
        chance.shuffle(logged)
        batches = [logs(*logged[at : at + size]) for at in range(0, len(logged), size)]
        assert turns_of([*batches, spans]) == turns_of([spans, sent])


def test_messages_with_one_time_keep_their_order_and_their_repeats(bench, client):
    said = [
        ("user", "Yes"),
        ("assistant", "Sure?"),
        ("user", "Yes"),
        ("assistant", "Ask."),
        ("user", QUESTION),
    ]
    sent = [log(f"gen_ai.{role}.message", {"content": text}) for role, text in said]
    named = {"attributes": pairs({"event.name": "gen_ai.choice"})}  # before OTLP had a field for it
    client.post("/v1/logs", json=logs(*sent, log("", {"message": {"content": ANSWER}}, **named)))
    bench.run([otlp(span(1, 0, CALL))])
    [(question, answer, history)] = bench.values(
        "select question, answer, history from extracted_turns"
    )
    assert (question, answer) == (QUESTION, ANSWER)
    assert [(message["role"], message["content"]) for message in history] == said[:-1]


def test_an_applications_own_lines_are_not_kept(bench, client):
    own = logs(log("", "Card 4111 was refused."), log("checkout.done", {"content": "Paid."}))
    assert client.post("/v1/logs", json=own).json() == {}
    assert not [*bench.project.incoming.rglob("*.jsonl")]
    progress = bench.run([own])
    assert (progress.input.unusable, progress.notes) == ([], [])
    assert bench.value("select count(*) from raw_events") == 0


def test_records_that_cannot_be_joined_are_refused_with_the_reason(client):
    good, lost = log("gen_ai.user.message", {"content": "Hi"}), {"traceId": ""}
    partial = client.post("/v1/logs", json=logs(good, good | lost)).json()["partialSuccess"]
    assert (partial["rejectedLogRecords"], "trace id" in partial["errorMessage"]) == ("1", True)
    for body in (logs(good | lost), otlp(span(1, 0, CALL)), {"resourceLogs": [7]}):
        assert client.post("/v1/logs", json=body).status_code == 400


def test_without_content_the_hint_names_capture_and_logs():
    empty = logs(log("gen_ai.choice", {"finish_reason": "stop", "message": {"role": "assistant"}}))
    assert [record.makes_turn for record in records([empty])] == [False]
    for turn in (turn_of(otlp(span(1, 0, CALL)), empty), *case("otel-content-in-logs")):
        assert turn.failure is None
        assert "content capture" in turn.parse_error
        assert "/v1/logs" in turn.parse_error


def test_the_console_exporters_record_does_not_replace_its_span():
    printed = {"body": {"content": QUESTION}, "severity_number": None, "attributes": {}}
    printed |= {"trace_id": f"0x{TRACE}", "span_id": "0x01", "event_name": "gen_ai.user.message"}
    turn = turn_of(otlp(span(1, 0, CALL)), printed)
    assert (turn.question, turn.model) == (QUESTION, "m")


@pytest.mark.parametrize("signals", [("logs", "traces"), ("traces", "logs")])
def test_erasure_reaches_the_signal_that_comes_after_it(bench, client, signals):
    post(client, signals[0])
    bench.run()
    assert bench.quality("erase", "--user", "u1", "--yes").status == 0
    post(client, signals[1])
    assert bench.quality("run").status == 0
    assert bench.value("select count(*) from raw_events") == 0
    assert bench.value("select count(*) from extracted_turns") == 0


def test_retention_takes_the_text_of_records_whose_span_never_came(bench):
    bench.configure("[retention]\ntext_days = 1")
    bench.run([logs(log("gen_ai.user.message", {"content": QUESTION}))])
    assert bench.value("select question from extracted_turns") == QUESTION
    expire(bench.project, date(2026, 4, 1), Progress())
    assert bench.values("select question from extracted_turns") == [(None,)]
    assert bench.values("select body from raw_events") == [(None,)]
