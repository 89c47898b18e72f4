import pytest

from quality_pipeline.records import Context, Message, ToolCall, Usage
from quality_pipeline_tests.extract.records import SEARCH, as_base64, completion, extract, user
from quality_pipeline_tests.formats.providers.wire import (
    CHAT,
    CONVERSE,
    GEMINI,
    QUESTION,
    candidate,
)

TODAY = {"type": "text", "text": "Today."}
OUTPUT = {"type": "message", "content": [{"type": "output_text", "text": "Today."}]}
USE = {"type": "tool_use", "id": "c1", "name": "search", "input": {}}
KEYED_USE = {"toolUse": {"toolUseId": "c1", "name": "search", "input": {}}}
CALL = {"type": "function_call", "call_id": "c1", "name": "search", "arguments": "{}"}
FUNCTION = {"functionCall": {"name": "search", "args": {}}}


def read(request, response, **fields):
    return extract({"request": request, "response": response, **fields})


def anthropic(*blocks, **fields):
    return {"type": "message", "content": list(blocks), "stop_reason": "end_turn", **fields}


def converse(*blocks, **fields):
    return {"output": {"message": {"content": list(blocks)}}, "stopReason": "end_turn", **fields}


def responses(*items, **fields):
    return {"object": "response", "status": "completed", "output": list(items), **fields}


def gemini(*parts, **fields):
    return candidate(*parts, finishReason="STOP") | fields


def after(call, result):
    return {"messages": [user(QUESTION), {"role": "assistant", "content": [call]}, user([result])]}


FAILED_RESULT = {"toolUseId": "c1", "status": "error", "content": [{"text": "Error: down"}]}
TOOL_USES = [
    (
        after(USE, {"type": "tool_result", "tool_use_id": "c1", "content": "Error: down"}),
        anthropic,
        USE,
        TODAY,
    ),
    (after(KEYED_USE, {"toolResult": FAILED_RESULT}), converse, KEYED_USE, {"text": "Today."}),
    (
        {
            "input": [
                user(QUESTION),
                CALL,
                {"type": "function_call_output", "call_id": "c1", "output": "Error: down"},
            ]
        },
        responses,
        CALL,
        OUTPUT,
    ),
    (
        {
            "contents": [
                *GEMINI["contents"],
                {"role": "model", "parts": [FUNCTION]},
                {"parts": [{"function_response": {"response": {"result": "Error: down"}}}]},
            ]
        },
        gemini,
        FUNCTION,
        {"text": "Today."},
    ),
]


@pytest.mark.parametrize(("request_", "reply", "call", "text"), TOOL_USES)
def test_only_the_text_after_a_tool_call_is_an_answer(request_, reply, call, text):
    """As in Azure/azureml-assets#5200."""
    planning = read(CHAT, reply(text, call))
    assert (planning.answer, planning.is_synthesis) == (None, False)
    assert planning.tool_calls == [ToolCall("search", "{}")]
    failed = [ToolCall("search", "{}", None, "Error: down")]
    answered, unanswered = read(request_, reply(text)), read(request_, reply())
    assert (answered.question, answered.answer, answered.tool_calls) == (QUESTION, "Today.", failed)
    assert (unanswered.failure, unanswered.tool_calls) == ("no_final_answer", failed)


@pytest.mark.parametrize(
    ("reply", "reasoning", "text"),
    [
        (anthropic, {"type": "thinking", "thinking": "Hm."}, TODAY),
        (converse, {"reasoningContent": {"reasoningText": {"text": "Hm."}}}, {"text": "Today."}),
        (responses, {"type": "reasoning", "summary": [{"text": "Hm."}]}, OUTPUT),
        (gemini, {"text": "Hm.", "thought": True}, {"text": "Today."}),
    ],
)
def test_reasoning_is_not_the_answer(reply, reasoning, text):
    assert read(CHAT, reply(reasoning, text)).answer == "Today."
    assert read(CHAT, reply(reasoning)).failure == "no_final_answer"


@pytest.mark.parametrize(
    "response",
    [
        {"results": [{"outputText": "Today.", "completionReason": "FINISH"}]},
        {"generations": [{"text": "Today.", "finish_reason": "COMPLETE"}]},
        {"text": "Today.", "generation_id": "g", "finish_reason": "COMPLETE"},
        {"message": {"content": [TODAY]}, "finish_reason": "COMPLETE"},
        {"response": "Today.", "done": True},
        anthropic(
            {"type": "text", "text": "I will search."},
            {"type": "server_tool_use", "id": "s", "name": "web_search"},
            {"type": "web_search_tool_result", "tool_use_id": "s", "content": []},
            TODAY,
        ),
    ],
)
def test_whole_replies(response):
    turn = read(CHAT, response)
    assert (turn.answer, turn.failure, turn.tool_calls) == ("Today.", None, [])


