"""Tokens, cost, user, session and prompt version, as each SDK spells them."""

import json

import pytest

from quality_pipeline.records import Usage
from quality_pipeline_tests.formats.traces.spans import (
    ANSWER,
    QUESTION,
    START,
    TRACE,
    case,
    chat,
    otlp,
    said,
    span,
    turn_of,
)
from quality_pipeline_tests.support import shared

CHAT = chat([said("user", QUESTION)], said("assistant", ANSWER))
STREAMED = {key: value for key, value in CHAT.items() if "usage" not in key}


def test_a_streamed_llamaindex_chat_is_four_turns_of_unknown_cost(bench):
    bench.run(paths=[shared("cases/traces/llamaindex-streaming.jsonl.gz")])
    rows = "select answer > '', failure, input_tokens, cost_usd from extracted_turns"
    assert bench.values(rows) == [(True, None, None, None)] * 4


def test_a_streams_latency_runs_to_its_end():
    assert case("llamaindex-streaming")[0].latency_ms == pytest.approx(873, abs=1)


@pytest.mark.parametrize(
    ("second", "fields", "tokens"),
    [
        (STREAMED, {}, (None, None)),
        (STREAMED | {"gen_ai.usage.input_tokens": 5}, {}, (15, None)),
        ({"gen_ai.request.model": "m"}, {"status": {"code": 2}}, (10, 2)),
        (
            {"openinference.span.kind": "LLM", "llm.model_name": "m"},
            {"name": "OpenAI._prepare_chat_with_tools"},
            (10, 2),
        ),
    ],
)
def test_a_total_with_an_unknown_part_is_null(second, fields, tokens):
    first = span(2, 1, CHAT | {"gen_ai.usage.cost": 0.5})
    turn = turn_of(otlp(span(1, 0, {}), first, span(3, 1, second, **fields)))
    assert (turn.input_tokens, turn.output_tokens) == tokens
    assert (turn.cost_usd, len(turn.usage)) == ((None, 0) if None in tokens else (0.5, 1))


def test_a_second_instrumentation_without_tokens_hides_none():
    export = otlp(span(1, 0, {}), span(2, 1, CHAT))
    twin = span(2, 1, STREAMED, spanId="00000000000000ff")
    export["resourceSpans"][0]["scopeSpans"].append({"scope": {"name": "other"}, "spans": [twin]})
    assert turn_of(export).usage == [Usage("m", 10, 2)]


@pytest.mark.parametrize(
    "key", ["gen_ai.usage.cache_write.input_tokens", "ai.usage.inputTokenDetails.cacheWriteTokens"]
)
def test_tokens_written_to_the_cache(key):
    assert turn_of(otlp(span(1, 0, CHAT | {key: 6}))).usage == [Usage("m", 4, 2, 0, 6)]


def test_langfuses_version_stands_in_for_a_prompts_own():
    assert {turn.prompt_version for turn in case("langfuse-sdk")} == {"v7"}
    call = span(2, 1, CHAT | {"langfuse.observation.prompt.version": 3})
    assert turn_of(otlp(span(1, 0, {"langfuse.version": "v7"}), call)).prompt_version == "3"


LABELS = {"userId": "u1", "sessionId": "s1", "promptVersion": "v7"}


@pytest.mark.parametrize(
    "labels",
    [
        {f"ai.settings.context.{name}": value for name, value in LABELS.items()},
        {f"langfuse.trace.metadata.{name}": json.dumps(value) for name, value in LABELS.items()},
        {"metadata": LABELS},
    ],
)
def test_an_applications_own_labels(labels):
    turn = turn_of(otlp(span(1, 0, CHAT | labels)))
    assert (turn.user_id, turn.session_id, turn.prompt_version) == ("u1", "s1", "v7")


def test_erasure_finds_a_vercel_turn_by_its_user(bench):
    bench.run([otlp(span(1, 0, CHAT | {"ai.settings.context.userId": "u1"}))])
    assert bench.quality("erase", "--user", "u1", "--yes").status == 0
    assert bench.value("select count(*) from raw_events") == 0


def mlflow(span_type, given, made, **more):
    """MLflow writes every value as JSON."""
    values = {"mlflow.spanType": span_type, "mlflow.spanInputs": given, "mlflow.spanOutputs": made}
    return {key: json.dumps(value) for key, value in (values | more).items()}


DOCUMENT = {"page_content": "Nine.", "metadata": {"doc_uri": "hours.md"}, "id": "d1"}
MLFLOW_CALL = mlflow(
    "CHAT_MODEL",
    {"messages": [{"role": "user", "content": QUESTION}]},
    {"choices": [{"message": {"role": "assistant", "content": ANSWER}}]},
    **{
        "mlflow.llm.model": "m",
        "mlflow.chat.tokenUsage": {
            "input_tokens": 10,
            "output_tokens": 2,
            "cache_read_input_tokens": 3,
        },
        "mlflow.llm.cost": {"total_cost": 0.5},
    },
)


def test_mlflows_spans():
    root = span(1, 0, mlflow("UNKNOWN", {"question": QUESTION}, ANSWER, **{"user.id": "u1"}))
    search = span(2, 1, mlflow("RETRIEVER", {"query": QUESTION}, [DOCUMENT]))
    tool = span(3, 1, mlflow("TOOL", {"day": 1}, {"open": True}), name="hours")
    turn = turn_of(otlp(root, search, tool, span(4, 1, MLFLOW_CALL)))
    assert (turn.question, turn.answer, turn.model, turn.user_id) == (QUESTION, ANSWER, "m", "u1")
    assert [context.source for context in turn.contexts] == ["hours.md", "hours"]
    assert (turn.usage, turn.cost_usd) == ([Usage("m", 7, 2, 3)], 0.5)


def test_an_mlflow_trace_names_its_user_beside_its_spans():
    call = {"trace_id": TRACE, "span_id": "01", "start_time_unix_nano": START}
    info = {
        "trace_metadata": {"mlflow.trace.user": "u1", "mlflow.trace.session": "s1"},
        "tags": {"mlflow.linkedPrompts": json.dumps([{"name": "qa", "version": "4"}])},
    }
    turn = turn_of({"info": info, "data": {"spans": [call | {"attributes": MLFLOW_CALL}]}})
    assert (turn.answer, turn.user_id, turn.session_id) == (ANSWER, "u1", "s1")
    assert turn.prompt_version == "4"
