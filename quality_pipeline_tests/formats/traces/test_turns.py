import time

import pytest

from quality_pipeline.records import OWN_CALL_MARK, OWN_CALL_TAG, Message, ToolCall, Usage
from quality_pipeline_tests.formats.traces.spans import (
    ANSWER,
    QUESTION,
    chat,
    otlp,
    pairs,
    retrieval,
    said,
    span,
    turn_of,
)

ASKED, ANSWERED = said("user", QUESTION), said("assistant", ANSWER)
CALL = {"id": "c1", "function": {"name": "hours", "arguments": "{}"}}
CALLING = {"role": "assistant", "content": None, "tool_calls": [CALL]}
RESULT = {"role": "tool", "tool_call_id": "c1", "content": "Open 9 to 5."}
FAILED = {"code": 2, "message": "timed out"}


def test_a_tool_call_followed_by_text_is_one_answer():
    """As in Azure/azureml-assets#5200."""
    first, second = chat([ASKED], CALLING), chat([ASKED, CALLING, RESULT], ANSWERED)
    turn = turn_of(otlp(span(1, 0, {}), span(2, 1, first), span(3, 1, second)))
    assert (turn.answer, turn.failure, turn.open_since) == (ANSWER, None, None)
    assert turn.tool_calls == [ToolCall("hours", "{}", "Open 9 to 5.")]
    assert turn.usage == [Usage("m", 10, 2)] * 2


@pytest.mark.parametrize("beside", [None, "Let me look."])
def test_a_trace_that_ends_in_a_tool_call_has_no_final_answer(beside):
    """As in Azure/azureml-assets#5200."""
    tool = {"gen_ai.tool.name": "hours", "gen_ai.tool.call.id": "c1"}
    call = span(2, 1, chat([ASKED], CALLING | {"content": beside}))
    turn = turn_of(otlp(span(1, 0, {}), call, span(3, 1, tool, status=FAILED)))
    assert (turn.answer, turn.failure, turn.is_synthesis) == (None, "no_final_answer", True)
    assert turn.tool_calls == [ToolCall("hours", "{}", None, "timed out")]


def test_late_spans_are_waited_for_and_judged_once(bench):
    """As in langfuse/langfuse#9062."""
    now = time.time_ns()
    query = "select judge_status, split_part(reason, ':', 1) from judged_scores"
    bench.run([otlp(span(2, 1, retrieval(ANSWER), now))])
    assert bench.values(query) == [("skipped", "incomplete_trace")]
    bench.run([otlp(span(3, 1, chat([ASKED], ANSWERED), now), span(1, 0, {}, now))])
    assert bench.values(query) == [("ok", None)]
    turns = "select app, question, answer, len(contexts) from extracted_turns"
    assert bench.values(turns) == [("shop", QUESTION, ANSWER, 1)]


def human(text):
    return {"lc": 1, "id": ["langchain", "HumanMessage"], "kwargs": {"content": text}}


@pytest.mark.parametrize(
    ("given", "made"),
    [
        ({"messages": [human(QUESTION)]}, {"messages": [{"type": "ai", "content": ANSWER}]}),
        ({"messages": [["user", QUESTION]]}, f"content={ANSWER!r} additional_kwargs={{}}"),
        ({"args": ["user-1234567890-1234567890-123", QUESTION]}, f"assistant: {ANSWER}"),
        ({"inputs": {"query": QUESTION}}, {"outputs": {"result": ANSWER}}),
        ({"run": "Run(id=1)", "message": QUESTION}, str({"role": "assistant", "text": ANSWER})),
        (f"[HumanMessage(content={QUESTION!r})]", f"AgentRunResult(output={ANSWER!r})"),
        (
            {"new_message": {"role": "user", "parts": [{"text": QUESTION}]}},
            {"content": {"parts": [{"text": "Hm.", "thought": True}, {"text": ANSWER}]}},
        ),
        (
            f"\nCurrent Task: {QUESTION}\n\nThis is the expected criteria for your final answer",
            f"Thought: I know.\nFinal Answer: {ANSWER}",
        ),
        (f"system: Be kind.\nuser: {QUESTION}", {"choices": [{"message": ANSWERED}]}),
    ],
)
def test_framework_objects_become_plain_text(given, made):
    agent = {"openinference.span.kind": "AGENT", "input.value": given, "output.value": made}
    turn = turn_of(otlp(span(1, 0, agent)))
    assert (turn.question, turn.answer) == (QUESTION, ANSWER)


