import json

import pytest
import zstandard

from quality_pipeline.formats.bodies import encodings
from quality_pipeline.records import Context, Message, ToolCall
from quality_pipeline_tests.extract.records import (
    SEARCH,
    as_base64,
    as_zstd,
    completion,
    event,
    extract,
    stream,
    texts,
    user,
)

REQUEST = json.dumps(event()["request"])
STREAM = stream({"content": "It ships "}, {"content": "today."})


def after_search(result):
    asked = {"role": "assistant", "content": "Let me look.", "tool_calls": [SEARCH]}
    return event(user("When?"), asked, {"role": "tool", "tool_call_id": "c1", "content": result})


@pytest.mark.parametrize(
    "response",
    [json.dumps(completion()), STREAM, ": ping\r\n\r\n" + STREAM.replace("\n", "\r\n")],
    ids=["whole", "stream", "stream with CRLF and a comment"],
)
@pytest.mark.parametrize("encoding", ["text", "zstd", "base64"])
def test_every_encoding_gives_the_same_turn(response, encoding):
    record = {
        "text": {"request": REQUEST, "response": response},
        "zstd": {"request_zstd": as_zstd(REQUEST), "response_zstd": as_zstd(response)},
        "base64": {"request": REQUEST, "response_base64": as_base64(response.encode())},
    }[encoding]
    turn = extract(record)
    assert (turn.question, turn.answer) == ("When does it ship?", "It ships today.")
    assert (turn.is_synthesis, turn.parse_ok, turn.failure) == (True, True, None)


def test_a_body_may_be_several_zstd_frames():
    frames = b"".join(zstandard.compress(line.encode()) for line in STREAM.splitlines(True))
    turn = extract({"request": REQUEST, "response_zstd": as_base64(frames)})
    assert turn.answer == "It ships today."


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        ({"response_zstd": "é"}, "not base64"),
        ({"response_zstd": as_base64(b"plain text")}, "not valid zstd"),
        ({"response_zstd": as_zstd(STREAM)[:40]}, "cut short"),
        ({"response_zstd": as_zstd(" " * 2**21)}, "over 1 MB"),
        ({"response": {"predictions": []}}, "no dialect that we read"),
        ({"response": completion(), "request": REQUEST[:30]}, "request is not valid JSON"),
    ],
)
def test_a_body_that_cannot_be_read_gives_a_reason(response, reason, monkeypatch):
    monkeypatch.setattr(encodings, "MAX_BODY_BYTES", 2**20)
    turn = extract({"request": REQUEST, "app": "shop", **response})
    assert (turn.parse_ok, turn.app) == (False, "shop")
    assert reason in turn.parse_error


def test_the_question_is_the_last_user_message():
    parts = [{"type": "text", "text": "And this?"}, {"type": "image_url", "image_url": {}}]
    turn = extract(event(user("Hi"), {"role": "assistant", "content": "Hello"}, user(parts)))
    assert turn.question == "And this?"
    assert turn.history == [Message("user", "Hi"), Message("assistant", "Hello")]


def test_a_call_that_asks_for_tools_is_a_planning_call():
    turn = extract(event(response=completion("Let me look.", tool_calls=[SEARCH])))
    assert (turn.is_synthesis, turn.parse_ok, turn.answer) == (False, False, None)


def test_streamed_tool_arguments_are_joined_by_index():
    fragments = [
        {"index": 0, "id": "a", "function": {"name": "stock", "arguments": '{"sku"'}},
        {"index": 1, "id": "b", "function": {"name": "price", "arguments": "{}"}},
        {"index": 0, "function": {"arguments": ":1}"}},
    ]
    turn = extract(event(response=stream(*({"tool_calls": [each]} for each in fragments))))
    assert turn.tool_calls == [ToolCall("stock", '{"sku":1}'), ToolCall("price", "{}")]


def test_tool_results_are_contexts():
    found = json.dumps({"results": [{"url": "a.md", "content": "Today.", "score": 0.9}]})
    assert extract(after_search(found)).contexts == [Context("Today.", "a.md", score=0.9)]
    assert extract(after_search("Today.")).contexts == [Context("Today.", "search")]
    assert texts(extract(after_search("[]"))) == []
    assert texts(extract(after_search("Error: the index is down"))) is None


def test_reasoning_is_not_the_answer():
    assert extract(event(response=completion("<think>Hm.</think>\nToday."))).answer == "Today."
    assert extract(event(response=completion(None, reasoning="Hm."))).failure == "no_final_answer"


def test_the_providers_own_refusal_abstains():
    assert extract(event(response=completion(None, refusal="Not today."))).decision == "abstain"


def test_a_stream_with_no_closing_event_is_incomplete():
    turn = extract(event(response=stream({"content": "It sh"}, done=False) + 'data: {"cho'))
    assert (turn.failure, turn.output_tokens) == ("incomplete_answer", None)


def test_a_providers_error_is_kept_without_the_account():
    error = {"error": {"code": 429, "message": "Slow down"}, "user_id": "account-1"}
    turn = extract(event(response=error) | {"status": 429})
    assert (turn.failure, turn.provider_error) == ("provider_error", "HTTP 429: Slow down")
