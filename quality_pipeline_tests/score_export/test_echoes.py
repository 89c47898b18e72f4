"""Exported scores that come back are no scores, turns, revisions or rejected records."""

import csv
import json

import pytest
from fastapi.testclient import TestClient
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from quality_pipeline.formats.registry import read_records
from quality_pipeline.web.app import create_app
from quality_pipeline_tests.formats.traces import spans
from quality_pipeline_tests.score_export.otlp_server import PROTOBUF, VALUE
from quality_pipeline_tests.score_export.sending import ID, NAME, both, send
from quality_pipeline_tests.support import write_jsonl

CUSTOM = '[scorers.Discreet]\ntype = "checks"\nexpect = { must_not_say = ["internal"] }\n'


def everything(bench):
    views = ("raw_events", "scores", "rejected_records", "extracted_turns")
    return [bench.values(f"from {view} order by all") for view in views]


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, [*{name: None for row in rows for name in row}])
        writer.writeheader()
        writer.writerows(rows)


@pytest.mark.slow
def test_the_full_loop(bench, langfuse, collector, tmp_path):
    (download,) = spans.sample("langfuse/ui_rag_tool_scores.json")
    bench.configure(both("explanations = true") + CUSTOM)
    send(bench, [download])
    ours, before = langfuse.stored_scores(), everything(bench)
    assert "Discreet" in {score["name"] for score in ours}
    assert {bool(score["sessionId"]) for score in ours} == {True, False}

    (back := tmp_path / "back").mkdir()
    bare = [{k: v for k, v in score.items() if k not in ("metadata", "comment")} for score in ours]
    snake = {"traceId": "trace_id", "sessionId": "session_id", "dataType": "data_type"}
    trace = download["trace"] | {"scores": download["trace"]["scores"] + bare}
    write_jsonl(back / "download.jsonl", [download | {"trace": trace}])
    write_jsonl(back / "trace.jsonl", [trace | {"observations": download["observations"]}])
    write_jsonl(back / "blob.jsonl", [{snake.get(k, k): v for k, v in s.items()} for s in ours])
    write_jsonl(back / "sessions.jsonl", [score for score in ours if score["sessionId"]])
    (back / "page.json").write_text(json.dumps({"data": ours, "meta": {"page": 1}}, indent=1))
    write_csv(back / "scores.csv", bare)
    own = {k: v for k, v in trace.items() if k != "scores"}
    write_jsonl(back / "table.jsonl", [own | {"risk": [0.5], "Discreet": [1], "pushback": None}])

    (body,) = collector.bodies
    (back / "logs.pb").write_bytes(body)
    (back / "framed.bin").write_bytes(len(body).to_bytes(4) + body)
    request = ExportLogsServiceRequest.FromString(body)
    write_jsonl(back / "logs.jsonl", [MessageToDict(request)])
    (scope,) = request.resource_logs[0].scope_logs
    for record in scope.log_records:  # as a collector's allow list would leave them
        kept = [pair for pair in record.attributes if pair.key.startswith("gen_ai.")]
        record.ClearField("attributes")
        record.attributes.extend(kept)
    write_jsonl(back / "filtered.jsonl", [MessageToDict(request)])
    regrouped = ExportLogsServiceRequest.FromString(body)
    regrouped.resource_logs[0].scope_logs[0].ClearField("scope")
    write_jsonl(back / "regrouped.jsonl", [MessageToDict(regrouped)])

    client = TestClient(create_app(bench.directory), base_url="http://127.0.0.1")
    for content in (body, request.SerializeToString(), regrouped.SerializeToString()):
        reply = client.post("/v1/logs", content=content, headers={"content-type": PROTOBUF})
        assert (reply.status_code, reply.content) == (200, b"")
    assert not (bench.directory / "incoming" / "posted").exists()

    requests = len(langfuse.seen), len(collector.seen)
    ran = bench.quality("run", *back.iterdir())
    assert (ran.status, "0 new records, 0 revisions" in ran.err) == (0, True), ran.err
    assert everything(bench) == before
    assert (len(langfuse.seen), len(collector.seen)) == requests


@pytest.mark.slow
def test_scores_that_a_collector_made_into_spans_are_not_kept(bench):
    marked = {NAME: "Discreet", VALUE: "1", ID: "quality-pipeline-" + "0" * 32}
    client = TestClient(create_app(bench.directory), base_url="http://127.0.0.1")
    reply = client.post("/v1/traces", json=spans.otlp(spans.span(5, 1, marked)))
    assert (reply.status_code, reply.json()) == (200, {})
    progress = bench.run()
    assert (everything(bench), progress.notes, progress.input.unusable) == ([[]] * 4, [], [])


def test_a_span_is_the_same_record_with_our_event_on_it():
    marked = {"name": "gen_ai.evaluation.result", "attributes": spans.pairs({NAME: "x", ID: "1"})}
    plain, scored = (spans.otlp(spans.span(1, None, {}, events=e)) for e in ([], [marked]))
    assert read_records(plain, {}) == read_records(scored, {})


def test_a_teams_own_scores_and_columns_are_still_read():
    score = {"id": "quality-pipeline-7", "traceId": "t", "name": "risk", "value": 1}
    assert read_records(score | {"dataType": "NUMERIC", "source": "API"}, {})
    row = {"id": "o", "traceId": "t", "startTime": "2026-03-02T10:00:00Z", "type": "EMBEDDING"}
    row |= {"output": [0.1, 0.2], "endTime": None, "version": None, "region": "eu"}
    (record,) = read_records(row, {})
    assert record.fields["row"] == row
