import json

import pytest

from quality_pipeline.records import Context
from quality_pipeline_tests.scoring.checks.checking import passes, result

SCHEMA = {
    "required": ["total"],
    "properties": {"total": {"$ref": "#/$defs/money"}, "day": {"format": "date"}},
    "$defs": {"money": {"type": "number"}},
}
INVOICE = [Context("Invoice INV-0042 from ACME  Corp., 21 May 2024. Total: $1,200.50 for Annex 3.")]


def test_json_schema(tmp_path):
    (tmp_path / "s.json").write_text(json.dumps(SCHEMA), encoding="utf-8-sig")
    assert passes({"json_schema": "s.json"}, '```json\n{"total": 1}\n```', folder=tmp_path)
    assert result({"json_schema": SCHEMA}, '{"total": "1"}').reason.startswith("$.total: ")
    for answer in ("", 'Here: {"total": 1}', '{"total": NaN}', '{"total": 1, "day": "soon"}'):
        assert not passes({"json_schema": SCHEMA}, answer)


def test_field_accuracy_is_the_share_of_fields_that_match():
    wanted = {"total": 1200.5, "to": {"name": "acme"}, "items[0].n": 2, "note": None, "paid": True}
    given = {"total": "$1,200.50", "to": {"name": " ACME", "x": 1}, "items": [{"n": 2.0}]}
    assert passes({"fields": wanted}, json.dumps(given | {"paid": True}))
    found = result({"fields": wanted}, json.dumps(given | {"paid": 1}))
    assert (found.score, found.reason) == (0.8, "wrong: paid is 1, not true")
    assert not passes({"fields": {"zip": "007"}}, '{"zip": 7}')


@pytest.mark.parametrize(
    ("value", "is_grounded"),
    [
        *((value, True) for value in ("Acme Corp", 1200.5, "2024-05-21", "inv-0042", ["$1200.5"])),
        *((value, False) for value in ("Ann", 200, 1200, 1201, "2024-05-22", "INV-0043")),
    ],
)
def test_extracted_values_must_be_in_the_source(value, is_grounded):
    answer = json.dumps({"value": value, "paid": True, "note": None})
    assert passes({"grounded": True}, answer, contexts=INVOICE) is is_grounded


def test_grounding_can_be_limited_to_some_fields():
    answer = '{"from": "Acme", "mood": "calm"}'
    assert passes({"grounded": ["from"]}, answer, contexts=INVOICE)
    assert not passes({"grounded": ["from", "to"]}, answer, contexts=INVOICE)
