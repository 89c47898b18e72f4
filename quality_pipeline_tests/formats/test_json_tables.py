import json

import pytest

from quality_pipeline_tests.support import shared

QUESTIONS, ANSWERS = ["When do you open?", "When do you close?"], ["At nine.", "At six."]
CONTEXTS = [["We open at nine.", "Not on Sundays."], ["We close at six."]]
COLUMNS = {"user_input": QUESTIONS, "response": ANSWERS, "retrieved_contexts": CONTEXTS}
CELLS = [*zip(*COLUMNS.values(), strict=True)]
ROWS = [dict(zip(COLUMNS, cells, strict=True)) for cells in CELLS]
LAYOUTS = {
    "lists": COLUMNS,
    "lists and a constant": COLUMNS | {"model": "m"},
    "columns": {name: {"7": a, "10": b} for name, (a, b) in COLUMNS.items()},
    "columns with named rows": {name: {"x": a, "y": b} for name, (a, b) in COLUMNS.items()},
    "index": dict(enumerate(ROWS)),
    "index with named rows": dict(zip("xy", ROWS, strict=True)),
    "split": {"columns": [*COLUMNS], "index": [0, 1], "data": CELLS},
    "split with no index": {"columns": [*COLUMNS], "data": CELLS},
    "tight": {"columns": [*COLUMNS], "data": CELLS, "index_names": [None], "column_names": [None]},
    "lists under a name": {"train": COLUMNS},
    "table": {
        "schema": {"fields": [{"name": name} for name in ("index", *COLUMNS)]},
        "data": [{"index": number} | row for number, row in enumerate(ROWS)],
    },
    "page": {"data": ROWS, "has_more": False},
}


def inspected(bench, value, indent=None):
    path = bench.directory / "table.json"
    path.write_text(json.dumps(value, indent=indent))
    return bench.quality("inspect", path, "--format", "jsonl")


def exchanges(printed):
    return [
        (row["question"], row["answer"], [context["text"] for context in row["contexts"] or ()])
        for row in printed.rows
    ]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_row_is_a_turn_with_its_own_contexts(bench, layout, indent):
    assert exchanges(inspected(bench, LAYOUTS[layout], indent)) == CELLS


def test_a_false_row_does_not_borrow_support(bench):
    bench.run(paths=[shared("cases/column-lists.json")])
    assert bench.values("select faithfulness from judged_scores order by 1") == [(0,), (1,)]


def test_the_same_rows_are_duplicates_in_any_layout(bench):
    bench.drop(ROWS)
    counts = bench.run([LAYOUTS[name] for name in ("lists", "columns", "split", "table")]).counts
    assert (counts["added"], counts["duplicates"]) == (2, 8)


def test_mapped_columns_ids_and_times_are_those_of_each_row(bench):
    bench.configure('[columns]\nanswer = "Bot reply"\n')
    table = {"id": ["a", "b"], "Bot reply": ANSWERS, "timestamp": ["2026-03-02", "2026-03-05"]}
    found = [(row["turn_id"], row["answer"], row["day"]) for row in inspected(bench, table).rows]
    assert found == [("a", "At nine.", "2026-03-02"), ("b", "At six.", "2026-03-05")]


def test_a_bad_row_costs_only_itself(bench):
    printed = inspected(bench, COLUMNS | {"time": ["soon", "2026-03-02"]})
    assert exchanges(printed) == CELLS[1:]
    assert "soon" in printed.err


@pytest.mark.parametrize(
    "record",
    [
        {"question": "When?", "answer": ANSWERS, "contexts": CONTEXTS},
        {"id": "t", "question": QUESTIONS, "answer": ANSWERS, "contexts": ["a", "b"]},
        {"question": ["When?"], "answer": ANSWERS, "contexts": ["a", "b", "c"]},
        {"answer": ANSWERS, "contexts": [["a", 0.9], ["b", 0.8]], "tags": ["x", "y"]},
        {
            "question": [{"type": "text", "text": text} for text in QUESTIONS],
            "answer": [{"type": "text", "text": text} for text in ANSWERS],
        },
    ],
)
def test_a_record_with_lists_of_parts_is_one_turn(bench, record):
    assert [row["answer"] for row in inspected(bench, record).rows] == ["At nine.\nAt six."]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (COLUMNS | {"retrieved_contexts": CONTEXTS[:1]}, "`retrieved_contexts` has 1"),
        (COLUMNS | {"id": "run-1"}, "`id` is no list"),
        ({"question": QUESTIONS, "answer": ANSWERS, "app": "shop"}, "`app` is no list"),
        ({"columns": [*COLUMNS], "data": [QUESTIONS]}, "a list of 3 values"),
        (CELLS, "no column names"),
    ],
)
def test_what_could_be_either_is_refused_with_its_cause(bench, value, cause):
    printed = inspected(bench, value)
    assert (printed.status, printed.rows) == (2, [])
    assert cause in printed.err
