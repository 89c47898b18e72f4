"""What a process remembers of a table must be what any other reader finds on the disk."""

import random
import shutil
from datetime import date

import duckdb
import polars as pl
import pytest
from deltalake import DeltaTable

from quality_pipeline.warehouse import cleaning, connections, delta, snapshots
from quality_pipeline.warehouse.catalogue import TABLES, WARNINGS
from quality_pipeline.warehouse.query import Queries
from quality_pipeline.warehouse.reminder import Reminder
from quality_pipeline.warehouse.snapshots import Snapshots
from quality_pipeline_tests.support import eventually
from quality_pipeline_tests.workbench import INVENTED, turn, turns

DAYS = [date(2026, 3, day) for day in range(1, 9)]


def warnings_on(days, rule):
    return pl.DataFrame({"day": days, "rule": rule})


def on_disk(project, table):
    return pl.read_delta(f"{project.warehouse}/{table.name}")


def counted_by_sql(project, days=None):
    with Queries(project, days) as queries:
        return queries.rows("checks/warnings")[0]["unique_keys"]


@pytest.mark.parametrize("seed", range(3))
def test_reads_follow_every_change_by_this_process_or_another(bench, monkeypatch, seed):
    draw, project = random.Random(seed), bench.project
    project.open(WARNINGS).commit(warnings_on(DAYS, "first"))
    for _ in range(12):
        days, rule = draw.sample(DAYS, draw.randint(1, 6)), draw.choice("ab")
        with monkeypatch.context() as writer:
            if draw.random() < 0.3:
                writer.setattr(delta, "_SNAPSHOTS", Snapshots())
            stored = project.open(WARNINGS)
            match draw.choice(["add", "add", "add", "days", "rows", "merge"]):
                case "add":
                    stored.commit(warnings_on(days, rule))
                case "days":
                    marks = dict.fromkeys(days, delta.DayMark())
                    stored.replace_days(warnings_on(days[:1], rule), marks)
                case "rows":
                    stored.commit(warnings_on(days, "c"), replace=f"rule = '{rule}'")
                case "merge":
                    cleaning.merge_files(project, WARNINGS, days, delta.BATCH_BYTES)
        asked = draw.sample(DAYS, draw.randint(1, len(DAYS)))
        wanted = on_disk(project, WARNINGS).filter(pl.col("day").is_in(asked))
        found = project.open(WARNINGS).scan(asked).collect()
        assert found.sort("day", "batch").equals(wanted.sort("day", "batch"))
        assert counted_by_sql(project, asked) == wanted.height - wanted.n_unique(["day", "rule"])


def test_the_rows_in_memory_are_those_of_the_files(bench, monkeypatch):
    monkeypatch.setattr(delta, "_SNAPSHOTS", Snapshots())  # whose clearing is not about to come
    bench.run([*turns("a", 30, INVENTED, session_id="s"), turn("b", day="2026-03-03", tags=["t"])])
    for table in TABLES:
        paths, _ = (stored := bench.project.open(table)).split(None)
        assert paths == []
        assert sorted(map(repr, stored.scan().collect().rows())) == sorted(
            map(repr, on_disk(bench.project, table).rows())
        )


def test_held_rows_leave_an_idle_process_and_no_open_table_brings_them_back(bench, monkeypatch):
    monkeypatch.setattr(delta, "_SNAPSHOTS", kept := Snapshots())
    stored = bench.project.open(WARNINGS)
    with monkeypatch.context() as brief:
        brief.setattr(snapshots, "KEPT_SECONDS", 0.05)
        stored.commit(warnings_on(DAYS, "old"))
    eventually(lambda: not kept._kept, "the clearing", 30)
    stored.commit(warnings_on(DAYS[:1], "new"))
    paths, held = bench.project.open(WARNINGS).split(None)
    assert (len(paths), pl.concat(held)["rule"].to_list()) == (len(DAYS), ["new"])


def test_connections_are_given_up_whether_idle_or_busy(monkeypatch):
    monkeypatch.setattr(connections, "_IDLE", idle := [])
    monkeypatch.setattr(connections, "_CLEARING", Reminder(idle.clear))
    busy = connections.Connection.borrow()
    monkeypatch.setattr(connections, "KEPT_SECONDS", 1)
    unused = connections.Connection.borrow()
    unused.give_back()
    eventually(lambda: not idle, "the clearing", 30)
    busy.give_back()
    assert not idle


def test_a_table_that_is_made_again_is_read_again(bench, monkeypatch):
    bench.project.open(WARNINGS).commit(warnings_on(DAYS[:1], "old"))
    shutil.rmtree(bench.project.warehouse)
    with monkeypatch.context() as other:
        other.setattr(delta, "_SNAPSHOTS", Snapshots())
        bench.project.open(WARNINGS).commit(warnings_on(DAYS[:1], "new"))
    assert bench.project.open(WARNINGS).scan().collect()["rule"].to_list() == ["new"]


def test_a_refused_commit_leaves_no_file(bench):
    bench.project.open(WARNINGS).commit(warnings_on(DAYS[:1], "first"))
    winner, loser = bench.project.open(WARNINGS), bench.project.open(WARNINGS)
    loser.commit(WARNINGS.empty())
    winner.commit(warnings_on(DAYS[:1], "winner"))
    with pytest.raises(delta.ConflictError):
        loser.commit(warnings_on(DAYS[:1], "loser"))
    assert len([*bench.directory.rglob("day=*/*")]) == 2


def test_a_small_run_reads_no_log_and_makes_no_connection_again(bench, monkeypatch):
    monkeypatch.setattr(delta, "_SNAPSHOTS", Snapshots())  # whose clearing is not about to come
    monkeypatch.setattr(connections, "_IDLE", [])
    bench.run([turn("a")])
    made = []
    for owner, name in ((DeltaTable, "history"), (duckdb, "connect")):
        real = getattr(owner, name)
        monkeypatch.setattr(
            owner, name, lambda *a, real=real, **k: made.append(real) or real(*a, **k)
        )
    bench.run([turn("b", day="2026-03-03")])
    assert made == []
