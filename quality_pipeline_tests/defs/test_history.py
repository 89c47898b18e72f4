"""What `quality run` leaves in Dagster's history, as Dagster's own classes read it."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import dagster as dg
import pytest

from quality_pipeline.defs import assets
from quality_pipeline.hosting import launcher, services
from quality_pipeline.hosting.instance import open_instance
from quality_pipeline.hosting.runner import run_pipeline
from quality_pipeline.ingest.stage import ingest
from quality_pipeline.progress import Progress
from quality_pipeline_tests.defs.ticks import add_killed_run
from quality_pipeline_tests.support import eventually
from quality_pipeline_tests.workbench import turn

SCORES = dg.AssetKey("judged_scores")
SCATTERED = ["2026-01-01", "2026-01-20", "2026-01-22", "2026-03-02"]
IDLE_RUN = """
import sys
from quality_pipeline.cli.main import app
app(["run"], standalone_mode=False)
assert not {"dagster", "quality_pipeline.formats.registry"} & {*sys.modules}
"""

pytestmark = pytest.mark.slow


def run(bench, days=()):
    if days:
        bench.drop([turn(day, day=day) for day in days])
    run_pipeline(bench.project, [], Progress())


def stored(home):
    """The history, but for its ids and times."""
    index = {
        "events": "select id, dagster_event_type, step_key, asset_key, partition from event_logs",
        "tags": "select event_id, asset_key, key from asset_event_tags",
        "assets": "select asset_key, last_materialization ->> 'storage_id' from asset_keys",
        "checks": "select asset_key, check_name, partition, execution_status, "
        "materialization_event_storage_id from asset_check_executions",
    }
    shard = {
        "events": index["events"],
        "schema": "select name, sql from sqlite_master order by name",
        "revision": "select * from alembic_version",
        "mode": "pragma journal_mode",
    }

    def read(path, queries):
        with closing(sqlite3.connect(path)) as file:
            return {name: file.execute(query).fetchall() for name, query in queries.items()}

    shards = [read(path, shard) for path in home.glob("history/runs/*-*.db")]
    shards.sort(key=lambda found: len(found["events"]))
    return read(home / "history/runs/index.db", index), shards


def test_the_history_is_what_dagsters_own_storage_would_write(bench, monkeypatch):
    run(bench, SCATTERED)
    ours = stored(bench.project.dagster_home)
    assert len(ours[1]) == 2
    assert all(ours[0].values())
    monkeypatch.setattr(launcher, "keep_connections", lambda _: None)
    (other := bench.directory / "other").mkdir()
    bench.directory = other
    run(bench, SCATTERED)
    assert ours == stored(bench.project.dagster_home)


def test_scattered_days_share_a_run_that_leaves_the_days_between_alone(bench):
    run(bench, ["2026-02-10"])
    run(bench, [*SCATTERED, "2021-05-01"])
    with open_instance(bench.project) as instance:
        distant, shared, _ = instance.get_runs(dg.RunsFilter(job_name="update_days"))
        assert distant.tags["dagster/asset_partition_range_end"] == "2021-05-01"
        events = instance.all_logs(shared.run_id)
        days = {event.dagster_event.partition for event in events if event.dagster_event}
        assert days == {None, *SCATTERED, "2026-01-21"}
        (between,) = instance.fetch_materializations(
            dg.AssetRecordsFilter(SCORES, asset_partitions=["2026-02-10"]), limit=9
        ).records
        assert between.asset_materialization.metadata["dagster/partition_row_count"].value == 1
        checks = instance.event_log_storage.get_asset_check_execution_history(
            dg.AssetCheckKey(SCORES, "unique_keys"), limit=999
        )
        assert [check.status.value for check in checks] == ["SUCCEEDED"] * 3
    assert bench.value("select sum(graded) from daily_aggregates") == 6


def test_a_commands_run_is_listed_under_its_job_and_outlives_a_server(bench, monkeypatch):
    def stop_a_server(project, *_):
        services._cancel_cut_off_runs(project)

    monkeypatch.setattr(assets, "take_in", stop_a_server)
    run(bench, ["2026-03-02"])
    listed = {".dagster/repository": "__repository__@quality_pipeline.definitions"}
    with open_instance(bench.project) as instance:
        (found,) = instance.get_runs(dg.RunsFilter(job_name="ingest", tags=listed))
        assert not instance.all_logs(found.run_id, dg.DagsterEventType.RUN_CANCELED)


def test_a_runs_open_page_is_told_of_each_event(bench):
    seen = []
    with launcher.open_launcher(bench.project) as ours, open_instance(bench.project) as the_uis:
        watched = ours.instance.add_run(dg.DagsterRun("ingest"))
        ours.instance.report_engine_event("before", watched)
        the_uis.watch_event_logs(watched.run_id, None, lambda event, _: seen.append(event.message))
        ours.instance.report_engine_event("after", watched)
        eventually(lambda: "after" in seen, "the event", 20)


def test_a_run_with_nothing_new_succeeds_without_dagster(bench):
    run(bench, ["2026-03-02"])
    before = bench.project.last_successful_run()
    done = subprocess.run(
        [sys.executable, "-c", IDLE_RUN], cwd=bench.directory, capture_output=True, text=True
    )
    assert (done.returncode, "(1 unchanged)" in done.stderr) == (0, True), done.stderr
    assert bench.project.last_successful_run() > before


def test_with_no_new_file_a_run_still_takes_up_what_is_left(bench):
    bench.drop([turn("a")])
    ingest(bench.project, [], Progress())
    run(bench)
    assert bench.value("select count(*) from judged_scores") == 1
    with open_instance(bench.project) as instance:
        add_killed_run(bench, instance, "ingest")
        run(bench)
        assert all(found.is_finished for found in instance.get_runs())
