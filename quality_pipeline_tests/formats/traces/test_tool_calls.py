"""A tool call belongs to the one turn that made it."""

import random

from quality_pipeline.records import ToolCall
from quality_pipeline_tests.formats.traces.spans import (
    ANSWER,
    QUESTION,
    case,
    chat,
    otlp,
    retrieval,
    said,
    span,
    turn_of,
)

ASKED, ANSWERED = said("user", QUESTION), said("assistant", ANSWER)
FAILED = {"code": 2, "message": "timed out"}


def calling(name="hours"):
    call = {"id": "call_0", "function": {"name": name, "arguments": "{}"}}
    return {"role": "assistant", "tool_calls": [call]}


def returned(text):
    return {"role": "tool", "tool_call_id": "call_0", "content": text}


def ran(name="hours"):
    return {"gen_ai.tool.name": name, "gen_ai.tool.call.id": "call_0"}


EARLIER = [said("user", "Hi"), calling(), returned("Closed on Sundays."), said("assistant", "Hi")]


def texts(turn):
    return [context.text for context in turn.contexts]


def test_a_langchain_agents_turns_each_hold_their_own_call():
    turns = case("langchain-agent")
    names = [[call.name for call in turn.tool_calls] for turn in turns]
    assert names == [["search_kb"], ["search_kb"], ["get_order"], ["search_kb"]]
    assert turns[3].contexts[0].source == "shipping.md"
    assert any("A1001" in text for text in texts(turns[3]))


def test_an_earlier_result_is_evidence_and_no_call():
    turn = turn_of(otlp(span(1, 0, chat([*EARLIER, ASKED], ANSWERED))))
    assert (turn.tool_calls, texts(turn)) == ([], ["Closed on Sundays."])


def test_an_earlier_result_follows_this_turns_documents():
    call = span(3, 1, chat([*EARLIER, ASKED], ANSWERED))
    turn = turn_of(otlp(span(1, 0, {}), span(2, 1, retrieval("Nine.")), call))
    assert texts(turn) == ["Nine.", "Closed on Sundays."]


def test_a_span_with_an_earlier_calls_id_is_a_new_call():
    tool = span(2, 1, ran() | {"gen_ai.tool.call.result": "Nine."})
    turn = turn_of(otlp(span(1, 0, {}), tool, span(3, 1, chat([*EARLIER, ASKED], ANSWERED))))
    assert turn.tool_calls == [ToolCall("hours", None, "Nine.")]


def test_a_call_stays_this_turns_when_the_agent_adds_a_users_message():
    again = [ASKED, calling(), returned("Nine."), said("user", "Check your work.")]
    steps = span(2, 1, chat([ASKED], calling())), span(3, 1, chat(again, ANSWERED))
    assert turn_of(otlp(span(1, 0, {}), *steps)).tool_calls == [ToolCall("hours", "{}", "Nine.")]


def test_calls_with_one_id_keep_their_own_results_however_the_history_is_trimmed():
    chance = random.Random(1)
    for _ in range(60):
        spans, messages, expected = [span(1, 0, {})], [ASKED], []
        for step in range(chance.randint(1, 4)):
            name, fails = chance.choice(["hours", "stock"]), chance.random() < 0.3
            request = EARLIER * chance.randint(0, 2) + messages
            spans.append(span(len(spans) + 1, 1, chat(request, calling(name))))
            spans.append(span(len(spans) + 1, 1, ran(name), status=FAILED if fails else {}))
            messages = [*messages, calling(name), returned(f"result {step}")]
            expected.append(ToolCall(name, "{}", f"result {step}", "timed out" if fails else None))
        spans.append(span(len(spans) + 1, 1, chat(EARLIER + messages, ANSWERED)))
        assert turn_of(otlp(*spans)).tool_calls == expected


def test_a_turn_that_is_sent_as_a_trace_for_each_step_counts_its_call_once(bench):
    plan = span(1, 0, chat([ASKED], calling()), traceId="a" * 32)
    bench.run([otlp(plan, span(2, 0, chat([ASKED, calling(), returned("Nine.")], ANSWERED)))])
    rows = "select is_synthesis, failure, len(tool_calls) from extracted_turns order by time"
    assert bench.values(rows) == [(False, None, 0), (True, None, 1)]
