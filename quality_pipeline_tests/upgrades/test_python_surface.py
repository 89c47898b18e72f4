"""Users' code relies on what is pinned here. Add to it, but take nothing away."""

import inspect
import pkgutil
import re

import pytest

from quality_pipeline_tests.evals.suites import case, write_file, write_suite
from quality_pipeline_tests.support import REPOSITORY

FIELDS = {
    "context.compare.tasks.Task": "id budget_tokens candidates kind kind_budgets",
    "context.compare.tasks.Candidate": "id tokens kind source group current_request score text",
    "records.Context": "text source title score fields",
    "records.Message": "role content",
    "records.ToolCall": "name arguments result error",
    "records.Turn": "turn_id time app surface model prompt_version user_id session_id trace_id "
    "latency_ms tags rating guard_flags decision question answer reference history contexts "
    "tool_calls input_tokens output_tokens cost_usd metadata",
}
RECORDER = {
    "__init__": "(self, project=None, *, enabled=None, max_samples=None, background=True)",
    "record": "(self, manifest)",
    **dict.fromkeys(("flush", "summary", "close", "__enter__"), "(self)"),
    **dict.fromkeys(("enabled", "dropped", "failed"), "property"),
}
FUNCTIONS = {
    "evaluate": "(turns, project=None, scorers=None)",
    "sql": "(query, project='.')",
    "expect": "(turn, *, project=None, **checks)",
    "build_defs": "(project, key_prefix=None, automation=True)",
}
PUBLIC = {"definitions.defs", "context.Recorder", "QualityError", "UsageError", *FIELDS, *FUNCTIONS}
USER_CODE = """
def answer(question, history, contexts, vars, model, prompt_version, temperature, case_id, exam_tag):
    return {"answer": "At nine.", "contexts": ["We open at nine."]}

def check(answer, question, reference, contexts, tool_calls, history, turn):
    return answer == turn.answer and contexts[0].text == "We open at nine."
"""  # noqa: E501


def public(name):
    return pkgutil.resolve_name(f"quality_pipeline.{name}")


def shape(member):
    if isinstance(member, property):
        return "property"
    given = inspect.signature(member).parameters.values()
    return str(inspect.Signature([p.replace(annotation=p.empty) for p in given]))


def test_the_manual_declares_these_names():
    page = (REPOSITORY / "docs/upgrading.md").read_text(encoding="utf-8")
    assert {*re.findall(r"(?m)^\| `quality_pipeline\.([\w.]+)`", page)} == PUBLIC


def test_the_manual_and_the_examples_import_no_others():
    files = [*REPOSITORY.glob("docs/**/*.md"), *REPOSITORY.glob("examples/**/*.py")]
    imported = {
        f"{module}.{name}"
        for path in files
        if path.name != "build_mtrag_corpus.py"  # it prepares our data, and is not for copying
        for module, names in re.findall(
            r"from quality_pipeline\.([\w.]+) import (.+)", path.read_text(encoding="utf-8")
        )
        for name in names.split(", ")
    }
    assert {"context.Recorder"} < imported <= PUBLIC


@pytest.mark.parametrize("name", FIELDS)
def test_a_public_type_keeps_its_fields_in_order(name):
    pinned = FIELDS[name].split()
    assert [
        field for field in inspect.signature(public(name)).parameters if field in pinned
    ] == pinned


def test_the_functions_keep_their_signatures():
    assert {name: shape(public(name)) for name in FUNCTIONS} == FUNCTIONS
    assert issubclass(public("UsageError"), public("QualityError"))


def test_the_recorder_keeps_its_signatures():
    members = vars(public("context.Recorder"))
    shown = [name for name in members if name in RECORDER or not name.startswith("_")]
    assert {name: shape(members[name]) for name in shown} == RECORDER


def test_the_definitions_keep_their_assets(bench, monkeypatch):
    monkeypatch.setenv("QUALITY_PROJECT", str(bench.directory))
    assets = {key.to_user_string() for key in public("definitions.defs").resolve_all_asset_keys()}
    assert assets >= {
        *("raw_events", "extracted_turns", "judged_scores", "daily_aggregates"),
        *("warning_rules", "context_quality", "eval_runs"),
    }


def test_a_target_and_a_check_keep_their_arguments(bench):
    write_file(bench, "mine.py", USER_CODE)
    target = {"type": "python", "function": "mine.py:answer"}
    write_suite(bench, [case("a", python="mine.py:check")], target=target)
    assert bench.quality("eval", "run").status == 0