def test_listed_documents_are_contexts():
    source = {"bytes": as_base64(b"Ships today.")}
    attached = [{"text": QUESTION}, {"document": {"format": "md", "name": "A", "source": source}}]
    cited = {"citations": [{"content": "Ships today.", "title": "A"}]}
    for turn in (
        read({"messages": [user(attached)]}, converse({"text": "Today."})),
        read(CHAT, completion(context=cited)),
        read(CHAT | {"documents": [{"data": {"title": "A", "snippet": "Ships today."}}]}, ""),
    ):
        assert turn.question == QUESTION
        assert [context[:3] for context in turn.contexts] == [("Ships today.", None, "A")]
    assert read(CHAT, responses({"type": "file_search_call", "results": []}, OUTPUT)).contexts == []


def test_results_with_no_id_find_their_call_by_name():
    calls = [{"functionCall": {"name": name}} for name in "ab"]
    results = [{"functionResponse": {"name": n, "response": {"output": n}}} for n in "ba"]
    turn = read({"contents": [{"role": "model", "parts": calls}, {"parts": results}]}, "")
    assert turn.contexts == [Context("a", "a"), Context("b", "b")]


def test_history_leaves_out_instructions_and_tool_calls():
    earlier = [user("Hi"), {"role": "assistant", "tool_calls": [SEARCH]}]
    earlier += [{"role": "assistant", "content": [TODAY]}]
    turn = read({"system": [{"text": "Be brief."}], "messages": [*earlier, user("And?")]}, "")
    assert turn.history == [Message("user", "Hi"), Message("assistant", "Today.")]


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        ({"promptFeedback": {"blockReason": "SAFETY"}}, "SAFETY: the prompt was blocked"),
        (candidate(finishReason="RECITATION"), "recitation"),
        (candidate(finishReason="MALFORMED_FUNCTION_CALL"), "MALFORMED_FUNCTION_CALL"),
        ([{"error": {"code": 503, "status": "UNAVAILABLE", "message": "No"}}], "UNAVAILABLE: No"),
        (responses(status="failed", error={"code": "server_error"}), "server_error"),
        ({"Error": {"Code": "ThrottlingException", "Message": "No"}}, "ThrottlingException: No"),
    ],
)
def test_errors_in_a_reply_with_no_error_status(response, reason):
    turn = read(GEMINI, response)
    assert (turn.failure, turn.provider_error) == ("provider_error", reason)


def test_billed_counts_do_not_overlap():
    cached = {"cached_tokens": 60}
    chat = {"prompt_tokens": 100, "completion_tokens": 9, "prompt_tokens_details": cached}
    apart = {"total_tokens": 109, "completion_tokens_details": {"reasoning_tokens": 5}}
    google = {"prompt_token_count": 90, "cached_content_token_count": 60}
    google |= {"tool_use_prompt_token_count": 10, "thoughts_token_count": 5}
    for response in (
        completion() | {"usage": chat | apart},
        completion() | {"usage": chat | apart | {"completion_tokens": 4}},
        responses(usage={"input_tokens": 100, "output_tokens": 9, "input_tokens_details": cached}),
        anthropic(usage={"input_tokens": 40, "output_tokens": 9, "cache_read_input_tokens": 60}),
        converse(usage={"inputTokens": 40, "outputTokens": 9, "cacheReadInputTokens": 60}),
        gemini(usage_metadata=google | {"candidates_token_count": 4}),
    ):
        assert read(CHAT, response, model="m").usage == [Usage("m", 40, 9, 60, 0)]


@pytest.mark.parametrize(
    "path",
    [
        "/model/m.v1/invoke-with-response-stream",
        "/model/arn%3Aaws%3Abedrock%3Aus-east-1%3A1%3Ainference-profile%2Fm.v1/converse",
        "/v1/projects/p/locations/l/publishers/google/models/m.v1:generateContent?key=k",
    ],
)
def test_the_url_names_the_model(path):
    assert read(CONVERSE, converse(), url=f"https://example.com{path}").model == "m.v1"
