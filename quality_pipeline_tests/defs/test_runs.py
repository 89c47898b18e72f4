import subprocess
import sys
import time
from contextlib import nullcontext
from datetime import date, timedelta

import dagster as dg
import pytest

from quality_pipeline.defs.ownership import project_tag
from quality_pipeline.errors import QualityError
from quality_pipeline.hosting import launcher
from quality_pipeline.hosting.instance import open_instance
from quality_pipeline.hosting.runner import run_pipeline
from quality_pipeline.hosting.standalone import build_definitions
from quality_pipeline.ingest import cursors
from quality_pipeline.ingest.stage import ingest
from quality_pipeline.progress import Progress
from quality_pipeline.reports.table_checks import audit
from quality_pipeline.warehouse import catalogue, tombstones
from quality_pipeline_tests.context.manifests import WORKED
from quality_pipeline_tests.defs.ticks import tick
from quality_pipeline_tests.workbench import INVENTED, turn, turns

ASSETS = {
    *("raw_events", "extracted_turns", "context_quality", "conversations"),
    *("topics", "judged_scores", "causes", "daily_aggregates", "warning_rules"),
}
TURN_TABLES = (catalogue.EXTRACTED_TURNS, catalogue.JUDGED_SCORES, catalogue.DAILY_AGGREGATES)

pytestmark = pytest.mark.slow


def spread(days, each):
    first = date(2025, 1, 1)
    return [row for n in range(days) for row in turns(f"{n}-", each, day=first + timedelta(n))]


def test_the_assets_are_described(bench):
    definitions = build_definitions(bench.directory)
    dg.Definitions.validate_loadable(definitions)
    specs = definitions.resolve_all_asset_specs()
    assert {spec.key.to_user_string() for spec in specs} == ASSETS | {"eval_runs"}
    assert all(
        spec.description and spec.metadata["dagster/column_schema"].columns for spec in specs
    )


def test_a_run_records_figures_for_each_day_and_keeps_text_out_of_dagster(bench):
    secret = "Zanzibar"
    bench.drop(
        [turn("a", f"{secret} {INVENTED}", question=secret), *turns("b", 2, day="2026-03-04")]
    )
    bench.drop([{secret: secret}, turn("c", time=secret)])
    run_pipeline(bench.project, [], Progress())
    with open_instance(bench.project) as instance:
        records = instance.fetch_materializations(dg.AssetKey("judged_scores"), limit=9).records
        assert {
            record.partition_key: record.asset_materialization.metadata[
                "dagster/partition_row_count"
            ].value
            for record in records
        } == {"2026-03-02": 1, "2026-03-03": 0, "2026-03-04": 2}
    state = bench.directory / ".quality"
    files = [*state.glob("dagster/**/*.*"), *state.glob("warehouse/*/_delta_log/*.json")]
    assert len(files) > 10
    assert not [path for path in files if path.is_file() and secret.encode() in path.read_bytes()]


@pytest.mark.parametrize("days", [45, 365])
def test_many_days_are_backfilled_in_one_run(bench, monkeypatch, days):
    """As in dagster-io/dagster#18789."""
    bench.drop(spread(days=days, each=10))
    with dg.DagsterInstance.ephemeral() as instance:
        monkeypatch.setattr(launcher, "open_instance", lambda _: nullcontext(instance))
        run_pipeline(bench.project, [], Progress())
        assert [run.job_name for run in instance.get_runs()] == ["update_days", "ingest"]
    assert bench.values("select count(*), sum(graded) from daily_aggregates") == [(days, days * 10)]


def test_concurrent_runs_lose_and_double_nothing_while_a_reader_reads(bench, server):
    """As in dagster-io/dagster#19068."""
    bench.drop([row | {"question": row["id"]} for row in spread(days=10, each=5)])
    spans = [("01", "07"), ("04", "10"), ("01", "04"), ("01", "10")]
    command = [sys.executable, "-m", "quality_pipeline", "run", "--project", bench.directory]
    runs = [
        subprocess.Popen([*command, "--from", f"2025-01-{first}", "--to", f"2025-01-{last}"])
        for first, last in spans
    ]
    while any(run.poll() is None for run in runs):
        assert bench.value("select count(*) from judged_scores") <= 50
        time.sleep(1)
    assert [run.returncode for run in runs] == [0] * len(spans)
    assert bench.value("select count(*) from raw_events") == 50
    assert bench.values("select count(*), sum(graded) from daily_aggregates") == [(10, 50)]
    assert len(server.seen) == 50


