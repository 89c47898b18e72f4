"""Decides again, once for each project, which of its stored traces are turns.

Ingest decides that for each span, so reading the stored spans again would not correct it.
"""

from collections.abc import Iterator

import msgspec
import polars as pl
import zstandard

from quality_pipeline.formats.traces.exports.stored import makes_turn
from quality_pipeline.ingest.news import TRACES_RECHECKED
from quality_pipeline.warehouse.catalogue import JUDGED_SCORES, RAW_EVENTS
from quality_pipeline.warehouse.changing import change, keyed
from quality_pipeline.warehouse.delta import StoredTable, among, among_turns
from quality_pipeline.warehouse.project import Project


def recheck_stored_traces(project: Project) -> None:
    """Scores go first, so that after a kill the traces are still found."""
    if project.last_heartbeat(TRACES_RECHECKED):
        return
    for spans in _stored_spans(project.open(RAW_EVENTS)):
        before, after = (
            {*rows.filter("makes_turn")["turn_key"]} for rows in (spans, _rechecked(spans))
        )
        if gone := before - after:
            _drop_scores(project, gone)
        if changed := before ^ after:
            _write_again(project, changed)
    project.record_heartbeat(TRACES_RECHECKED)


def _stored_spans(raw: StoredTable) -> Iterator[pl.DataFrame]:
    for days in raw.day_groups([day for day, mark in raw.marks.items() if not mark.sealed]):
        spans = raw.scan(days).filter(pl.col("kind") == "span", pl.col("size") > 0)
        yield from raw.fetch(spans.select("turn_key", "day", "batch", "size").collect())


def _rechecked(rows: pl.DataFrame) -> pl.DataFrame:
    decompress = zstandard.ZstdDecompressor().decompress
    flags = [
        makes_turn(msgspec.json.decode(decompress(body))) if kind == "span" else stored
        for kind, body, stored in rows.select("kind", "body", "makes_turn").iter_rows()
    ]
    return rows.with_columns(makes_turn=pl.Series(flags, dtype=pl.Boolean))


def _drop_scores(project: Project, keys: set[str]) -> None:
    def commit(scores: StoredTable) -> None:
        if keyed(scores, keys).select(pl.len()).collect().item():
            scores.commit(JUDGED_SCORES.empty(), replace=among("turn_key", keys), exclusive=True)

    change(project, JUDGED_SCORES, commit)


def _write_again(project: Project, keys: set[str]) -> None:
    """As new rows, which makes the later stages take the traces up again."""

    def commit(raw: StoredTable) -> None:
        rows = _rechecked(keyed(raw, keys).collect().sort("batch", "position"))
        if rows.height:
            old = among_turns(rows["day"].unique(), keys)
            rows = rows.with_columns(position=pl.int_range(pl.len()))
            raw.commit(RAW_EVENTS.conform(rows), replace=old, exclusive=True)

    change(project, RAW_EVENTS, commit)
