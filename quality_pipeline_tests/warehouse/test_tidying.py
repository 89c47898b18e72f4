"""Many small runs leave few files and a short log, whatever else is going on."""

import json
import math
import os
import random
import time
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest
from deltalake import DeltaTable

from quality_pipeline.ingest.posted import keep_lines
from quality_pipeline.pipeline import days_behind
from quality_pipeline.privacy import sweeping
from quality_pipeline.privacy.upkeep.pruning import prune_history
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse import cleaning, delta, tidying
from quality_pipeline.warehouse.catalogue import RAW_EVENTS, TABLES, WARNINGS
from quality_pipeline.warehouse.changing import erase_rows
from quality_pipeline.warehouse.files import Files
from quality_pipeline.warehouse.tidying import FILES_A_MERGE, files_to_merge, tidy
from quality_pipeline_tests.workbench import INVENTED, derived_tables, turn

DAY, OTHER_DAY = date(2026, 3, 2), date(2026, 3, 3)

pytestmark = pytest.mark.slow


@pytest.fixture
def short_log(monkeypatch):
    for module in (delta, cleaning, tidying):
        monkeypatch.setattr(module, "LOG_COMMITS", 5)
    for module in (delta, cleaning):
        monkeypatch.setattr(module, "LOG_SECONDS", -5)


def add(stored, name, day=DAY):
    stored.commit(pl.DataFrame({"day": [day], "rule": [name]}))


def add_many(project, count, *, tidied=True):
    for number in range(count):
        add(stored := project.open(WARNINGS), str(number))
        if tidied:
            tidy(project, stored, progress := Progress())
            assert progress.notes == []


def names(stored):
    return sorted(stored.scan().collect()["rule"])


def logged_versions(project):
    log = Files(project.warehouse).sizes("warnings/_delta_log")
    return sorted(int(Path(path).stem) for path in log if path.endswith(".json"))


def before_the_merge_commits(monkeypatch, interference):
    """The merge has chosen its files by the time that `interference` runs."""
    optimize = DeltaTable.optimize

    def late(table):
        monkeypatch.setattr(DeltaTable, "optimize", optimize)
        interference()
        return table.optimize

    monkeypatch.setattr(DeltaTable, "optimize", property(late))


def test_small_runs_give_the_rows_of_one_run_in_few_files(bench):
    records = [turn(f"t{n}", INVENTED) if n % 3 else turn(f"t{n}") for n in range(7)]
    for record in (*records, turn("t1", "We open at nine on weekdays.")):
        assert bench.run([record]).notes == []
        assert all(len(bench.project.open(table).files()) < FILES_A_MERGE for table in TABLES)
    assert days_behind(bench.project) == []
    by_cycles = derived_tables(bench)
    bench.project.state_directory.rename(bench.directory / "by-cycles")
    bench.run()
    assert derived_tables(bench) == by_cycles


@pytest.mark.parametrize("spread", [0, 1, 3])
def test_files_and_rewriting_grow_with_the_logarithm_of_the_runs(spread):
    draw, runs = random.Random(0), 5_000
    sizes, added, rewritten = [], 0, 0
    for _ in range(runs):
        sizes.insert(0, min(math.ceil(draw.lognormvariate(3, spread)), 10_000))
        added += sizes[0]
        if due := files_to_merge(sizes):
            sizes[: len(due)] = [sum(due)]
            rewritten += sizes[0]
        assert len(sizes) <= math.log2(runs) + FILES_A_MERGE
    assert rewritten / added <= 2 * math.log2(runs)


def test_a_large_file_is_not_rewritten_for_a_few_small_ones(bench):
    stored, draw = bench.project.open(WARNINGS), random.Random(0)
    rules = [draw.randbytes(50).hex() for _ in range(5_000)]
    stored.commit(pl.DataFrame({"rule": rules}).with_columns(day=DAY))
    (large,) = stored.files()
    add_many(bench.project, 2 * FILES_A_MERGE)
    files = bench.project.open(WARNINGS).files()
    assert (large in files, len(files) <= FILES_A_MERGE) == (True, True)


@pytest.mark.parametrize("is_hosted", [False, True])
def test_the_log_stays_short_under_an_old_reader_and_writer(bench, request, short_log, is_hosted):
    bench.configure(request.getfixturevalue("hosted") if is_hosted else "")
    project = bench.project
    add(project.open(WARNINGS), "first")
    reader, writer = project.open(WARNINGS), project.open(WARNINGS)

    add_many(project, 20)

    log = logged_versions(project)
    assert log[0] > writer.version + 1
    assert len(log) <= 20
    assert names(reader) == ["first"]
    add(writer, "late", OTHER_DAY)
    stored = project.open(WARNINGS)
    assert names(stored) == sorted(["first", "late", *map(str, range(20))])
    assert ({*stored.marks}, len(stored.files([DAY])) < FILES_A_MERGE) == ({DAY, OTHER_DAY}, True)


