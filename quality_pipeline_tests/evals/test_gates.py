import subprocess
from xml.etree import ElementTree

import pytest

from quality_pipeline_tests.evals.suites import case, section, write_bot, write_file, write_suite
from quality_pipeline_tests.support import program
from quality_pipeline_tests.workbench import turn

NINE = {"response_contains": ["nine"]}
RESULTS = "select case_id, check_name, passed from eval_results order by case_id, check_name"


def test_one_failure_blocks_and_shows_what_was_expected_and_what_came(bench):
    answers = [turn("a", latency_ms=100, cost_usd=0.5), turn("b", "At ten.", latency_ms=300)]
    write_suite(bench, [case("a", **NINE), case("b", **NINE)], answers=answers)
    printed = bench.quality("eval", "run")
    assert printed.status == 1
    assert all(part in printed.out for part in ("b: response_contains", "nine", "At ten."))
    assert bench.values(RESULTS) == [
        ("a", "response_contains", True),
        ("b", "response_contains", False),
    ]
    assert bench.values(
        "select kind, pass_rate, cost_usd, latency_p50_ms, latency_p95_ms from eval_runs"
    ) == [("gate", 0.5, 0.5, 200, 290)]


def test_a_target_that_fails_is_an_error_apart_from_a_failed_check(bench):
    write_suite(bench, [case("a", **NINE), case("gone", **NINE)], answers=[turn("a")])
    assert bench.quality("eval", "run").status == 1
    assert bench.values("select status, passed, failed, errors from eval_runs") == [
        ("failed", 1, 0, 1)
    ]
    assert bench.values(RESULTS)[1] == ("gone", "target", None)


def test_a_gate_does_not_pass_on_nothing(bench):
    write_suite(bench, [], answers=[turn("a")])
    assert bench.quality("eval", "run").status == 1
    write_suite(bench, [case("a", **NINE)])
    assert bench.quality("eval", "run").status == 0
    assert bench.quality("eval", "run", "--tag", "absent").status == 1


def test_tags_kinds_and_local_suites_choose_and_what_is_left_out_is_told(bench):
    cases = [case("a", **NINE) | {"tags": ["smoke"]}, case("b", response_contains=["never"])]
    write_suite(bench, cases, answers=[turn("a"), turn("b")])
    write_suite(bench, cases, name="desk", local=True)
    write_suite(bench, cases, name="drift", kind="trend")
    printed = bench.quality("eval", "run", "--kind", "gate", "--skip-local", "--tag", "smoke")
    assert printed.status == 0
    assert "Left out desk: it needs local resources" in printed.err
    assert "Left out drift: it is a trend" in printed.err
    assert bench.values("select experiment, cases from eval_runs") == [("shop", 1)]


def test_a_case_overrides_what_the_suite_expects(bench):
    answers = [turn("a", "At 11."), turn("b", "At 11.")]
    cases = [case("a"), case("b", no_fabrication=False, response_contains=["11"])]
    write_suite(bench, cases, answers=answers, expect={"no_fabrication": True})
    bench.quality("eval", "run")
    assert bench.values(RESULTS) == [
        ("a", "no_fabrication", False),
        ("b", "response_contains", True),
    ]


def test_saved_answers_are_scored_again_without_the_target(bench):
    target = write_bot(bench, "return 'At nine.'")
    write_suite(bench, [case("a", **NINE)], target=target)
    (run,) = section(bench.quality("eval", "run", "--format", "jsonl"), "runs")
    write_file(bench, "bot.py", "raise SystemExit")
    write_suite(bench, [case("a", must_not_say=["nine"])], target=target)
    printed = bench.quality("eval", "rescore", run["run_id"])
    assert printed.status == 1
    assert "At nine." in printed.out


