"""Which scores go, and where they land."""

import json
from pathlib import Path

import pytest

from quality_pipeline_tests.formats.traces import spans
from quality_pipeline_tests.score_export.otlp_server import VALUE
from quality_pipeline_tests.score_export.sending import (
    ID,
    NAME,
    ONE_METRIC,
    both,
    export,
    send,
    status,
    trace_id,
    traced,
)
from quality_pipeline_tests.support import shared
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, chat_event, turn

pytestmark = pytest.mark.slow

EVERY_DAY = "first_day = 2020-01-01"
OURS = "status = 'ok' and scorer in ('groundedness', 'signals')"


def test_scores_land_on_the_traces_and_sessions_of_real_langfuse_exports(bench, langfuse):
    files = sorted(shared("formats/langfuse").iterdir())
    traces = [json.loads(path.read_text())["trace"] for path in files]
    bench.configure(export("langfuse", EVERY_DAY))
    bench.run(paths=files)
    send(bench)
    sent = langfuse.stored_scores()
    on_traces = {s["traceId"] for s in sent} - {None}
    assert len(on_traces) == 4  # the fifth answer has no score
    assert on_traces < {trace["id"] for trace in traces}
    # One trace has a gen_ai.conversation.id, of which Langfuse made no session.
    assert {s["sessionId"] for s in sent} == {trace["sessionId"] for trace in traces}
    assert all("environment" in score for score in langfuse.received)
    assert bench.value("select count(*) from scores where scorer in ('own', 'thumbs_down')")
    stored = bench.values(f"select subject_id, metric, value from scores where {OURS}")
    about = [s["metadata"].get("turn_id") or s["metadata"]["conversation_id"] for s in sent]
    found = [(name, s["name"], s["value"]) for name, s in zip(about, sent, strict=True)]
    assert sorted(found) == sorted(stored)


def test_events_name_the_answering_spans_of_real_otel_exports(bench, collector):
    recorded = Path(spans.__file__).parent / "recorded"
    files = [*shared("formats/otlp").iterdir(), *shared("formats/openinference").iterdir()]
    bench.configure(export("otlp", EVERY_DAY))
    bench.run(paths=[*files, *recorded.glob("*.pb")])
    assert "refused" not in send(bench)
    assert len(collector.events) == bench.value(f"select count(*) from scores where {OURS}")
    logged = {*bench.values("select replace(event_id, '-', ''), part_id from raw_events")}
    of_turns = [e for e in collector.events if e["quality_pipeline.subject.level"] == "turn"]
    assert {event["trace"] for event in of_turns} <= {trace for trace, _ in logged}
    linked = {(event["trace"], event["span"]) for event in of_turns if event["span"]}
    assert linked <= logged
    # One sample has UUIDs for span ids, which OpenTelemetry cannot hold.
    assert len(linked) >= len({event["trace"] for event in of_turns}) - 1 > 8
    raw = b"".join(path.read_bytes() for path in (*files, *recorded.glob("*.pb")))
    responses = {event.get("gen_ai.response.id") for event in of_turns} - {None}
    assert responses
    assert all(name.encode() in raw for name in responses)


def test_the_span_is_the_call_that_answered_and_the_environment_is_its_traces(
    bench, langfuse, collector
):
    call = spans.chat([spans.said("user", spans.QUESTION)], spans.said("assistant", GROUNDED))
    trace = spans.otlp(
        spans.span(1, None, {}),
        spans.span(2, 1, spans.retrieval(GROUNDED)),
        spans.span(3, 1, call | {"gen_ai.response.id": "chatcmpl-7"}),
    )
    resource = trace["resourceSpans"][0]["resource"]
    resource["attributes"] += spans.pairs({"deployment.environment.name": "Staging"})
    bench.configure(export("langfuse", ONE_METRIC, 'environment = "live"') + export("otlp"))
    send(bench, [trace, traced(1)])
    places = {score["traceId"]: score["environment"] for score in langfuse.stored_scores()}
    assert places == {spans.TRACE: "staging", trace_id(1): "live"}
    (event,) = (e for e in collector.events if (e["trace"], e[NAME]) == (spans.TRACE, "risk"))
    assert (event["span"], event["gen_ai.response.id"]) == (f"{3:016x}", "chatcmpl-7")


def test_turns_that_share_a_trace_keep_its_id_and_each_has_its_own_score(bench, langfuse):
    first, second = traced(1), traced(1, INVENTED, question="How do parcels come?")
    del first["id"], second["id"]
    bench.configure(export("langfuse", ONE_METRIC))
    send(bench, [first, second, traced(2), traced(2, app="other")])
    assert bench.value("select count(*) from extracted_turns where turn_id like '%~%'") == 1
    places = sorted(score["traceId"] for score in langfuse.stored_scores())
    assert places == [trace_id(1)] * 2 + [trace_id(2)] * 2
    assert len(langfuse.scores) == 4


def test_ids_never_change(bench, collector):
    bench.configure(export("otlp", ONE_METRIC))
    send(bench, [traced(1)])
    (event,) = collector.events
    assert (event[ID], event[VALUE]) == ("quality-pipeline-a3bd6b7cbd46f44bae8c7e5c033aec7f", 1)


def test_turns_in_no_trace_are_left_out_of_langfuse_and_the_user_is_told(
    bench, langfuse, collector
):
    event = chat_event("e", f"<context>{GROUNDED}</context>", "When do you open?", GROUNDED)
    event["response"]["id"] = "chatcmpl-9"
    bench.configure(both(ONE_METRIC))
    notes = send(bench, [turn("plain"), event, turn("odd", trace_id="req/7")])
    assert [score["traceId"] for score in langfuse.stored_scores()] == ["req/7"]
    assert "Scores to langfuse: 2 with no trace. Scores of turns with no `trace_id` are le" in notes
    events = {e["quality_pipeline.subject.id"]: e for e in collector.events}
    assert [e["trace"] for e in events.values()] == ["", "", ""]
    assert events["e"]["gen_ai.response.id"] == "chatcmpl-9"
    assert events["odd"]["quality_pipeline.subject.trace_id"] == "req/7"
    assert [(row["sent"], row["untraced"]) for row in status(bench)] == [(1, 2), (3, 2)]
    assert send(bench) == ""


def test_what_the_team_reported_itself_is_not_sent(bench, collector):
    bench.configure(export("otlp"))
    send(bench, [traced(1, scores={"csat": 0.8}, rating="down", outcome="resolved")])
    stored = {metric for (metric,) in bench.values("select metric from scores")}
    unsent = stored - {event[NAME] for event in collector.events}
    outcomes = {metric for metric in stored if metric.startswith("outcome_")}
    assert (unsent, len(outcomes)) == ({"csat", "thumbs_down", *outcomes}, 4)


def test_it_starts_with_14_days_and_the_settings_choose_days_apps_and_metrics(bench, langfuse):
    days = {1: "2026-03-01", 2: "2026-03-02", 3: "2026-03-15"}
    bench.run([traced(n, day=day) for n, day in days.items()] + [traced(4, app="other")])
    bench.configure(export("langfuse", ONE_METRIC, 'apps = ["shop"]'))
    send(bench)
    assert [score["traceId"] for score in langfuse.received] == [trace_id(3), trace_id(2)]
    assert langfuse.stored_scores()[0]["timestamp"] == "2026-03-15T10:00:00+00:00"
    bench.configure(export("langfuse", 'metrics = ["risk", "riks"]', EVERY_DAY))
    assert "names 'riks', which no scorer gives" in send(bench)
    assert [score["name"] for score in langfuse.received[2:]] == ["risk"] * 4
    assert langfuse.deleted == []
