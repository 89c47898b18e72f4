import sqlite3
from datetime import date

import polars as pl
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from deltalake import DeltaTable

from quality_pipeline.errors import QualityError, UsageError
from quality_pipeline.warehouse import delta, engines
from quality_pipeline.warehouse.catalogue import RAW_EVENTS, TABLES, WARNINGS
from quality_pipeline.warehouse.query import VIEWS
from quality_pipeline.warehouse.snapshots import Snapshots
from quality_pipeline.warehouse.state_tables import METADATA
from quality_pipeline_tests.workbench import turn


def warning_on(day):
    return pl.DataFrame({"day": [date(2026, 3, day)], "rule": ["r"]})


def test_every_view_exists_empty_before_the_first_run_and_nothing_is_written(bench):
    assert [bench.value(f"select count(*) from {view}") for view in VIEWS] == [0] * len(VIEWS)
    assert [*bench.directory.iterdir()] == []


@pytest.mark.parametrize("filled", [False, True])
def test_views_have_the_catalogues_columns(bench, filled):
    if filled:
        bench.run([turn("a")])
    for table in TABLES:
        described = bench.rows(f"describe {table.name}")
        joined = ["promoted_to"] if table.name == "extracted_turns" else []
        stored = [column.name for column in table.public_columns]
        assert [row["column_name"] for row in described] == stored + joined


def test_migrations_build_the_declared_state_tables(bench):
    with bench.project.state.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), METADATA) == []


def test_a_newer_warehouse_is_refused(bench, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(delta, "FORMAT_VERSION", delta.FORMAT_VERSION + 1)
        future.setattr(delta, "_SNAPSHOTS", Snapshots())  # another release is another process
        bench.run([turn("a")])
    with pytest.raises(UsageError, match="Upgrade quality-pipeline"):
        bench.rows("select 1")


def test_a_newer_state_database_is_refused(bench):
    bench.run([turn("a")])
    with bench.project.state.transaction() as connection:
        connection.exec_driver_sql("update alembic_version set version_num = '9999'")
    with pytest.raises(UsageError, match="newer release"):
        bench.project.last_successful_run()


def test_racing_writers_conflict_only_on_the_same_day(bench):
    first, same_day, other_day = (bench.project.open(WARNINGS) for _ in range(3))
    first.commit(warning_on(1))
    other_day.commit(warning_on(2))
    with pytest.raises(delta.ConflictError):
        same_day.commit(warning_on(1))
    stored = bench.project.open(WARNINGS)
    assert sorted(stored.scan().collect()["day"]) == sorted(stored.marks)
    assert len(stored.marks) == 2


def test_an_open_table_keeps_its_snapshot(bench):
    bench.project.open(WARNINGS).commit(warning_on(1))
    reader = bench.project.open(WARNINGS)
    bench.project.open(WARNINGS).commit(warning_on(2))
    assert reader.scan().collect().height == 1


def test_a_held_lock_gives_a_bounded_wait_and_a_clear_message(bench, monkeypatch):
    """As in dagster-io/dagster#19068."""
    bench.run([turn("a")])
    monkeypatch.setattr(engines, "LOCK_WAIT_SECONDS", 0.1)
    holder = sqlite3.connect(bench.directory / ".quality/state.db")
    holder.execute("begin immediate")
    with pytest.raises(QualityError, match="another process held it"):
        bench.run([turn("b")])
    holder.close()
    bench.run()
    assert bench.value("select count(*) from judged_scores") == 2


@pytest.mark.parametrize("name", ["it's 100% *mine* é", "app=other/day=3"])
def test_the_folders_name_does_not_change_the_data(bench, name):
    bench.directory /= name
    bench.run([turn("a")])
    assert bench.values("select day, app from daily_aggregates") == [(date(2026, 3, 2), "shop")]


@pytest.mark.parametrize("name", ["c#", "what?", "[old]", "a%20b"])
def test_a_folder_that_delta_would_misread_is_refused(bench, name):
    bench.directory /= name
    with pytest.raises(UsageError, match="rename the project's folder"):
        bench.run([turn("a")])


def test_the_marks_are_those_of_the_snapshot_when_a_commit_lands_during_opening(bench, monkeypatch):
    bench.run([turn("a")])
    writer, history = bench.project.open(RAW_EVENTS), DeltaTable.history
    before = dict(writer.marks)

    def after_a_commit(table, limit):
        monkeypatch.setattr(DeltaTable, "history", history)
        writer.commit(writer.scan().collect())
        return history(table, limit)

    monkeypatch.setattr(DeltaTable, "history", after_a_commit)
    monkeypatch.setattr(delta, "_SNAPSHOTS", Snapshots())
    reader = bench.project.open(RAW_EVENTS)
    assert (reader.marks, reader.scan().collect().height) == (before, 1)
    assert writer.marks != before
