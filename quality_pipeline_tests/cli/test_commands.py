import csv
import io
import json
import subprocess
import sys

import pytest

from quality_pipeline_tests.support import shared, write_jsonl
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, turn, turns


def section(printed, name):
    return [row for row in printed.rows if row["section"] == name]


@pytest.mark.slow
def test_the_labelled_answers_each_get_a_score_or_a_reason_once(bench):
    labelled = shared("data/labelled")
    assert "3,592 new records" in bench.quality("run", labelled).err
    accounted = (
        "select count(*) from judged_scores where (faithfulness is null) != (reason is null)"
    )
    assert bench.value(accounted) == 3592
    assert bench.value("select sum(turns) from daily_aggregates") == 3592
    assert "rag_low_faithfulness" in bench.quality("report").out
    second = bench.quality("run", labelled)
    assert second.status == 0
    assert "0 new records" in second.err
    assert "Updated 0 days: 0 turns graded" in second.err


@pytest.mark.slow
def test_the_demo_finds_its_bad_prompt_and_documents_and_can_be_repeated(bench):
    printed = bench.quality("demo")
    assert printed.status == 0
    whole = bench.quality("report", "--project", "quality-demo").out
    assert "support/web: rag_low_faithfulness" in whole
    assert "Context quality" in whole
    report = bench.quality("report", "--format", "jsonl", "--project", "quality-demo")
    fixes = section(report, "what_to_fix")
    missing = next(fix for fix in fixes if fix["is_gap"])
    harmful = next(fix for fix in fixes if fix["source"])
    assert ("rent" in missing["topic"], missing["cause"]) == (True, "retrieval")
    assert (harmful["source"], harmful["cause"]) == ("shipping/old-rates.md", "generation")
    assert all(words in printed.out for words in (missing["topic"], harmful["source"]))
    query = "select distinct subject from warnings where rule = 'quality_drop'"
    query += " and metric != 'thumbs_down'"  # too few turns are rated to name the slice
    drops = bench.quality("sql", query, "--format", "jsonl", "--project", "quality-demo").rows
    assert drops == [{"subject": "support/web prompt_version=v2"}]
    assert "In support/web prompt_version=v2, faithfulness fell" in printed.out
    assert bench.quality("demo").out == printed.out
    suites = ("eval", "run", "--project", "quality-demo")
    assert bench.quality(*suites).status == 0
    assert bench.quality(*suites, "--kind", "gate", "--prompt-version", "v2").status == 1


def test_init_and_demo_never_overwrite_a_project(bench):
    bench.configure("# mine")
    assert bench.quality("init").status == 0
    assert (bench.directory / "incoming").is_dir()
    assert bench.quality("demo", bench.directory).status == 2
    assert (bench.directory / "quality.toml").read_text() == "# mine"


def test_a_file_with_nothing_usable_exits_2_every_time_and_the_rest_is_taken(bench, tmp_path):
    good = write_jsonl(tmp_path / "good.jsonl", [turn("a")])
    bad = write_jsonl(tmp_path / "bad.jsonl", [{"level": "info"}])
    for command in ("run", "run", "inspect", "score"):
        printed = bench.quality(command, bad, good)
        assert printed.status == 2
        assert "bad.jsonl: no usable record" in printed.err
    assert bench.value("select count(*) from judged_scores") == 1


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["run", "missing.jsonl"], "does not exist"),
        (["run", "--from", "March"], "not a day"),
        (["report", "--from", "2026-03-02", "--to", "2026-03-01"], "is after"),
        (["status", "--project", "nowhere"], "not a folder"),
        (["--project", "nowhere", "status"], "not a folder"),
        (["explain", "nobody"], "no turn has the id"),
        (["sql", "from turns"], "The views are"),
        (["sql", "select 'x'::int"], "Conversion"),
        (["sql", "delete from warnings"], "read-only"),
        (["sql", "copy (select 1) to 'out.csv'"], "read-only"),
        (["sql", "select 1; select 2"], "one SELECT"),
    ],
)
def test_bad_usage_exits_2_and_stores_nothing(bench, arguments, said):
    printed = bench.quality(*arguments)
    assert (printed.status, printed.out) == (2, "")
    assert said in printed.err
    assert [*bench.directory.iterdir()] == []


def test_from_and_to_leave_other_days_for_later(bench):
    bench.drop([turn("a"), turn("b", day="2026-03-09")])
    assert bench.quality("run", "--to", "2026-03-05").status == 0
    assert bench.values("select turn_id from judged_scores") == [("a",)]
    assert "1 day behind" in bench.quality("status").out


def test_status_shows_that_nothing_was_selected_and_why(bench):
    """As in langfuse/langfuse#15681."""
    bench.configure('[select]\ninclude = { app = ["other"] }')
    bench.drop(turns("t", 50))
    (before,) = section(bench.quality("status", "--format", "jsonl"), "summary")
    assert (before["unread_files"], before["last_successful_run"]) == (1, None)
    assert "No turn was graded" in bench.quality("run").err
    after = bench.quality("status")
    assert "50 seen, 0 selected" in after.out
    assert "not_selected" in after.out
    assert "never" not in after.out
    (ran,) = section(bench.quality("status", "--format", "jsonl"), "summary")
    bench.drop(turns("unread", 50))  # and nothing runs
    (stalled,) = section(bench.quality("status", "--format", "jsonl"), "summary")
    assert (ran["unread_files"], stalled["unread_files"]) == (0, 1)
    assert stalled["last_successful_run"] == ran["last_successful_run"]


