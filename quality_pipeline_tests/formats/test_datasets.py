import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quality_pipeline.config import MarkerSettings
from quality_pipeline.extract.turns import Extractor
from quality_pipeline.formats.registry import UnknownFormatError, read_records
from quality_pipeline.text.values import as_list
from quality_pipeline_tests.extract.records import texts
from quality_pipeline_tests.support import shared


def read(row, **columns):
    (record,) = read_records(row, columns)
    return record, Extractor(MarkerSettings()).extract(record.kind, record.fields)


def test_the_shared_datasets_give_the_expected_turns(bench):
    lines = shared("formats/expected.jsonl").read_text().splitlines()
    expected = [row for row in map(json.loads, lines) if row["file"].startswith("datasets/")]
    assert len(expected) == 6
    for row in expected:
        printed = bench.quality("inspect", shared(f"formats/{row['file']}"), "--format", "jsonl")
        assert "Set aside" not in printed.err
        turn = printed.rows[row["record"] - 1]
        assert row["question_contains"] in turn["question"]
        answer = row["answer_contains"]
        assert answer in turn["answer"] if answer else not turn["answer"]
        assert len(turn["contexts"]) == row["n_contexts"]
        assert [call["name"] for call in turn["tool_calls"]] == row["tool_names"]


@pytest.mark.parametrize(
    ("names", "expected_format"),
    [
        ("question answer contexts reference", "turn records"),
        ("Query Response Context Expected-Answer", "turn records"),
        ("question answer contexts ground_truth", "Ragas"),
        ("user_input response retrieved_contexts reference", "Ragas"),
        ("input actual_output retrieval_context expected_output", "DeepEval"),
        ("input actualOutput retrievalContext expectedOutput", "DeepEval"),
    ],
)
def test_each_library_s_names_give_the_same_turn(names, expected_format):
    record, turn = read(dict(zip(names.split(), ["Q", "A", ["C"], "R"], strict=True)))
    assert (turn.question, turn.answer, texts(turn), turn.reference) == ("Q", "A", ["C"], "R")
    assert (record.format, turn.metadata) == (expected_format, None)


def test_deepeval_s_ideal_context_is_not_what_was_retrieved():
    calls = '[{"name": "find", "inputParameters": {"q": 1}}]'
    _, turn = read({"input": "Q", "actual_output": "A", "context": "C", "tools_called": calls})
    assert (turn.contexts, turn.metadata) == (None, {"context": "C"})
    assert turn.tool_calls[0].arguments == '{"q":1}'


@pytest.mark.parametrize(
    ("name", "cell", "expected"),
    [
        ("retrieval_context", "one|two", ["one", "two"]),
        ("retrieval_context", "|a|b|\n|---|---|\n|1|2|", ["|a|b|\n|---|---|\n|1|2|"]),
        ("retrieval_context", "['one|two']", ["one|two"]),
        ("contexts", "one|two", ["one|two"]),
        ("contexts", "[1] A cited passage [2]", ["[1] A cited passage [2]"]),
        ("contexts", str([str(["one", "it's"])]), ["one", "it's"]),
        ("contexts", "[Document(metadata={'page': 1}, page_content='one')]", ["one"]),
        ("contexts", "[{'text': 'one', 'score': np.float32(0.5)}\n {'text': 'b'}]", ["one", "b"]),
        ("contexts", "[" * 5000 + "a]", ["[" * 5000 + "a]"]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_contexts_in_a_cell(name, cell, expected):
    assert texts(read({"question": "Q", "answer": "A", name: cell})[1]) == expected


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=30), max_size=6))
def test_a_printed_list_reads_back(items):
    array = np.array(items, dtype=object)
    for printed in (json.dumps(items), str(items), str(array), repr(array)):
        assert as_list(printed) == items


def test_columns_map_any_spelling_and_reach_into_json():
    row = {"Bot Reply": "A", "answer": "draft", "data": '{"asked": [{"text": "Q"}]}'}
    _, turn = read(row, answer="bot_reply", question="data.asked.0.text")
    assert (turn.question, turn.answer, turn.metadata["original_answer"]) == ("Q", "A", "draft")


def test_a_dataset_may_lack_answers_but_not_hide_them():
    row = {"question": "Q", "ground_truth": "R"}
    assert read(row)[1].answer == read({"user_input": "Q", "response": None})[1].answer == ""
    for unusable in (row | {"bot_reply": "A"}, {"question": "Q"}):
        with pytest.raises(UnknownFormatError):
            read(unusable)


@pytest.mark.parametrize(
    ("fields", "failure"),
    [
        ({"status": "error", "answer": "Rate limit reached"}, "provider_error"),
        ({"status": "FAILED"}, "provider_error"),
        ({"status": 429, "answer": ""}, "provider_error"),
        ({"status": "503", "answer": "Sorry"}, "provider_error"),
        ({"error": {"message": "overloaded"}, "answer": "It was"}, "provider_error"),
        ({"status": 404, "answer": "No such order."}, None),
        ({"status": "ok", "error": "None", "answer": "Yes."}, None),
    ],
)
def test_a_failed_turn_record_is_no_bad_answer(fields, failure):
    """As in BerriAI/litellm#4605."""
    _, turn = read({"question": "Q"} | fields)
    assert (turn.failure, bool(turn.provider_error)) == (failure, bool(failure))


@pytest.mark.parametrize(
    ("cell", "latency", "tokens"),
    [
        ("12,25", 12.25, 12),
        ("１２．２５", 12.25, 12),
        ("1.234,25", 1234.25, 1234),
        ("1 234", 1234, 1234),
        ("1,234", None, 1234),
    ],
)
def test_numbers_are_read_where_their_meaning_is_plain(cell, latency, tokens):
    _, turn = read({"answer": "A", "latency_ms": cell, "input_tokens": cell})
    assert (turn.latency_ms, turn.input_tokens) == (latency, tokens)
