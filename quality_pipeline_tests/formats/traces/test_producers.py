"""Shapes that frameworks and instrumentations write, and of which we have no sample."""

import pytest

from quality_pipeline_tests.formats.traces.spans import (
    ANSWER,
    QUESTION,
    chat,
    otlp,
    pairs,
    said,
    span,
    turn_of,
)

KIND = "openinference.span.kind"
HOURS = "Opening hours: nine to five."
ASKED = [said("user", QUESTION)]
ANSWERED = chat(ASKED, said("assistant", ANSWER))


def step(given, made, kind="CHAIN"):
    return {KIND: kind, "input.value": given, "output.value": made}


def lone(attributes):
    return turn_of(otlp(span(1, 0, attributes)))


def wrapped(root, call=ANSWERED, **fields):
    return turn_of(otlp(span(1, 0, root), span(2, 1, call, **fields)))


@pytest.mark.parametrize(
    ("attributes", "failure"),
    [
        (ANSWERED | {"gen_ai.response.finish_reasons": ["error"]}, "incomplete_answer"),
        (ANSWERED | {"ai.response.finishReason": "content-filter"}, "incomplete_answer"),
        (chat(ASKED, said("assistant", "The") | {"finish_reason": "SAFETY"}), "incomplete_answer"),
        (chat(ASKED) | {"gen_ai.response.finish_reasons": ["content_filter"]}, "provider_error"),
        (chat(ASKED) | {"langfuse.observation.level": "ERROR"}, "provider_error"),
        (step(QUESTION, {"prompt_feedback": {"block_reason": "SAFETY"}}, "LLM"), "provider_error"),
        (ANSWERED | {"gen_ai.response.finish_reasons": ["length"]}, None),
    ],
)
def test_a_call_can_fail_without_an_error_status(attributes, failure):
    assert lone(attributes).failure == failure


def test_an_apps_apology_for_a_provider_error_is_no_answer():
    turn = wrapped(step(QUESTION, "Sorry."), chat(ASKED), status={"code": 2, "message": "429"})
    assert (turn.answer, turn.failure, turn.provider_error) == (None, "provider_error", "429")


@pytest.mark.parametrize(
    "attributes",
    [
        {"gen_ai.operation.name": "chat", "gen_ai.response.finish_reasons": ["stop"]},
        step(QUESTION, "__REDACTED__", "LLM") | {"llm.token_count.completion": 5},
    ],
)
def test_a_reply_that_was_not_logged_is_no_failed_generation(attributes):
    turn = lone(attributes)
    assert turn.failure is None
    assert "content capture" in turn.parse_error


@pytest.mark.parametrize(
    "output",
    [
        f"Prediction(\n    reasoning='It is listed.',\n    answer='{ANSWER}'\n)",
        'data: {"token": "The"}\n\ndata: [DONE]\n\n',
        "true",
    ],
)
def test_what_an_app_returns_is_not_always_its_answer(output):
    assert wrapped(step(QUESTION, output)).answer == ANSWER


def test_an_answer_may_open_like_a_printed_field():
    answer = "mode='fast' is the setting to use."
    assert lone(step(QUESTION, answer, "LLM")).answer == answer


def test_a_pipelines_question_is_under_its_component():
    call = chat([said("user", f"Be brief. {QUESTION}")], said("assistant", ANSWER))
    assert wrapped(step({"builder": {"question": QUESTION}}, ANSWER), call).question == QUESTION


def test_indexed_text_completions():
    turn = lone(
        {
            KIND: "LLM",
            "llm.prompts.0.prompt.text": QUESTION,
            "llm.choices.0.completion.text": ANSWER,
        }
    )
    assert (turn.question, turn.answer) == (QUESTION, ANSWER)


DOCUMENT = {"type": "document", "source": {"type": "text", "data": HOURS}}
CITED = [{"text": ANSWER[:9]}, {"text": ANSWER[9:], "citations": [{"cited_text": "nine"}]}]
SEARCH = {"type": "file_search_call", "results": [{"text": HOURS}]}
GROUNDED = {
    "content": {"role": "model", "parts": [{"text": ANSWER}]},
    "grounding_metadata": {"grounding_chunks": [{"retrieved_context": {"text": HOURS}}]},
}
WITH_DOCUMENT = {"messages": [{"role": "user", "content": [DOCUMENT, {"text": QUESTION}]}]}


@pytest.mark.parametrize(
    ("request_body", "response"),
    [
        (WITH_DOCUMENT, {"role": "assistant", "content": CITED}),
        (
            WITH_DOCUMENT,
            {"role": "assistant", "content": [{"citationsContent": {"content": CITED}}]},
        ),
        ({"input": QUESTION}, {"output": [SEARCH, {"role": "assistant", "content": ANSWER}]}),
        ({"contents": QUESTION}, {"candidates": [GROUNDED]}),
    ],
)
def test_a_providers_bodies_in_a_span_keep_their_documents(request_body, response):
    turn = lone(step(request_body, response, "LLM"))
    assert (turn.question, turn.answer) == (QUESTION, ANSWER)
    assert [context.text for context in turn.contexts] == [HOURS]


def test_a_vector_stores_hits_are_contexts():
    hit = {"name": "db.query.result", "attributes": pairs({"db.query.result.document": HOURS})}
    turn = turn_of(otlp(span(1, 0, {}), span(2, 1, {}, events=[hit]), span(3, 1, ANSWERED)))
    assert [context.text for context in turn.contexts] == [HOURS]


def test_a_later_score_read_first_does_not_date_its_trace(bench):
    score = {"id": "s", "traceId": "t", "name": "user-feedback", "value": 1, "source": "API"}
    score |= {"dataType": "NUMERIC", "timestamp": "2026-03-05T10:00:00Z"}
    trace = {"id": "t", "timestamp": "2026-03-02T10:00:00Z", "bookmarked": False}
    bench.run([score, trace | {"input": QUESTION, "output": ANSWER}])
    bench.run([score | {"id": "later", "value": 0, "timestamp": "2026-03-06T10:00:00Z"}])
    [(day, rating)] = bench.values("select day, rating from extracted_turns")
    assert (str(day), rating) == ("2026-03-02", "down")
