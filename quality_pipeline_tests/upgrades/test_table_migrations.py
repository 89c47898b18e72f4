"""Delta tables gain columns, whole or not at all."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from deltalake import DeltaTable

from quality_pipeline.warehouse.catalogue import JUDGED_SCORES, TABLES, TEXT, Column
from quality_pipeline.warehouse.files import Files
from quality_pipeline_tests.upgrades.archives import ARCHIVES
from quality_pipeline_tests.upgrades.test_old_projects import assert_rows_kept
from quality_pipeline_tests.workbench import turn

KILLED = """
import os, sys
from pathlib import Path
from quality_pipeline.warehouse import catalogue, files, project

def write_and_die(self, path, content, write=files.Files.write):
    write(self, path, content)
    os.kill(os.getpid(), 9)

opened = project.Project(Path(sys.argv[1]))
opened.open(catalogue.DAILY_AGGREGATES)
files.Files.write = write_and_die
opened.open(catalogue.JUDGED_SCORES)
"""

format_1 = pytest.mark.parametrize("recorded", ARCHIVES[:1], indirect=True, ids=["format 1"])

pytestmark = pytest.mark.slow


@format_1
@pytest.mark.parametrize("place", ["disk", "s3"])
def test_a_migration_that_is_killed_halfway_loses_nothing(bench, server, recorded, place, request):
    if place == "s3":
        settings = bench.directory / "quality.toml"
        (bench.directory / ".quality/warehouse").rename(bench.directory / "old")
        warehouse = request.getfixturevalue("hosted").splitlines()[-1]
        bench.configure(f"{settings.read_text()}\n[storage]\n{warehouse}\n")
        local, remote = Files(str(bench.directory / "old")), Files(bench.project.warehouse)
        for path in local.sizes():
            remote.write(path, local.read(path))
    assert subprocess.run([sys.executable, "-c", KILLED, bench.directory]).returncode == -9
    half_done = DeltaTable(f"{bench.project.warehouse}/judged_scores")
    assert "scorer" not in [field.name for field in half_done.schema().fields]

    assert_rows_kept(bench, recorded)
    assert (bench.quality("run").status, server.seen) == (0, [])
    means = "select day, version, n, mean from daily_scores where metric = 'faithfulness'"
    before = "select day, judge_version, graded, faithfulness_mean from daily_aggregates"
    assert sorted(bench.values(means)) == sorted(bench.values(f"{before} where graded > 0"))
    assert {row["judge_version"] for row in recorded["judged_scores"]} == {
        version for _, version, *_ in bench.values(means)
    }


@format_1
def test_readers_that_come_at_once_migrate_once(bench, recorded):
    path = f"{bench.project.warehouse}/judged_scores"
    version = DeltaTable(path).version()
    with ThreadPoolExecutor(4) as pool:
        opened = [*pool.map(bench.project.open, [JUDGED_SCORES] * 4)]
    assert {stored.version for stored in opened} == {version + 1}
    assert_rows_kept(bench, {"judged_scores": recorded["judged_scores"]})


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.name)
def test_any_table_can_gain_a_column(bench, table):
    bench.run([turn("a"), turn("b", day="2026-03-04")])
    before = bench.project.open(table)
    wider = replace(table, declared=(Column("added", TEXT, ""), *table.declared))
    after = bench.project.open(wider)
    rows = after.scan().collect().sort("day")
    assert (after.marks, rows["added"].count()) == (before.marks, 0)
    assert rows.drop("added").equals(before.scan().collect().sort("day"))
