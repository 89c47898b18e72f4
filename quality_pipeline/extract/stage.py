"""`raw_events` to `extracted_turns`."""

from collections.abc import Iterator
from datetime import UTC, date, datetime

import polars as pl
from msgspec.structs import replace

from quality_pipeline.digests import digest
from quality_pipeline.extract.prices import PriceTable
from quality_pipeline.extract.readings import (
    HASHES,
    fingerprint_with_markers,
    with_earlier_readings,
)
from quality_pipeline.extract.rows import turn_rows
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS, RAW_EVENTS
from quality_pipeline.warehouse.delta import among_turns
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.shard_results import Shard, ShardResults
from quality_pipeline.warehouse.stages import Sharding, Stage, Work

# Raise this when the same record and markers give another turn: stored days are then redone.
EXTRACTION_REVISION: int = 12


def _extract(work: Work) -> None:
    for days in work.input.day_groups(work.targets):
        _extract_days(work, days)


def _extract_days(work: Work, days: list[date]) -> None:
    stored = _stored(work, days)
    due = _due_turns(work, days, stored)
    left = due.height
    marks = {day: replace(work.targets[day], not_before=None) for day in days}
    work.progress.start("Extracting", left)
    if not left:
        work.output.commit(EXTRACTED_TURNS.empty(), marks)
    for keys, rows in _batches(work, due):
        for day, time in (
            rows.select("day", pl.col("quiet_at").dt.epoch("s") + 1).drop_nulls().rows()
        ):
            marks[day] = marks[day].due_by(time)
        left -= keys.height
        rows = with_earlier_readings(
            *(rows, stored, work.input.scan(days), work.output.marks),
            *(work.project.settings, datetime.now(UTC)),
        )
        work.output.commit(rows, None if left else marks, replace=_replaced(keys, stored))
        work.progress.advance(keys.height)
        work.progress.counts["extracted"] += rows.height


def _batches(work: Work, due: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Keys and their rows: first what shards have made, and then the rest."""
    for offered in work.offered(due):
        due = due.join(offered, "turn_key", "anti")
        yield offered.select("turn_key", "day"), offered.drop_nulls("turn_id")
    yield from _extracted(work, due)


def _offer(work: Work, shard: Shard, results: ShardResults) -> None:
    for days in work.input.day_groups(work.targets):
        due = _due_turns(work, days, _stored(work, days)).filter(shard.holds("turn_key"))
        for keys, rows in _extracted(work, results.not_offered(due)):
            # A key that makes no turn gets a row of nulls, so that it is not read again.
            work.offer(results, keys.join(rows, ["turn_key", "day"], "left"), due)


def _extracted(work: Work, due: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    for events in work.input.fetch(due.explode("batch", "size")):
        rows = turn_rows(events, work.project.settings, each_call_once=True)
        read = rows.select("app", "turn_id").iter_rows()
        work.project.record_access("extracted_turns", "extraction", read)
        yield events.select("turn_key", "day").unique(), rows


def _stored(work: Work, days: list[date]) -> pl.DataFrame:
    return work.output.scan(days).select("turn_key", "is_complete", *HASHES).collect()


def _due_turns(work: Work, days: list[date], stored: pl.DataFrame) -> pl.DataFrame:
    """A row for each turn, with the batches and sizes of its records as lists."""
    events = _unread_events(work, days, stored).sort("batch", "size")
    return events.group_by("turn_key", "day").agg("batch", "size")


def _unread_events(work: Work, days: list[date], stored: pl.DataFrame) -> pl.DataFrame:
    """All the records of each turn that is open or has a record past its day's mark.

    When a day's fingerprint has changed, that is every turn of the day.
    """
    reached = {
        day: mark.reached
        for day in days
        if (mark := work.output.marks.get(day))
        and mark.fingerprint == work.targets[day].fingerprint
        and not work.force
    }
    events = work.input.scan(days).select("turn_key", "day", "batch", "size").collect()
    read_to = pl.col("day").replace_strict(reached, default=0, return_dtype=pl.Int64)
    is_open = pl.col("turn_key").is_in(stored.filter(~pl.col("is_complete"))["turn_key"].implode())
    return events.filter((pl.col("batch") > read_to).any().over("turn_key") | is_open)


def _replaced(keys: pl.DataFrame, stored: pl.DataFrame) -> str | None:
    again = keys.join(stored, on="turn_key", how="semi")
    return among_turns(again["day"].unique(), again["turn_key"]) if again.height else None


def _fingerprint(project: Project) -> str:
    settings = project.settings
    prices = PriceTable(settings.prices).fingerprint
    return fingerprint_with_markers(settings, digest(EXTRACTION_REVISION, settings.markers, prices))


EXTRACTION = Stage(
    RAW_EVENTS,
    EXTRACTED_TURNS,
    fingerprint=_fingerprint,
    update=_extract,
    sharding=Sharding(lambda settings: settings.workers.count, _offer),
)
