import csv
import json

import pytest

from quality_pipeline.errors import RecordError
from quality_pipeline.formats.traces import FORMATS
from quality_pipeline.records import Usage
from quality_pipeline_tests.formats.traces.spans import (
    ANSWER,
    QUESTION,
    START,
    TRACE,
    chat,
    otlp,
    records,
    said,
    sample,
    span,
    turn_of,
)

CHAT = chat([said("user", QUESTION)], said("assistant", ANSWER))
TIMES = {"start_time": "2026-03-02T10:00:00Z", "end_time": "2026-03-02T10:00:02Z"}
JAEGER_SPAN = {
    "traceID": TRACE.lstrip("0"),
    "spanID": "1",
    "startTime": START // 1000,
    "duration": 2_000_000,
    "tags": [{"key": key, "value": value} for key, value in CHAT.items()],
}
CONSOLE = {"context": {"trace_id": f"0x{TRACE}", "span_id": "0x01"}, "attributes": CHAT} | TIMES
PHOENIX = TIMES | {
    "context.trace_id": TRACE.upper(),
    "context.span_id": "01",
    "parent_id": float("nan"),
    "span_kind": "LLM",
    "attributes.llm.input_messages": str([{"message.role": "user", "message.content": QUESTION}]),
    "attributes.llm.output_messages": [{"message": {"role": "assistant", "content": ANSWER}}],
    "attributes.llm.token_count.prompt": 10.0,
}


@pytest.mark.parametrize(
    "value", [{"data": [{"traceID": TRACE, "spans": [JAEGER_SPAN]}]}, CONSOLE, PHOENIX]
)
def test_other_layouts_give_the_same_turn(value):
    turn = turn_of(json.loads(json.dumps(value)))
    assert (turn.trace_id, turn.question, turn.answer) == (TRACE, QUESTION, ANSWER)
    assert (turn.input_tokens, turn.latency_ms, turn.open_since) == (10, 2000, None)


def test_langfuse_blob_rows_join_on_the_trace_id():
    when = "2026-03-02 10:00:00.000000"
    trace = {"id": "t", "timestamp": when, "name": "shop", "bookmarked": False, "user_id": "u"}
    step = {"trace_id": "t", "start_time": when, "parent_observation_id": ""}
    search = step | {"id": "a", "type": "SPAN", "name": "retrieve", "output": '["Nine."]'}
    call = step | {
        "id": "b",
        "type": "GENERATION",
        "provided_model_name": "m",
        "input": QUESTION,
        "output": ANSWER,
        "prompt_version": 3,
        "usage_details": '{"input": 4, "input_cached_tokens": 6, "output": 2, "total": 12}',
        "cost_details": {"total": 0.5},
    }
    score = {"id": "s", "trace_id": "t", "name": "user_feedback", "value": 0, "source": "API"}
    turn = turn_of(score | {"data_type": "NUMERIC"}, call, {"data": [trace]}, search)
    assert (turn.app, turn.user_id, turn.rating, turn.prompt_version) == ("shop", "u", "down", "3")
    assert (turn.question, turn.answer, turn.contexts[0].text) == (QUESTION, ANSWER, "Nine.")
    assert (turn.input_tokens, turn.usage, turn.cost_usd) == (10, [Usage("m", 4, 2, 6)], 0.5)


def test_an_api_trace_reads_like_its_download():
    (download,) = sample("langfuse/ui_rag_tool_scores.json")
    turn = turn_of(download["trace"] | {"observations": download["observations"]})
    assert turn == turn_of(download)
    assert turn.rating == "up"


def test_a_malformed_span_does_not_lose_its_batch():
    broken = span(2, 1, CHAT, traceId=None, startTimeUnixNano="soon")
    found = records([otlp(broken, 7, span(1, 0, CHAT))])
    assert [(r.record_id, r.makes_turn) for r in found] == [(None, False), (TRACE, True)]
    with pytest.raises(RecordError, match="trace id"):
        records([otlp(broken)])


def test_noise_and_embeddings_make_no_turn():
    embedding = {"gen_ai.operation.name": "embeddings", "input.value": "text"}
    found = records([otlp(span(1, 0, {"http.method": "GET"}), span(2, 1, embedding))])
    assert [record.makes_turn for record in found] == [False, False]


@pytest.mark.parametrize(
    "row",
    [
        {"id": 1, "timestamp": "2026-03-02", "project_id": "p", "input": "q", "output": "a"},
        {"trace_id": "t", "span_id": "s", "user_input": "q", "response": "a"},
        {"batches": [{"size": 3}], "data": [1]},
    ],
)
def test_a_teams_own_rows_are_not_spans(row):
    assert not any(known.recognises(row) for known in FORMATS)


def test_a_phoenix_data_frame_saved_as_csv(bench):
    messages = [("system", "Be kind."), ("user", QUESTION)]
    printed = "\n ".join(str({"message.role": r, "message.content": c}) for r, c in messages)
    row = PHOENIX | {"parent_id": "", "attributes.llm.input_messages": f"[{printed}]"}
    path = bench.directory / "spans.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([row, row.values()])
    bench.run(paths=[path])
    turns = bench.values("select question, answer, input_tokens from extracted_turns")
    assert turns == [(QUESTION, ANSWER, 10)]