@pytest.mark.parametrize("table", catalogue.TABLES, ids=lambda table: table.name)
def test_the_key_check_finds_a_doubled_row(bench, table):
    bench.run(turns("t", 20, INVENTED, context_manifest=WORKED))
    days = None if table is catalogue.RAW_EVENTS else [date(2026, 3, 2)]
    assert not any(audit(bench.project, table, days).violations.values())
    stored = bench.project.open(table)
    row = stored.scan().head(1).collect()
    stored.commit(row.vstack(row))
    assert audit(bench.project, table, days).violations["unique_keys"] > 0


@pytest.mark.parametrize("table", TURN_TABLES, ids=lambda table: table.name)
def test_a_lost_turn_fails_its_check_and_the_run(bench, table):
    bench.run([turn("a"), turn("b", app="desk")])
    stored = bench.project.open(table)
    stored.commit(table.empty(), stored.marks, replace="app = 'desk'")
    with pytest.raises(QualityError, match=f"{table.name} fails its check every_turn_accounted"):
        run_pipeline(bench.project, [], Progress())


@pytest.mark.parametrize("files", [11_000, 50_000])
def test_a_tick_does_bounded_work_and_each_file_is_ingested_once(bench, monkeypatch, files):
    """As in dagster-io/dagster#14830."""
    for number in range(files):
        bench.drop([{"id": f"t{number}", "answer": ""}], f"{number:05}.jsonl")
    stamp, stamped = cursors._stamp, []
    monkeypatch.setattr(cursors, "_stamp", lambda path: stamped.append(path) or stamp(path))
    with open_instance(bench.project) as instance:
        first = tick(bench, "new_input", instance)
        assert (len(first.run_requests), len(stamped)) == (1, cursors.FILES_PER_LOOK)
        ingest(bench.project, [], Progress())
        assert bench.values("select count(*), count(distinct event_id) from raw_events") == [
            (files, files)
        ]
        bench.drop([turn("late")], "07000-late.jsonl")
        cursor, requests = None, 0
        for _ in range(files // cursors.FILES_PER_LOOK + 1):
            result = tick(bench, "new_input", instance, cursor)
            cursor, requests = result.cursor, requests + len(result.run_requests)
        assert requests == 1


def test_the_sensor_asks_for_one_run_for_each_stretch_and_then_waits(bench):
    bench.drop([turn(day, day=day) for day in ("2021-05-01", "2026-03-02", "2026-03-04")])
    ingest(bench.project, [], Progress())
    with open_instance(bench.project) as instance:
        requests = tick(bench, "days_to_update", instance).run_requests
        assert [
            [request.tags[f"dagster/asset_partition_range_{end}"] for end in ("start", "end")]
            for request in requests
        ] == [["2026-03-02", "2026-03-04"], ["2021-05-01", "2021-05-01"]]
        instance.add_run(dg.DagsterRun("update_days", tags=requests[0].tags))
        assert tick(bench, "days_to_update", instance).run_requests  # another location's job
        ours = requests[0].tags | project_tag(bench.project)
        instance.add_run(dg.DagsterRun("update_days", tags=ours))
        assert "still going" in tick(bench, "days_to_update", instance).skip_message


def test_the_nightly_schedule_asks_for_the_days_that_are_behind(bench):
    bench.drop([turn("a")])
    ingest(bench.project, [], Progress())
    definitions = build_definitions(bench.directory)
    context = dg.build_schedule_context(resources=definitions.resources)
    (request,) = definitions.resolve_schedule_def("nightly_update")(context)
    assert request.tags["dagster/asset_partition_range_start"] == "2026-03-02"


def test_an_unfinished_erasure_starts_an_ingest_without_new_input(bench):
    with dg.DagsterInstance.ephemeral() as instance:
        assert not tick(bench, "new_input", instance).run_requests
        tombstones.bury(bench.project.state, {tombstones.mention("u-1")})
        assert len(tick(bench, "new_input", instance).run_requests) == 1
