import copy

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quality_pipeline.errors import RecordError
from quality_pipeline.formats.records.fields import KNOWN_KEYS
from quality_pipeline_tests.extract.records import (
    MARKERS,
    SEARCH,
    as_zstd,
    completion,
    event,
    extract,
    stream,
    system,
    user,
)

RECORDS = [
    {
        "question": "When?",
        "answer": "Today.",
        "history": [user("Hi")],
        "contexts": ["One.", {"source": "a", "text": "Two.", "score": 1, "metadata": {"p": 1}}],
        "tool_calls": [{"name": "stock", "arguments": {}, "result": "3", "error": None}],
    },
    event(system("Answer from the documents <context>\n[a] score=1 One.</context>"), user("When?")),
    event(
        {"role": "assistant", "tool_calls": [SEARCH]},
        {"role": "tool", "tool_call_id": "c1", "content": "[]"},
        response=completion(None, tool_calls=[SEARCH]),
    ),
    event(response=stream({"content": "To"}, {"tool_calls": [SEARCH]})),
    {"request_zstd": as_zstd("{}"), "response_zstd": as_zstd(stream({"content": "To"}))},
]
AWKWARD = ["\ud83d", '"\\ud83d"', "data: {", "[[", "<context>", "1e999", 10**30, "KLUv/Q=="]
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(AWKWARD),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


def slots(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


@st.composite
def mutated_records(draw):
    record = copy.deepcopy(draw(st.sampled_from(RECORDS)))
    for _ in range(draw(st.integers(1, 3))):
        places = [*slots(record), (record, draw(st.sampled_from(sorted(KNOWN_KEYS))))]
        container, key = places[draw(st.integers(0, len(places) - 1))]
        container[key] = draw(JSON_VALUES)
    return record


@settings(max_examples=400)
@given(mutated_records() | JSON_VALUES, st.sampled_from([{}, MARKERS]))
def test_any_record_is_refused_with_a_reason_or_gives_a_storable_turn(record, markers):
    try:
        turn = extract(record, **markers)
    except RecordError as error:
        refusal = str(error)
    else:
        refusal = None
        msgspec.json.encode(turn)
        # A reason that names an exception is a bug that `extract` had to catch.
        assert "Error: " not in (turn.parse_error or "")
    assert refusal != ""


def test_deep_nesting_is_refused():
    nested = []
    for _ in range(100_000):
        nested = [nested]
    with pytest.raises(RecordError, match="nested too deeply"):
        extract({"answer": "a", "contexts": nested})


FILLERS = [
    *" \n[<-a1",
    *("[\n", "<context>", "</context>", "<doc ", "<doc><a>", "<think>", "<question>"),
    *("\nContext:", "\nQuestion:", "\n[1]", "score= ", "data:\n", "i don't know, "),
]


def extracted_in_every_place(text):
    return [
        extract({"answer": text, "tool_calls": [{"name": "search", "result": text}]}),
        extract({"answer": f"I don't know {text[:1980]}"}),
        extract(event(user(f"Context:\n{text}x"), response=text)),
        extract(event(user(f"Context:\n{text}x"))),
        extract(event(user(text)), context_start="<context>"),
        extract(event(user(f"<context>x{text}x</context>")), **MARKERS),
    ]


@pytest.mark.parametrize("filler", FILLERS)
def test_a_long_run_of_anything_gives_a_turn_or_a_reason(filler):
    found = extracted_in_every_place(filler * (2**16 // len(filler)))
    answers = [turn for turn in found if turn.is_synthesis]
    assert len(answers) >= 2
    assert all(turn.parse_ok or turn.parse_error or turn.failure for turn in answers)
