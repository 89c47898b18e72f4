import pytest
from jsonschema import Draft202012Validator

from quality_pipeline.scoring.backends.llm.schema import choice, mismatch, record

FIELDS = {
    "text": {"type": "string"},
    "flag": {"type": "boolean"},
    "count": {"type": "integer"},
    "mark": choice("integer", range(3)),
    "verdict": choice("string", ["met", "not_met"]),
    "inner": record({"text": {"type": "string"}}),
}
VALUES = [None, True, 0, 1, 7, 1.0, 1.5, 7.0, "", "1", "met", [], ["met"], {}, {"text": "a"}]
VALUES += [{"text": 1}, {"other": "a"}, {"text": "a", "other": "a"}]


@pytest.mark.parametrize("name", FIELDS)
def test_it_accepts_just_what_json_schema_does(name):
    schema = record({name: FIELDS[name]})
    replies = [{name: value} for value in VALUES]
    valid = [*map(Draft202012Validator(schema).is_valid, replies)]
    assert [mismatch(reply, schema) is None for reply in replies] == valid
    assert {*valid} == {True, False}


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ([], "the reply is not of type object"),
        ({"mark": 1.5}, "mark is '1.5', not one of [0, 1, 2]"),
        ({"mark": True}, "mark is not of type integer"),
        ({"inner": {}}, "inner lacks text"),
        ({"inner": {"text": "a", "x": 1}}, "inner has keys that were not asked for: x"),
    ],
)
def test_it_names_the_first_problem(reply, problem):
    assert mismatch(reply, record(FIELDS)) == problem
