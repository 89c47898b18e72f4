import random
from itertools import pairwise

import pytest

from quality_pipeline.records import ToolCall
from quality_pipeline_tests.extract.records import extract
from quality_pipeline_tests.formats.providers.wire import QUESTION, WIRES, frame, frames, sse

ANSWER = 'Today, "très" vite 🚚\n\ndata: 今日.'
every_dialect = pytest.mark.parametrize("wire", WIRES.values(), ids=WIRES)


@every_dialect
def test_deltas_split_anywhere_give_the_same_turn(wire):
    """As in ding113/claude-code-hub#1478."""
    text = f"<think>Hm.</think>\n{ANSWER}"
    whole = extract(wire.record(wire.framing(wire.events(text))))
    assert (whole.question, whole.answer, whole.failure) == (QUESTION, ANSWER, None)
    chance = random.Random(4)
    for _ in range(20):
        cuts = sorted(chance.choices(range(len(text)), k=chance.randint(1, 12)))
        events = wire.events(*(text[a:b] for a, b in pairwise([0, *cuts, len(text)])))
        assert extract(wire.record(wire.framing(events))) == whole
        assert extract({"request": wire.request, "response": events}) == whole


@every_dialect
def test_a_stream_cut_at_any_byte_is_clean_only_if_complete(wire):
    """As in BerriAI/litellm#4605."""
    data = wire.framing(wire.events(ANSWER[:9], ANSWER[9:]))
    first_event = len(wire.framing([wire.delta(ANSWER[:9])]))
    for length in range(len(data)):
        turn = extract(wire.record(data[:length]))
        if not data[length:].strip(b"\r\n]"):
            assert (turn.answer, turn.failure) == (ANSWER, None)
        elif length >= first_event:
            assert (turn.question, turn.failure) == (QUESTION, "incomplete_answer"), length
        else:
            assert turn.failure or turn.parse_error, length


@every_dialect
def test_an_error_is_a_failed_generation(wire):
    """As in BerriAI/litellm#4605."""
    error = {"type": "error", "error": {"type": "overloaded", "message": "Busy"}}
    for fields in (
        {"response": [wire.delta("To"), error]},
        {"response": [wire.delta("To")], "error": "Busy"},
        {"response": {"message": "Busy"}, "status": 429},
        {"response": "Busy", "status": 503},
        {"error": "Busy"},
    ):
        turn = extract({"request": wire.request, **fields})
        assert (turn.question, turn.failure) == (QUESTION, "provider_error")
        assert turn.provider_error.endswith("Busy")


@every_dialect
@pytest.mark.parametrize("empty", [{}, ""])
def test_either_body_may_be_empty(wire, empty):
    unanswered = extract({"request": wire.request, "response": empty})
    assert (unanswered.question, unanswered.failure) == (QUESTION, "no_final_answer")
    unasked = extract({"request": empty, "response": wire.events(ANSWER)})
    assert (unasked.question, unasked.answer, unasked.failure) == (None, ANSWER, None)


@pytest.mark.parametrize("name", ["openai chat", "responses", "anthropic", "gemini"])
def test_frames_logged_as_the_answer_are_rebuilt(name):
    """As in ding113/claude-code-hub#1478."""
    assert extract({"answer": sse(WIRES[name].events("Hel", "lo")).decode()}).answer == "Hello"


def test_an_exception_frame_keeps_the_tool_call_before_it():
    start = {"contentBlockIndex": 1, "start": {"toolUse": {"toolUseId": "t", "name": "stock"}}}
    events = [{"contentBlockStart": start}] + [
        {"contentBlockDelta": {"contentBlockIndex": 1, "delta": {"toolUse": {"input": piece}}}}
        for piece in ('{"sku"', ": 1}")
    ]
    wire, details = WIRES["converse"], {"message": "Slow down"}
    turn = extract(wire.record(frames(events) + frame("throttlingException", details, "exception")))
    assert (turn.provider_error, turn.is_synthesis) == ("ThrottlingException: Slow down", True)
    assert turn.tool_calls == [ToolCall("stock", '{"sku":1}')]
    decoded = [*events, {"throttlingException": details}]
    assert extract({"request": wire.request, "response": decoded}) == turn


def test_a_damaged_frame_is_named():
    wire = WIRES["converse"]
    turn = extract(wire.record(frames(wire.events("Today.")).replace(b"Today", b"Never")))
    assert "damaged frame" in turn.parse_error


def test_a_knowledge_base_stream_is_incomplete_when_it_ends_inside_a_frame():
    reference = {"content": {"text": "Ships today."}, "location": {"s3Location": {"uri": "s3://a"}}}
    data = frames(
        [{"output": {"text": "Now."}}, {"citation": {"retrievedReferences": [reference]}}]
    )
    wire = WIRES["converse"]._replace(request={"input": {"text": QUESTION}})
    turn = extract(wire.record(data))
    assert (turn.answer, turn.contexts[0].source, turn.failure) == ("Now.", "s3://a", None)
    assert extract(wire.record(data[:-1])).failure == "incomplete_answer"
