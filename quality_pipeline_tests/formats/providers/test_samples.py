import json
import random
from contextlib import suppress

import pytest

from quality_pipeline.errors import RecordError
from quality_pipeline.formats.bodies.encodings import read_bodies
from quality_pipeline.formats.bodies.sse import EventStream
from quality_pipeline.formats.providers import read_call, response_time
from quality_pipeline_tests.extract.records import extract
from quality_pipeline_tests.formats.providers.wire import WIRES
from quality_pipeline_tests.support import shared

FOLDERS = ["openai-chat", "openai-compatible", "openai-responses", "anthropic", "bedrock", "gemini"]
ODD_VALUES = [None, True, -1, 1e300, "", "x", "[1]", [], [None], [[]], {}, {"text": {}}, [{}]]


def read_jsonl(path):
    return [json.loads(line) for line in shared(f"formats/{path}").read_bytes().splitlines()]


def samples(folder):
    found = [
        (row, read_jsonl(row["file"])[row["record"] - 1])
        for row in read_jsonl("expected.jsonl")
        if row["file"].startswith(folder)
        and not any(wrapper in row["file"] for wrapper in ("batch_", "invocation_log"))
    ]
    assert len(found) >= 5
    return found


@pytest.mark.parametrize("folder", FOLDERS)
def test_recorded_calls_match_their_model_labelled_expectations(folder):
    for row, record in samples(folder):
        turn = extract(record)
        assert turn.parse_error is None, row
        assert row["question_contains"] in turn.question, row
        if row["answer_contains"]:
            assert row["answer_contains"] in turn.answer, row
            assert turn.failure is None, row
        else:
            assert not turn.answer, row
            assert turn.failure or not turn.is_synthesis, row
        assert {call.name for call in turn.tool_calls} == set(row["tool_names"]), row
        if row["n_contexts"] is not None:
            assert len(turn.contexts) == row["n_contexts"], row
        elif not row["tool_names"]:
            assert turn.contexts is None, row
        for name in ("model", "input_tokens", "output_tokens"):
            assert getattr(turn, name) == row[name], row


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_reply_is_recognised_with_no_url_and_no_request(folder):
    for _, record in samples(folder):
        turn, alone = extract(record), extract(record | {"url": None, "request": {}})
        assert (alone.answer, alone.failure) == (turn.answer, turn.failure)
        assert alone.output_tokens == turn.output_tokens


def test_a_cached_prompt_is_billed_in_full():
    [usage] = extract(read_jsonl("anthropic/cache_usage.jsonl")[1]).usage
    assert usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens == 1532


def mutated(value, chance):
    if not isinstance(value, (dict, list)) or not value or chance.random() < 0.12:
        return chance.choice(ODD_VALUES)
    copy = value.copy()
    key = chance.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    if chance.random() < 0.1:
        del copy[key]
    else:
        copy[key] = mutated(copy[key], chance)
    return copy


def test_no_mutated_sample_raises_anything_but_a_reason():
    chance = random.Random(4)
    records = [record for folder in FOLDERS for _, record in samples(folder)]
    records += [{"request": w.request, "response": w.events("Hi")} for w in WIRES.values()]
    calls_read = 0
    for record in records:
        request, response, *_ = read_bodies(record)
        response = response.events if isinstance(response, EventStream) else response
        for _ in range(100):
            fields = {"request": mutated(request, chance), "response": mutated(response, chance)}
            with suppress(RecordError):
                bodies = read_bodies(fields)
                response_time(bodies.response)
                call = read_call(bodies)
                assert isinstance(call.answer, str | None)
                assert isinstance(call.model, str | None)
                calls_read += 1
    assert calls_read > 50 * len(records)
