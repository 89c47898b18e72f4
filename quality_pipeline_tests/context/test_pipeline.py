import json

import pytest

from quality_pipeline.context import Recorder
from quality_pipeline.warehouse.sample_store import SampleStore
from quality_pipeline_tests.context.manifests import MARKED, MARKER, PERFECT, WORKED, summary
from quality_pipeline_tests.workbench import chat_event, turn

DAYS = "select day::text, app, samples, score from context_quality order by all"

pytestmark = pytest.mark.slow


def record(bench, *manifests, **options):
    with Recorder(bench.directory, enabled=True, **options) as recorder:
        for manifest in manifests:
            recorder.record(manifest)


def shown(bench, section, *command):
    rows = bench.quality(*command, "--format", "jsonl").rows
    return [row for row in rows if row.pop("section") == section]


def test_turns_and_recorded_samples_reach_the_view_and_both_commands(bench):
    assert "No samples" in bench.quality("context").err
    record(bench, WORKED | {"planner_version": "v2", "planning_ms": 4})
    assert "quality run" in bench.quality("context").err
    bench.drop(
        [
            turn("a", context_manifest=WORKED),
            turn("b", context_manifest=json.dumps(PERFECT)),
            turn("c"),
            chat_event("d", "Be kind.", "Hi?", "Hi.", app="desk", context_manifest=PERFECT),
            turn("e", day="2026-03-03", metadata={"context_manifest": PERFECT}),
        ]
    )
    assert bench.quality("run").status == 0
    *logged, recorded = bench.values(DAYS)
    assert logged == [
        ("2026-03-02", "desk", 1, 1),
        ("2026-03-02", "shop", 2, 0.705833),
        ("2026-03-03", "shop", 1, 1),
    ]
    assert recorded[1:] == (None, 1, 0.625)
    timed = "select planner_version, planning_p95_ms from context_quality where app is null"
    assert bench.values(timed) == [("v2", 4)]
    assert bench.value("select count(*) from extracted_turns") == 5
    assert shown(bench, "summary", "context") == [summary(WORKED, WORKED, *[PERFECT] * 3)]
    narrowed = ("context", "--app", "shop", "--to", "2026-03-02")
    assert shown(bench, "summary", *narrowed) == [summary(WORKED, PERFECT)]
    reported = shown(bench, "context_quality", "report")
    assert {row["app"]: row["samples"] for row in reported} == {"desk": 1, "shop": 3, None: 1}
    assert "0.706" in bench.quality("context").out
    assert "0.625" in bench.quality("report").out
    assert "Updated 0 days" in bench.quality("run").err


def test_each_recorded_sample_is_taken_once_and_outlives_the_store(bench):
    total = "select sum(samples) from context_quality"
    record(bench, WORKED, WORKED, max_samples=3)
    assert bench.quality("run").status == 0
    assert "0.625" in bench.quality("report").out
    record(bench, WORKED, WORKED, max_samples=3)
    bench.run()
    assert bench.value(total) == 4
    SampleStore(bench.directory).path.write_text("damaged" * 100)
    assert "safe to delete" in bench.run().notes[0]
    SampleStore(bench.directory).path.unlink()
    record(bench, WORKED)
    bench.run()
    assert bench.value(total) == 5


def test_revisions_and_settings_rescore_the_day(bench):
    bench.run([turn("a", context_manifest=WORKED, plan=PERFECT)])
    bench.run([turn("a", context_manifest=WORKED | {"fallback": True}, plan=PERFECT)])
    assert bench.value("select score from context_quality") == 0.575
    bench.configure('[context]\nfield = "plan"')
    bench.run()
    assert bench.value("select score from context_quality") == 1
    bench.run([turn("a")])
    assert bench.values(DAYS) == []


def test_no_text_reaches_the_table_or_the_output(bench):
    record(bench, *MARKED)
    bench.run([turn(f"t{n}", context_manifest=value) for n, value in enumerate(MARKED)])
    totals = "select sum(samples), sum(invalid_samples) from context_quality"
    assert bench.values(totals) == [(2, 12)]
    assert MARKER not in str(bench.rows("select * from context_quality"))
    for command in ("context", "report"):
        for form in ("table", "jsonl"):
            printed = bench.quality(command, "--format", form)
            assert printed.status == 0
            assert MARKER not in printed.out + printed.err
