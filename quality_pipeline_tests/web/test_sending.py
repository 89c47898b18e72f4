import gzip
import json
import os
import stat
import zlib
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from google.rpc.status_pb2 import Status
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from quality_pipeline.web.app import create_app
from quality_pipeline_tests.formats.transcripts.chats import dialogue
from quality_pipeline_tests.workbench import GROUNDED, turn

JSON = {"Content-Type": "application/json"}
PROTOBUF = {"Content-Type": "application/x-protobuf"}
MARCH = 1_772_445_600 * 10**9
MEGABYTE = 2**20


@pytest.fixture
def client(bench):
    bench.configure("[serve]\nmax_body_mb = 2")
    return TestClient(create_app(bench.directory), "http://127.0.0.1")


def stored(bench):
    return [path for path in bench.project.incoming.rglob("*") if path.is_file()]


def span(trace, answer=GROUNDED, **fields):
    said = {"openinference.span.kind": "LLM", "input.value": "When?", "output.value": answer}
    return {
        "traceId": f"{trace:032x}",
        "spanId": "00000000000000a1",
        "startTimeUnixNano": str(MARCH),
        "endTimeUnixNano": str(MARCH + 10**9),
        "attributes": [{"key": key, "value": {"stringValue": text}} for key, text in said.items()],
    } | fields


def export(*spans, **resource):
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}


def test_records_are_taken_in_each_shape_and_in_order(bench, client):
    lines = "\r\n".join(json.dumps(turn(name)) for name in "de").encode()
    for body, encoding, count in (
        (json.dumps(turn("a", "First."), indent=2), "identity", 1),
        (json.dumps([turn("b"), turn("c")], indent=2), "identity", 2),
        (gzip.compress(lines[:50]) + gzip.compress(lines[50:]), "gzip", 2),
        (zlib.compress(json.dumps(turn("a", "Revised.")).encode()), "deflate", 1),
    ):
        reply = client.post("/api/events", content=body, headers={"Content-Encoding": encoding})
        assert reply.json() == {"accepted": count}
    bench.run()
    assert bench.value("select count(*) from judged_scores") == 5
    assert bench.value("select answer from extracted_turns where turn_id = 'a'") == "Revised."


def test_transcripts_are_taken_as_they_grow(bench, client):
    bodies = ({"id": "c", "messages": dialogue(1)}, [{"id": "c", "messages": dialogue(2)}])
    for body in (*bodies, dialogue(1, "lamp")):
        assert client.post("/api/events", json=body).json() == {"accepted": 1}
    bench.run()
    assert bench.values("select count(*), count(distinct session_id) from extracted_turns") == [
        (3, 2)
    ]


def test_a_body_that_ingest_could_not_read_is_refused_whole(bench, client):
    good = json.dumps(turn("a"))
    for body, encoding, status, message in (
        ("", "", 400, "no records"),
        ("[]", "", 400, "no records"),
        ("question,answer", "", 400, "not JSON"),
        (b"\xff\xfe{}", "", 400, "UTF-8"),
        (f'{good}\n{{"answer', "", 400, "record 2: not JSON"),
        (f"[{good}, 7]", "", 400, "record 2: a record must be a JSON object"),
        ('{"reply": "Yes."}', "", 400, "unknown format"),
        (json.dumps(turn("a", time="soon")), "", 400, "time"),
        (json.dumps(turn("a", day="2199-01-01")), "", 400, "future"),
        ("[" * 100_000, "", 400, "nested"),
        (good, "gzip", 400, "not valid gzip"),
        (gzip.compress(good.encode())[:-9], "gzip", 400, "not valid gzip"),
        (zlib.compress(good.encode())[:-2], "deflate", 400, "not valid deflate"),
        (good, "br", 415, "gzip"),
    ):
        reply = client.post("/api/events", content=body, headers={"Content-Encoding": encoding})
        assert (reply.status_code, message in reply.json()["message"]) == (status, True), reply.text
    assert stored(bench) == []