@pytest.mark.parametrize(
    "junk", ["<app.Stream object at 0x7f>", "StartEvent()", '{"messages": [{"con', {"ok": 1}]
)
def test_the_model_stands_in_for_an_unreadable_root(junk):
    root = span(1, 0, {"input.value": junk, "output.value": junk})
    earlier = [said("user", "Hi"), said("assistant", "Hello")]
    turn = turn_of(otlp(root, span(2, 1, chat([*earlier, ASKED], ANSWERED))))
    assert (turn.question, turn.answer) == (QUESTION, ANSWER)
    assert turn.history == [Message("user", "Hi"), Message("assistant", "Hello")]


def test_tool_definitions_and_named_roles_are_neither_calls_nor_questions():
    definition = {"role": "tool", "content": {"type": "function", "function": {"name": "unused"}}}
    messages = [ASKED, CALLING, {"role": "hours", "content": "Open 9 to 5."}, definition]
    turn = turn_of(otlp(span(1, 0, chat(messages, ANSWERED))))
    assert (turn.question, turn.tool_calls) == (QUESTION, [ToolCall("hours", "{}", "Open 9 to 5.")])


def test_content_in_events():
    events = [
        {"name": "gen_ai.user.message", "attributes": pairs({"content": [{"text": QUESTION}]})},
        {"name": "gen_ai.choice", "attributes": pairs({"message": [{"text": ANSWER}]})},
    ]
    turn = turn_of(otlp(span(1, 0, {"gen_ai.operation.name": "chat"}, events=events)))
    assert (turn.question, turn.answer) == (QUESTION, ANSWER)


def test_vercel_wrappers_do_not_double_the_usage():
    shared = {"ai.usage.promptTokens": 7, "ai.response.text": ANSWER, "ai.model.id": "m"}
    outer = {"ai.operationId": "ai.generateText", "ai.prompt": {"prompt": QUESTION}}
    inner = {"ai.operationId": "ai.generateText.doGenerate"}
    turn = turn_of(otlp(span(1, 0, outer | shared), span(2, 1, inner | shared)))
    assert (turn.question, turn.answer, turn.input_tokens) == (QUESTION, ANSWER, 7)


@pytest.mark.parametrize(
    ("documents", "texts"),
    [([], []), ([{"id": "a", "score": 1}], None), ([{"id": "a", "content": "Nine."}], ["Nine."])],
)
def test_nothing_retrieved_is_not_nothing_logged(documents, texts):
    search = span(2, 1, {"gen_ai.retrieval.documents": documents})
    turn = turn_of(otlp(span(1, 0, {}), search, span(3, 1, chat([ASKED], ANSWERED))))
    assert (turn.contexts and [context.text for context in turn.contexts]) == texts


def test_a_reranker_replaces_the_retrieved_documents():
    kept = {
        "openinference.span.kind": "RERANKER",
        "reranker.output_documents.0.document.content": "Two.",
    }
    turn = turn_of(otlp(span(2, 1, retrieval("One.", "Two.")), span(3, 1, kept)))
    assert [context.text for context in turn.contexts] == ["Two."]


def test_markers_choose_the_call_and_its_contexts():
    writing = chat([said("system", "WRITE [[Nine.]]"), ASKED], ANSWERED)
    titling = chat([said("user", "Give this a title")], said("assistant", "Hours"))
    trace = otlp(span(1, 0, {}), span(2, 1, writing), span(3, 1, titling))
    turn = turn_of(trace, synthesis="WRITE", context_start="[[", context_end="]]")
    assert (turn.answer, [context.text for context in turn.contexts]) == (ANSWER, ["Nine."])


def test_our_own_judge_is_tagged():
    turn = turn_of(otlp(span(1, 0, chat([said("system", OWN_CALL_MARK), ASKED], ANSWERED))))
    assert (turn.tags, turn.is_synthesis) == ([OWN_CALL_TAG], False)


def test_a_trace_without_content_says_what_to_turn_on():
    turn = turn_of(otlp(span(1, 0, {"gen_ai.request.model": "m", "gen_ai.usage.output_tokens": 3})))
    assert turn.failure is None
    assert "content capture" in turn.parse_error


@pytest.mark.parametrize("parent", [lambda n: n - 1, lambda n: n % 5000 + 1, lambda n: int(n > 1)])
def test_deep_cyclic_and_wide_traces(parent):
    steps = [chat([ASKED], ANSWERED), retrieval(ANSWER), {"gen_ai.tool.name": "hours"}, {}]
    turn = turn_of(otlp(*(span(n, parent(n), steps[n % 4]) for n in range(1, 5001))))
    assert (turn.input_tokens, turn.question) == (12_500, QUESTION)
