"""Records to `raw_events` rows: their identity, their day, and duplicates and revisions."""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import Any

import polars as pl
import zstandard

from quality_pipeline.config import InputSettings
from quality_pipeline.digests import canonical_json, digest, digest_bytes
from quality_pipeline.errors import RecordError
from quality_pipeline.formats.records.ids import event_id_of, turn_key
from quality_pipeline.formats.records.loose_values import as_id
from quality_pipeline.formats.records.record import CheckedRecord
from quality_pipeline.formats.times import parse_time
from quality_pipeline.ingest.event import COLUMNS, Event
from quality_pipeline.ingest.transcripts.resends import without_known_turns
from quality_pipeline.ingest.transcripts.sendings import TICK
from quality_pipeline.records import Json
from quality_pipeline.warehouse.catalogue import RAW_EVENTS


class FutureRecordError(RecordError):
    def __init__(self, day: date) -> None:
        super().__init__(f"dated in the future: {day}")
        self.day = day


def make_event(record: CheckedRecord, source: str, line: int, settings: InputSettings) -> Event:
    """Raises RecordError if the record's time cannot be used."""
    time = None if record.time is None else parse_time(record.time, settings)
    if time and (day := time.date()) < settings.first_day:
        raise RecordError(f"dated before [input] first_day ({settings.first_day}): {day}")
    if time and day > datetime.now(UTC).date():
        raise FutureRecordError(day)
    body = canonical_json(record.fields)
    event_id = event_id_of(record)
    # A trace crosses services, so no one span can say which app it belongs to.
    key = digest([event_id]) if record.kind == "span" else turn_key(record.app, event_id)
    return Event(
        *(event_id, record.part_id, record.app, time, source, line, record.kind, record.format),
        *(record.makes_turn, key, record.record_hash or digest_bytes(body)),
        *(str(record.place) if record.place else None, body),
        shares_id=has_shared_id(record.kind, record.part_id, record.fields),
    )


def has_shared_id(kind: str, part_id: str | None, fields: Json) -> bool:
    """Whether this is a line of a batch file, or a record that has no id but its trace's."""
    if kind not in ("turn", "event"):
        return False
    if part_id is not None or "trace_id" not in fields:
        return part_id is not None
    has_own_id = as_id(fields.get("id")) or as_id(fields.get("event_id"))
    return not has_own_id and bool(as_id(fields["trace_id"]))


def new_rows(events: Sequence[Event], stored: pl.LazyFrame) -> pl.DataFrame:
    """Rows for the events that equal neither a stored record nor an earlier one of these."""
    events = without_known_turns(events, stored)
    keys = pl.Series([event.turn_key for event in events], dtype=pl.String)
    known = (
        stored.filter(pl.col("turn_key").is_in(keys.implode()))
        .select("turn_key", "part_id", "record_hash", "time", "day", "batch", "position")
        .collect()
        .sort("batch", "position", descending=True)
    )
    hashes = set(known.select("turn_key", "record_hash").iter_rows())
    parts = set(known.select("turn_key", "part_id").iter_rows())
    # A turn keeps its first day, and a record with no time takes its turn's first time.
    first_times = {event.turn_key: event.time for event in reversed(events) if event.time}
    # Spans come in any order, and a score may be given days after its trace.
    for event in events:
        if event.kind == "span" and event.time:
            first_times[event.turn_key] = min(first_times[event.turn_key], event.time)
    first_times |= dict(known.select("turn_key", "time").iter_rows())
    first_days = dict(known.select("turn_key", "day").iter_rows())
    now = datetime.now(UTC)
    kept, times, days, revised, stamps = [], [], [], [], list[datetime]()
    for event in events:
        if (event.turn_key, event.record_hash) in hashes:
            continue
        hashes.add((event.turn_key, event.record_hash))
        # A tick apart, the turns of a transcript with no time stay in order.
        stamps.append(now + TICK * len(stamps) if event.transcript_place else now)
        first_time = first_times.setdefault(event.turn_key, stamps[-1])
        kept.append(event)
        times.append(event.time or first_time)
        days.append(first_days.get(event.turn_key, first_time.date()))
        revised.append((event.turn_key, event.part_id) in parts)
        parts.add((event.turn_key, event.part_id))
    if not kept:
        return RAW_EVENTS.empty()

    columns: dict[str, Sequence[Any]] = dict(zip(COLUMNS, zip(*kept, strict=True), strict=False))
    bodies = columns["body"]
    compress = zstandard.ZstdCompressor(level=1).compress
    columns |= {"body": [*map(compress, bodies)], "size": [*map(len, bodies)]}
    columns |= {"time": times, "day": days, "is_revision": revised, "ingested_at": stamps}
    rows = RAW_EVENTS.frame(columns)
    return RAW_EVENTS.conform(rows.with_columns(position=pl.int_range(pl.len()), batch=0))


def count_rows(events: Sequence[Event], rows: pl.DataFrame) -> dict[str, int]:
    """What became of the events, given the rows that `new_rows` made of them."""
    revisions = int(rows["is_revision"].sum())
    return {
        "added": rows.height - revisions,
        "revisions": revisions,
        "duplicates": len(events) - rows.height,
    }
