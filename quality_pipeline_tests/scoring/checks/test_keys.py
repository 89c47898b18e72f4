from pathlib import Path

import pytest

from quality_pipeline.config import Checks
from quality_pipeline.records import Turn
from quality_pipeline.scoring.checks import run_checks
from quality_pipeline_tests.evals.suites import write_file
from quality_pipeline_tests.scoring.checks.checking import passes, result
from quality_pipeline_tests.support import REPOSITORY, write_jsonl
from quality_pipeline_tests.workbench import turn

KEYS = Checks.__struct_fields__
EVERY_KEY = """
    target: {type: recorded, path: answers.jsonl}
    expect:
      must_call_tools: run_*
      must_not_say: sorry
      response_contains: [nine]
      sql_must_reference: hours
      no_fabrication: true
      citations_resolve: true
      no_placeholders: true
      must_not_leak: [123456]
      json_schema: {type: object, required: [opens], additionalProperties: {type: string}}
      fields: {opens: nine}
      grounded: true
      decision: answer
      expected_sources: hours.md
      max_latency_ms: 100
      max_cost_usd: 0
      python: own.py:check
      must_not_call_tools: drop_*
      expected_calls: {name: run_sql, arguments: {q: select * from hours}}
      no_other_calls_to: run_*
      call_order: run_sql
      max_tool_calls: 1
      no_unbacked_action: true
    cases:
      - id: a
      - id: b
        expect: {%s, response_contains: nine}
"""


def test_every_key_is_read_from_a_suite_and_can_be_switched_off(bench):
    calls = [{"name": "run_sql", "arguments": {"q": "select * from hours"}}]
    fields = {"tool_calls": calls, "latency_ms": 100, "cost_usd": 0}
    answers = [turn(name, '{"opens": "nine"}', **fields) for name in "ab"]
    write_jsonl(bench.directory / "evals/answers.jsonl", answers)
    write_file(bench, "own.py", "def check(answer): return 'nine' in answer")
    off = ", ".join(f"{key}: false" for key in KEYS if key != "response_contains")
    write_file(bench, "all.yaml", EVERY_KEY % off)
    printed = bench.quality("eval", "run")
    assert printed.status == 0, printed
    assert {*bench.values("select case_id, check_name from eval_results where passed")} == {
        *(("a", key) for key in KEYS),
        ("b", "response_contains"),
    }


def test_every_key_is_in_the_docs():
    docs = (REPOSITORY / "docs/reference/checks.md").read_text(encoding="utf-8")
    assert [key for key in KEYS if f"`{key}`" not in docs] == []


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("must_call_tools", []),
        ("must_not_say", ["a", " "]),
        ("response_contains", ["\u200b"]),
        ("response_contains", True),
        ("fields", {}),
        ("grounded", []),
        ("decision", True),
        ("max_cost_usd", True),
        ("json_schema", {"typ": "object"}),
        ("json_schema", {"type": "thing"}),
        ("json_schema", {"items": {"$ref": "other.json"}}),
        ("json_schema", {"$ref": "#/$defs/gone"}),
        ("json_schema", "gone.json"),
        ("python", "gone.py:check"),
    ],
)
def test_a_check_that_cannot_work_is_refused_by_name(key, value):
    with pytest.raises(ValueError, match=f"^{key}: "):
        result({key: value})


def test_what_was_not_recorded_is_an_error():
    checks = Checks(max_latency_ms=1, max_cost_usd=1, expected_sources=("a",), grounded=True)
    found = run_checks(checks, Turn(answer='{"a": 1}'), Path())
    assert [(each.status, each.score) for each in found] == [("error", None)] * 4


def test_limits_and_decisions():
    assert not passes({"max_latency_ms": 100}, latency_ms=100.5)
    assert passes({"max_cost_usd": 0.3}, cost_usd=0.1 + 0.2)
    assert not passes({"max_cost_usd": 0}, cost_usd=1e-6)
    assert passes({"decision": "abstain"}, decision="abstain")
    assert not passes({"decision": "abstain"}, decision="clarify")
    assert not passes({"decision": "answer"}, "")


@pytest.mark.parametrize(
    ("body", "status", "score", "reason"),
    [
        ("return question == turn.question == 'Why?'", "passed", 1, "returned True"),
        ("return False, 'too short'", "failed", 0, "too short"),
        ("return {'passed': True, 'score': 0.7}", "passed", 0.7, "returned True"),
        ("return 1 / 0", "error", None, "ZeroDivisionError"),
        ("raise SystemExit", "error", None, "SystemExit"),
        ("pass", "error", None, "must return"),
        ("return 'no'", "error", None, "must return"),
    ],
)
def test_a_check_of_the_users_own(tmp_path, body, status, score, reason):
    (tmp_path / "own.py").write_text(f"def check(answer, question, turn):\n    {body}\n")
    found = result({"python": "own.py:check"}, folder=tmp_path, question="Why?")
    assert (found.status, found.score) == (status, score)
    assert reason in found.reason