def test_inspect_and_score_print_what_a_run_would_store_and_store_nothing(bench, tmp_path):
    records = [turn("a", colour="red"), turn("b", ""), turn("a", INVENTED, colour="blue")]
    path = write_jsonl(tmp_path / "log.jsonl", records)
    inspected = bench.quality("inspect", path, "--format", "jsonl").rows
    scored = bench.quality("score", path, "--format", "jsonl").rows
    assert [*bench.directory.iterdir()] == []
    assert inspected[1]["time"] == "2026-03-02T10:00:00Z"
    assert inspected[1]["contexts"] == [{"source": "hours.md", "text": GROUNDED, "score": None}]
    assert inspected[1]["metadata"] == {"colour": "blue"}
    bench.run(paths=[path])

    def stored(query):
        return bench.quality("sql", f"{query} order by turn_id desc", "--format", "jsonl").rows

    assert inspected == stored("from extracted_turns")
    for row in scored:
        del row["judged_at"]
    assert scored == stored("select * exclude judged_at from judged_scores")


def test_the_report_pools_the_latest_14_days_with_data(bench):
    days = [f"2026-03-{number:02}" for number in range(1, 31, 2)]
    refused = [
        turn(f"r{n}", "I don't know.", days[-1], question=question)
        for n, question in enumerate(["Do you ship to Mars?", "do you ship to mars", "Why?"])
    ]
    bench.run([*(turn(day, day=day) for day in days), turn("bad", INVENTED, days[-1]), *refused])
    printed = bench.quality("report", "--format", "jsonl")
    assert [row["day"] for row in section(printed, "trend")] == days[1:]
    (coverage,) = section(printed, "coverage")
    assert (coverage["turns"], coverage["graded"]) == (18, 15)
    assert coverage["faithfulness"] == pytest.approx(14 / 15)
    assert [row["failed_claim"] for row in section(printed, "worst_turns")] == [INVENTED]
    assert [row["refused"] for row in section(printed, "unanswered")] == [2, 1]


def test_the_report_quotes_a_repeated_bad_answer_once(bench):
    bench.run([turn("first", INVENTED), turn("again", INVENTED)])
    worst = bench.quality("report").out.partition("Worst turns")[2]
    assert worst.count(INVENTED) == 1
    assert all(words in worst for words in ("first", "again", "also in"))


def test_explain_asks_for_the_app_only_when_the_id_is_ambiguous(bench):
    bench.run([turn("a", f"{GROUNDED} {INVENTED}"), turn("b"), turn("b", "", app="desk")])
    shown = bench.quality("explain", "a").out
    assert f"1. SUPPORTED: {GROUNDED}" in shown
    assert f"2. UNSUPPORTED: {INVENTED}" in shown
    assert "--app" in bench.quality("explain", "b").err
    assert "blank_answer" in bench.quality("explain", "b", "--app", "desk").out
    assert bench.values(
        "select turn_id, app from body_access where purpose = 'explain' order by 1"
    ) == [("a", "shop"), ("b", "desk")]


def test_logged_text_stays_text(bench):
    name = "[red]{x}' or 1=1 --"
    question = '=HYPERLINK("x")\x1b[2J[/bold]'
    bench.run(turns(name, 20, INVENTED, question=question, app=name))
    for command in (["report"], ["explain", f"{name}0"], ["sql", "from judged_scores limit 1"]):
        printed = bench.quality(*command)
        assert name in printed.out
        assert "\\x1b[2J[/bold]" in printed.out
    query = "select question, -1 as n, contexts from extracted_turns limit 1"
    (row,) = csv.DictReader(io.StringIO(bench.quality("sql", query, "--format", "csv").out))
    assert (row["question"], row["n"]) == (f"'{question}", "-1")
    assert json.loads(row["contexts"])[0]["source"] == "hours.md"


def test_sql_values_of_every_kind_become_json(bench):
    query = "select 1.5 as a, 2 as a, sum(3) as s, 'nan'::double as n, '{\"k\": 1}'::json as j"
    assert bench.quality("sql", query, "--format", "jsonl").rows == [
        {"a": 1.5, "a_1": 2, "s": 3, "n": None, "j": {"k": 1}}
    ]


def test_records_without_a_time_are_counted_aloud(bench, tmp_path):
    path = write_jsonl(tmp_path / "log.jsonl", [turn("a", time=None), turn("b")])
    assert "1 record with no `time`" in bench.quality("inspect", path).err


def test_the_report_says_when_the_rules_are_off(bench):
    bench.configure("[judge]\nenabled = false")
    bench.run([turn("a")])
    assert "the quality rules are off" in bench.quality("report").out


@pytest.mark.parametrize("form", ["table", "jsonl"])
def test_a_closed_pipe_is_not_a_failed_gate(tmp_path, form):
    query = "select range, repeat('x', 100) from range(9999)"
    command = [sys.executable, "-m", "quality_pipeline", "sql", query, "--format", form]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 0
