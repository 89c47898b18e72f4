from itertools import permutations

import pytest

from quality_pipeline.config import Settings
from quality_pipeline.extract.rows import turn_rows
from quality_pipeline.formats.containers.entries import Entry
from quality_pipeline.ingest.batches import Batch, events_of
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.preview import new_events
from quality_pipeline.warehouse.catalogue import RAW_EVENTS
from quality_pipeline_tests.ingest.logs import answered, asked, exchanges, pairs, read, traced

OPEN, CLOSE = traced("Open?", "At nine."), traced("Close?", "At six.")
FAILED = {"custom_id": "request-1", "error": {"message": "It expired"}}


def turns_of(*runs):
    """Questions and answers, from runs that each read (file, record) pairs, and the notes."""
    settings, batches, progress = Settings(), [], Progress()
    for run in runs:
        batches.append(Batch())
        for line, (file, record) in enumerate(run, 1):
            batches[-1].events += events_of(Entry(line, record), file, settings.input, {})
    rows = turn_rows(new_events(batches, progress, RAW_EVENTS.empty().lazy()), settings)
    return sorted(rows.select("question", "answer").rows(), key=repr), " ".join(progress.notes)


def together_and_apart(lines):
    return turns_of(lines)[0], turns_of(*([line] for line in lines))[0]


@pytest.mark.parametrize(
    ("second", "turns"),
    [
        (CLOSE, 2),
        (traced("Close?", "At nine."), 2),
        (traced("Open?", "At ten.", second=5), 2),  # it was asked again
        (traced("Open?", "At ten."), 1),
        (traced("Open?", "At nine.", second=5, rating="down"), 1),
        (OPEN, 1),
    ],
)
def test_a_record_of_the_same_trace_revises_only_the_same_call(second, turns):
    found = together_and_apart([("log", OPEN), ("log", second)])
    assert [*map(len, found)] == [turns, turns]


def test_each_turn_of_a_trace_keeps_its_id_and_can_be_revised(bench):
    plain = [{"trace_id": "tr", "question": f"{n}?", "answer": f"{n}."} for n in range(3)]
    read(bench, {"a": plain})
    ids = bench.values("select event_id from raw_events order by line")
    counts = read(bench, {"b": [*plain[::-1], plain[1] | {"answer": "One."}]}).counts
    assert (counts["added"], counts["revisions"], counts["duplicates"]) == (0, 1, 3)
    assert exchanges(bench) == [("0?", "0."), ("1?", "One."), ("2?", "2.")]
    assert bench.values("select turn_id from extracted_turns order by question") == ids
    assert ids[0] == ("tr",)


@pytest.mark.parametrize(
    "names", [("b{}_input.jsonl", "b{}_output.jsonl"), ("in/{}.jsonl", "results/{}.jsonl.gz")]
)
def test_batches_whose_files_are_named_alike_pair_in_any_order(names):
    parts = zip(names, (asked, answered), strict=True)
    lines = [(name.format(n), line(n)) for name, line in parts for n in (1, 2)]
    for order in permutations(lines):
        assert turns_of(order)[0] == pairs(1, 2)


def test_batches_pair_by_folder_or_by_run():
    lines = [asked(1), answered(1), asked(2), answered(2)]
    in_folders = zip(["x/a", "x/b", "y/a", "y/b"], lines, strict=True)
    assert turns_of([*in_folders])[0] == pairs(1, 2)
    found, notes = turns_of(*([line] for line in zip("abcd", lines, strict=True)))
    assert found == pairs(1, 2)
    assert "same custom_id" in notes


def test_batches_that_nothing_tells_apart_are_never_mixed():
    for order in permutations([asked(1), answered(1), asked(2), answered(2)]):
        found, notes = turns_of([*zip("abcd", order, strict=True)])
        assert {pair for pair in found if all(pair)} <= {*pairs(1, 2)}
        assert "nothing tells which" in notes


def test_a_line_that_was_set_aside_pairs_once_its_file_is_renamed(bench):
    read(bench, {"monday-input": [asked(1)], "tuesday-input": [asked(2)]})
    assert read(bench, {"download": [answered(1)]}).counts["rejected"] == 1
    assert "custom_id" in bench.value("select reason from rejected_records")
    read(bench, {"monday-output": [answered(1)], "tuesday-output": [answered(2)]})
    assert exchanges(bench) == pairs(1, 2)


@pytest.mark.parametrize(
    "lines",
    [
        [("a", asked(1)), ("b", FAILED), ("c", answered(1))],
        [("a", asked(1)), ("b", answered(1, "Draft.")), ("c", answered(1))],
        [("in", asked(1)), ("out", answered(9)), ("out", answered(1))],
        [("in", asked(1, max_tokens=1)), ("in", asked(1, max_tokens=99)), ("out", answered(1))],
    ],
)
def test_a_retry_or_a_correction_revises_its_batch_line(lines):
    assert turns_of(*([line] for line in lines))[0] == pairs(1)


def test_a_question_that_is_sent_again_meets_its_new_answer():
    lines = [("1-in", asked(1)), ("1-out", answered(1)), ("2-in", asked(1)), ("2-out", answered(2))]
    expected = [("Question 1?", "Answer 1."), ("Question 1?", "Answer 2.")]
    assert turns_of(lines)[0] == turns_of(lines[:2], lines[2:])[0] == expected


def test_a_line_that_holds_its_request_needs_no_names():
    inputs = [{"recordId": "r", "modelInput": asked(n)["body"]} for n in (1, 2)]
    outputs = [
        line | {"modelOutput": answered(n)["response"]["body"]} for n, line in enumerate(inputs, 1)
    ]
    lines = [*zip("abcd", inputs + outputs[::-1], strict=True)]
    assert together_and_apart(lines) == (pairs(1, 2), pairs(1, 2))


def erase(bench, question):
    bench.run()
    turn_id = bench.value(f"select turn_id from extracted_turns where question = '{question}'")
    assert bench.quality("erase", "--turn", turn_id, "--yes").status == 0


@pytest.mark.parametrize(("erased", "left"), [("Open?", "Close?"), ("Close?", "Open?")])
@pytest.mark.slow
def test_an_erased_turn_of_a_trace_stays_out_in_any_order(bench, erased, left):
    read(bench, {"a": [OPEN, CLOSE]})
    erase(bench, erased)
    read(bench, {"b": [CLOSE, OPEN]})
    assert [question for question, _ in exchanges(bench)] == [left]