def test_a_commit_that_may_lie_in_the_trimmed_log_is_not_trusted(bench, short_log, monkeypatch):
    write = DeltaTable.create_write_transaction

    def then_frozen(*arguments, **options):
        monkeypatch.setattr(DeltaTable, "create_write_transaction", write)
        write(*arguments, **options)
        add_many(bench.project, 5)

    monkeypatch.setattr(DeltaTable, "create_write_transaction", then_frozen)
    with pytest.raises(delta.ConflictError):
        add(bench.project.open(WARNINGS), "frozen", OTHER_DAY)


def test_a_table_of_an_earlier_release_is_tidied_by_its_next_run(bench, short_log, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(delta, "PROPERTIES", {"delta.enableExpiredLogCleanup": "false"})
        add_many(bench.project, 8, tidied=False)
    add_many(bench.project, 1)
    table = DeltaTable(f"{bench.project.warehouse}/warnings")
    assert (table.metadata().configuration, len(table.file_uris())) == (delta.PROPERTIES, 1)


@pytest.mark.parametrize(
    ("other", "left"),
    [
        (lambda p: tidy(p, p.open(WARNINGS), Progress()), "0123"),
        (lambda p: add(p.open(WARNINGS), "4"), "01234"),
        (lambda p: p.open(WARNINGS).commit(WARNINGS.empty(), replace="rule = '1'"), "023"),
    ],
    ids=["merge", "append", "delete"],
)
def test_a_merge_beside_another_writer_loses_and_repeats_nothing(bench, monkeypatch, other, left):
    project, progress = bench.project, Progress()
    add_many(project, FILES_A_MERGE, tidied=False)
    before_the_merge_commits(monkeypatch, lambda: other(project))
    tidy(project, project.open(WARNINGS), progress)
    assert (names(project.open(WARNINGS)), progress.notes) == ([*left], [])


def test_a_merge_that_an_erasure_overtakes_leaves_no_copy(bench, monkeypatch):
    project = bench.project
    for key in "abcd":
        project.open(RAW_EVENTS).commit(pl.DataFrame({"day": [DAY], "turn_key": [key]}))
    before_the_merge_commits(monkeypatch, lambda: erase_rows(project, RAW_EVENTS, ["b"]))
    tidy(project, project.open(RAW_EVENTS), Progress())
    on_disk = pl.read_parquet([*Path(project.warehouse).glob("raw_events/day=*/*")])
    assert sorted(on_disk["turn_key"]) == [*"acd"]


def test_a_merge_that_fails_stops_nothing_and_is_tried_again(bench, monkeypatch):
    def disk_fails():
        raise OSError("Input/output error")

    project, progress = bench.project, Progress()
    add_many(project, FILES_A_MERGE, tidied=False)
    before_the_merge_commits(monkeypatch, disk_fails)
    tidy(project, project.open(WARNINGS), progress)
    assert "Input/output error" in progress.notes[0]
    tidy(project, project.open(WARNINGS), progress)
    assert len(project.open(WARNINGS).files()) == 1


def test_runs_delete_replaced_files_once_no_reader_needs_them(bench, short_log, monkeypatch):
    project, progress = bench.project, Progress()
    add_many(project, 2)
    reader, folder = project.open(WARNINGS), Path(project.warehouse, f"warnings/day={DAY}")
    for leftover in ("orphan.parquet", "killed.parquet#1"):
        (folder / leftover).touch()
    for path in folder.iterdir():  # the grace counts from when a file was replaced
        os.utime(path, (time.time() - 3 * 86_400,) * 2)
    add_many(project, 15)
    monkeypatch.setattr("quality_pipeline.warehouse.tidying.SWEEP_EVERY", timedelta(0))
    sweeping.sweep_if_due(project, progress)  # the first starts the clock

    sweeping.sweep_if_due(project, progress)
    assert (names(reader), [*folder.glob("[ok]*")]) == ([*"01"], [])

    monkeypatch.setattr(sweeping, "GRACE", timedelta(seconds=-60))
    sweeping.sweep_if_due(project, progress)
    assert sorted(map(str, folder.iterdir())) == sorted(project.open(WARNINGS).files())
    assert progress.notes == []


def test_a_run_deletes_the_posted_files_once_there_are_many(bench):
    for number in range(sweeping.MOST_POSTED_FILES):
        keep_lines(bench.project, [json.dumps(turn(f"t{number}")).encode()])
    assert bench.quality("run").status == 0
    assert ([*bench.project.incoming.glob("posted/*/*")], bench.rows("from source_files")) == (
        [],
        [],
    )
    assert bench.value("select count(*) from judged_scores") == sweeping.MOST_POSTED_FILES


def test_a_log_that_has_long_left_incoming_is_forgotten(bench):
    kept, rotated = bench.drop([turn("a")]), bench.drop([turn("b")])
    bench.run()
    rotated.unlink()
    prune_history(bench.project, datetime.now(UTC))
    assert bench.value("select count(*) from source_files") == 2
    prune_history(bench.project, datetime.now(UTC) + timedelta(100))
    assert bench.values("select path from source_files") == [(str(kept),)]
