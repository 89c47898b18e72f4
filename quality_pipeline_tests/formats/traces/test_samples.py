import copy
import json
import random

import pytest

from quality_pipeline.config import MarkerSettings
from quality_pipeline.errors import RecordError
from quality_pipeline.formats.prompts.splitting import PromptReader
from quality_pipeline.formats.traces import read_trace
from quality_pipeline.formats.traces.exports.stored import hex_id
from quality_pipeline_tests.formats.traces.spans import otlp, records, sample, turns_of
from quality_pipeline_tests.support import shared

ODD_VALUES = [
    None,
    "",
    "x",
    -1,
    1e308,
    10**30,
    True,
    [],
    {},
    [[]],
    [None],
    {"a": {}},
    "{",
    "\ud83d",
]


@pytest.fixture(params=["otlp", "openinference", "langfuse"])
def expected(request):
    lines = shared("formats/expected.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [row for row in map(json.loads, lines) if row["file"].startswith(request.param)]
    assert rows
    return rows


def test_samples_give_the_expected_turns(expected):
    for row in expected:
        turn = turns_of(sample(row["file"]))[hex_id(row["record"], 32)]
        assert row["question_contains"] in turn.question, row["file"]
        assert len(turn.question) < len(row["question_contains"]) + 40
        if row["answer_contains"] is None:
            assert (turn.answer, turn.failure) == (None, "provider_error")
        else:
            assert row["answer_contains"] in turn.answer, row["file"]
            assert not turn.answer.startswith(("{", "[", '"'))
        if row["n_contexts"] is not None:
            assert len(turn.contexts) == row["n_contexts"], row["file"]
        assert {call.name for call in turn.tool_calls} == set(row["tool_names"])
        assert all(call.result for call in turn.tool_calls)
        for field in ("model", "input_tokens", "output_tokens"):
            assert getattr(turn, field) == row[field], row["file"]


def test_any_order_gives_the_same_turn(expected):
    chance, prompts = random.Random(4), PromptReader(MarkerSettings())
    for row in expected:
        spans = [record.fields for record in records(sample(row["file"]))]
        turn = read_trace(spans, prompts)
        for _ in range(5):
            assert read_trace(chance.sample(spans, len(spans)), prompts) == turn


def test_any_grouping_gives_the_same_turn():
    chance = random.Random(5)
    values = sample("openinference/langchain_rag_base64_ids.json")
    groups = [
        g for value in values for batch in value["resourceSpans"] for g in batch["scopeSpans"]
    ]
    spans = [span for group in groups for span in group["spans"]]
    for _ in range(10):
        mixed, size = chance.sample(spans, len(spans)), chance.randint(1, 7)
        batches = [otlp(*mixed[at : at + size]) for at in range(0, len(mixed), size)]
        assert turns_of(batches) == turns_of([otlp(*spans)])


def mutate(value, chance):
    """Spoil one value, also inside JSON that is held in a string."""
    if isinstance(value, str) and value.startswith(("{", "[")) and chance.random() < 0.9:
        try:
            return json.dumps(mutate(json.loads(value), chance))
        except ValueError:
            return value[: len(value) // 2]
    if not value or not isinstance(value, (dict, list)) or chance.random() < 0.04:
        return chance.choice(ODD_VALUES)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    changed = copy.copy(value)
    changed[key] = mutate(value[key], chance)
    return changed


def test_no_mutation_raises_anything_but_a_record_error(expected):
    chance, read = random.Random(6), 0
    for row in expected:
        original = sample(row["file"])
        for _ in range(40):
            values = list(original)
            for _ in range(8):
                at = chance.randrange(len(values))
                values[at] = mutate(values[at], chance)
            try:
                if all(record.kind == "span" for record in records(values)):
                    read += len(turns_of(values))
            except RecordError:
                continue
    assert read > 20