@pytest.mark.slow
def test_history_groups_the_variants_and_runs_carry_the_commit(bench):
    git = [program("git"), "-C", bench.directory, "-c", "user.name=a", "-c", "user.email=a@b.c"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-qm", "Start", "--allow-empty"], check=True)
    target = write_bot(bench, "return 'At nine.' if prompt_version == 'v1' else 'At ten.'")
    variants = [{"prompt_version": "v1"}, {"prompt_version": "v2"}]
    write_suite(bench, [case("a", **NINE)], target=target, variants=variants)
    assert bench.quality("eval", "run").status == 1
    assert bench.quality("eval", "run", "--prompt-version", "v1").status == 0
    rows = bench.quality("eval", "history", "--format", "jsonl").rows
    assert [(r["prompt_version"], r["runs"], r["pass_rate"]) for r in rows] == [
        ("v1", 2, 1),
        ("v2", 1, 0),
    ]
    assert "100.0%" in bench.quality("eval", "history").out
    head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert bench.value("select distinct git_commit from eval_runs") == head


def test_reports_for_ci_hold_each_failure_as_text(bench, tmp_path):
    hostile = "\x1b]]></x> | ![i](http://x.example) @all <b>"
    cases = [case("a", **NINE), case("b", **NINE), case("gone", **NINE)]
    write_suite(bench, cases, answers=[turn("a"), turn("b", hostile)])
    write_suite(bench, cases[1:2], name="drift", kind="trend")
    write_file(bench, "broken.yaml", "kind: gate")
    junit, markdown = tmp_path / "out/junit.xml", tmp_path / "summary.md"
    assert bench.quality("eval", "run", "--junit", junit, "--markdown", markdown).status == 2
    root = ElementTree.parse(junit).getroot()
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["5", "1", "2"]
    assert "]]></x>" in root.find(".//testcase[@name='b']/failure").text
    summary = markdown.read_text()
    assert "| shop | FAILED | 1 | 1 | 1 |" in summary
    assert not any(markup in summary for markup in ("![i]", "<b>", "@all", "</x> |"))


def test_the_suites_of_a_new_project_pass(bench):
    bench.quality("init")
    assert bench.quality("eval", "run").status == 0
    assert bench.values("select kind, errors from eval_runs order by 1") == [
        ("gate", 0),
        ("trend", 0),
    ]


def test_a_suite_that_is_left_out_needs_none_of_its_files(bench):
    absent = {"type": "recorded", "path": "private.jsonl"}
    write_suite(bench, [case("a", **NINE)], answers=[turn("a")])
    write_suite(bench, [case("a", **NINE)], name="desk", local=True, target=absent)
    write_suite(bench, [case("a")], name="drift", kind="trend", target=absent)
    assert bench.quality("eval", "run", "--kind", "gate", "--skip-local").status == 0
    assert bench.quality("eval", "run", "--kind", "gate").status == 2


def test_an_experiment_is_scored_again_after_its_log_is_gone(bench):
    path = write_suite(bench, [case("a", **NINE)], answers=[turn("a")])
    bench.quality("eval", "run")
    path.with_name("answers.jsonl").unlink()
    assert bench.quality("eval", "rescore", "shop").status == 0
    write_suite(bench, [case("a", faithfulness=0.5)])
    assert bench.quality("eval", "rescore", "shop").status == 2


def test_repeats_are_not_shown_as_cases_nor_a_cheap_run_as_free(bench):
    write_suite(bench, [case("a", **NINE)], answers=[turn("a", cost_usd=0.00001)], repeats=3)
    assert "1 case, 3 times: 3 passed" in bench.quality("eval", "run").out
    assert "0.000030" in bench.quality("eval", "history").out


def test_scores_are_in_the_history_and_the_summary(bench, tmp_path):
    write_file(bench, "search.py", "def search(query):\n    return ['a', 'b']\n")
    text = (
        "target: {type: python, function: 'search.py:search'}\nqueries: [{query: q, expected: b}]"
    )
    write_file(bench, "search.yaml", text)
    bench.quality("eval", "run", "--markdown", tmp_path / "summary.md")
    assert "search: mrr 0.5000" in (tmp_path / "summary.md").read_text()
    for flags in ([], ["--runs"]):
        assert "0.5000" in bench.quality("eval", "history", *flags).out
    (row,) = bench.quality("eval", "history", "--format", "jsonl").rows
    assert row["last_metrics"]["mrr"] == 0.5