@pytest.mark.parametrize("path", ["/api/events", "/v1/traces", "/api/ratings", "/actions/rate"])
def test_the_limit_holds_however_a_body_is_sent(bench, client, path):
    body = b"a=" + b" " * 2 * MEGABYTE
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    headers = form if path == "/actions/rate" else JSON
    assert client.post(path, content=body, headers=headers).status_code == 413
    assert client.post(path, content=iter([body]), headers=headers).status_code == 413
    if path in ("/api/events", "/v1/traces"):
        for encoding, compress in (("gzip", gzip.compress), ("deflate", zlib.compress)):
            packed = JSON | {"Content-Encoding": encoding}
            assert client.post(path, content=compress(body), headers=packed).status_code == 413
    assert stored(bench) == []


def test_the_file_is_synced_before_it_gets_its_name_and_its_folder_after(
    bench, client, monkeypatch
):
    steps, sync = [], os.fsync

    def watched(descriptor):
        status = os.fstat(descriptor)
        size = "folder" if stat.S_ISDIR(status.st_mode) else status.st_size
        steps.append((size, *(path.suffix for path in stored(bench))))
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", watched)
    client.post("/api/events", json=turn("a"))
    (path,) = stored(bench)
    assert steps[:2] == [(path.stat().st_size, ".partial"), ("folder", ".jsonl")]
    assert path.relative_to(bench.project.incoming).parents[1] == Path("posted")


def test_a_full_disk_asks_the_sender_to_retry(bench, client, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    reply = client.post("/v1/traces", json=export(span(1)))
    assert (reply.status_code, "No space" in reply.json()["message"]) == (503, True)
    assert stored(bench) == []


def test_json_spans_are_taken_and_the_bad_ones_are_counted(bench, client):
    long = span(1, "Yes. " * (MEGABYTE // 4))
    assert client.post("/v1/traces", json=export(long, span(2))).json() == {}
    mixed = export(span(3), span(0), span(4, startTimeUnixNano=str(10**18)))
    assert client.post("/v1/traces", json=mixed).json()["partialSuccess"]["rejectedSpans"] == "2"
    bench.run()
    assert bench.values("select turn_id from extracted_turns order by turn_id") == [
        (f"{trace:032x}",) for trace in (1, 2, 3)
    ]
    assert bench.value("select count(*) from rejected_records") == 0


def test_otlp_is_answered_in_its_own_encoding(bench, client):
    empty = client.post("/v1/traces", content=b"", headers=PROTOBUF)
    assert (empty.status_code, empty.content) == (200, b"")
    assert client.post("/v1/traces", json={}).json() == {}
    broken = client.post("/v1/traces", content=b"\n\xff", headers=PROTOBUF)
    assert (broken.status_code, broken.headers["Content-Type"]) == (400, PROTOBUF["Content-Type"])
    assert "not OTLP" in Status.FromString(broken.content).message
    for body in ({"resourceLogs": []}, [], {"resourceSpans": [7]}, export(span(0))):
        assert client.post("/v1/traces", json=body).status_code == 400
    assert client.post("/v1/traces", content="{}").status_code == 415
    swollen = export(*map(span, range(1, 30)), note="x" * MEGABYTE)
    assert client.post("/v1/traces", json=swollen).status_code == 413
    assert stored(bench) == []

    request = ExportTraceServiceRequest()
    spans = request.resource_spans.add().scope_spans.add().spans
    for trace_id in (b"\1" * 16, b""):
        spans.add(trace_id=trace_id, span_id=b"\2" * 8, start_time_unix_nano=MARCH)
    reply = client.post("/v1/traces", content=request.SerializeToString(), headers=PROTOBUF)
    assert ExportTraceServiceResponse.FromString(reply.content).partial_success.rejected_spans == 1
    bench.run()
    assert bench.values("select event_id from raw_events") == [("01" * 16,)]


@pytest.mark.slow
def test_whatever_is_accepted_is_ingested(bench, client):
    values = st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
        max_leaves=4,
    )
    accepted = []

    @settings(max_examples=80, suppress_health_check=[*HealthCheck])
    @given(st.dictionaries(st.sampled_from([*turn("a")][1:]), values, max_size=2))
    def post(changes):
        body = json.dumps(turn(f"t{len(accepted)}") | changes)
        status = client.post("/api/events", content=body).status_code
        assert status in (200, 400)
        accepted.extend([body] * (status == 200))

    post()
    bench.run()
    assert bench.value("select count(*) from raw_events") == len(accepted) > 10
    assert bench.value("select count(*) from rejected_records") == 0
