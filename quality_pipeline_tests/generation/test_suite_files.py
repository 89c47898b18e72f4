"""A generated suite's target, and its text."""

from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from quality_pipeline.errors import UsageError
from quality_pipeline.evals.answer_suite import AnswerSuite
from quality_pipeline.evals.replay_target import ReplaySpec
from quality_pipeline.evals.yaml_reader import read_document, read_yaml
from quality_pipeline.generation.suite_files import NewCase, Order, suite_text, write_suite
from quality_pipeline.generation.targets import ChosenTarget, choose_target

ASKED = "{{model}} ${HOME}"
PIECES = ["no", "null", "~", "2026-01-01", "{{a}}", "${B}", ": ", " #", "- ", "\n", "\r", " ", "\t"]
PIECES += ["\x85", "\u2028", "\ufeff", "\0", "'", '"', "\\", "😀", "“", "a long word " * 7, "---"]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join)


@settings(max_examples=40)
@given(texts)
@example("Is it open?\u2028kind: trend" + " and so on" * 9)
@example("a\n\x85b\n")
@example(" a long word" * 9)
def test_any_text_comes_back_as_it_went_in_and_a_note_stays_a_comment(text):
    fields = {
        "id": "a",
        "question": text or "?",
        "history": [{"role": "user", "content": text}],
        "expect": {"expected_sources": [text, text]},
    }
    target = ChosenTarget(AnswerSuite(target=ReplaySpec()), Path(), text or "?")

    written = suite_text(Path(), text, target, [NewCase(fields, text, {"must_not_say": [text]})])

    suite = read_yaml(Path("a"), AnswerSuite, read_document(Path("a"), written.encode()))
    (case,) = suite.cases
    assert (case.question, case.history[0].content) == (text or "?", text)
    assert case.expect.given == {"expected_sources": (text, text)}
    assert suite.kind == "gate"


def write(bench, name, text):
    (path := bench.directory / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize("how", ["file", "module", "replay", "suite", "named suite"])
def test_the_target_is_found_from_wherever_the_suite_is_written(bench, monkeypatch, how):
    monkeypatch.chdir(bench.directory)
    write(bench, f"echo_{len(how)}/bot.py", "def answer(question):\n    return question")
    module, given = f"echo_{len(how)}.bot:answer", None
    if how == "replay":
        bench.configure(f'[replay]\ntarget = {{type = "python", function = "{module}"}}')
    elif "suite" in how:
        target = f"{{type: python, function: '../../echo_{len(how)}/bot.py:answer'}}"
        write(bench, "evals/old/mine.yaml", f"target: {target}\nconcurrency: 1")
        write(bench, "evals/logged.yaml", "target: {type: recorded, path: a.jsonl}")
        given = "mine" if how == "named suite" else None
    else:
        given = module if how == "module" else f"echo_{len(how)}/bot.py:answer"
    case = NewCase({"id": "a", "question": ASKED, "expect": {"response_contains": [ASKED]}}, "")
    path = bench.directory / "a" / "b" / "c" / "new.yaml"

    write_suite(path, "", choose_target(bench.project, given, None), [case], Order(1))

    printed = bench.quality("eval", "run", path)
    assert printed.status == 0, printed
    assert ("concurrency: 1" in path.read_text()) is ("suite" in how)


def test_a_mistyped_app_does_not_get_the_other_apps_target(bench):
    write(bench, "bot.py", "def answer(question):\n    return question")
    target = '{type = "python", function = "bot.py:answer"}'
    bench.configure(f"[replay]\ntarget = {target}\napps.orders = {target}")
    cases = "cases: [{id: a, question: Hi, expect: {no_placeholders: true}}]"
    for app in ("orders", "order"):
        write(bench, f"evals/{app}.yaml", f"target: {{type: replay, app: {app}}}\n{cases}")

    mistyped = bench.quality("eval", "run", "order")

    assert (mistyped.status, bench.quality("eval", "run", "orders").status) == (2, 0)
    assert "has no replay.apps.order." in mistyped.err


def test_a_models_prompt_files_and_variants_go_with_it(bench):
    target = "{type: openai, model: m, prompts: {v1: {file: v1.txt}}}"
    write(bench, "evals/old/mine.yaml", f"target: {target}\nvariants: [{{prompt_version: v1}}]")

    chosen = choose_target(bench.project, None, None)

    assert chosen.needs_contexts
    assert chosen.keys(bench.project.evals) == {
        "target": {"type": "openai", "model": "m", "prompts": {"v1": {"file": "old/v1.txt"}}},
        "variants": [{"prompt_version": "v1"}],
    }


@pytest.mark.parametrize(
    ("given", "told"),
    [
        (None, "different targets. Name one with --target: a, b"),
        ("localhost:8000/chat", "is not a URL that starts with http"),
        ("missing.py:answer", "there is no file"),
        ("{type: htp}", "must be one of"),
        ("{type: recorded, path: a}", "recorded answers"),
        ("", "is not a URL"),
    ],
)
def test_a_target_that_is_wrong_or_in_doubt_is_refused(bench, given, told):
    for name in "ab":
        write(
            bench, f"evals/{name}.yaml", f"target: {{type: http, url: 'http://127.0.0.1/{name}'}}"
        )

    with pytest.raises(UsageError, match=told):
        choose_target(bench.project, given, None)
