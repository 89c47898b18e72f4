"""Takes apart, once for each project, the stored turns that hold several turns' records.

Early releases gave one key to the calls of a trace, to the batches that reused a `custom_id`, and
to the rows of a table with one list for each column. They also made one turn of some rows that
are now read as a transcript or a trace; that turn goes when its row is read again.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

import msgspec
import polars as pl
import zstandard

from quality_pipeline.config import Settings
from quality_pipeline.errors import RecordError
from quality_pipeline.formats.containers.entries import Entry
from quality_pipeline.formats.containers.json_tables import table_rows
from quality_pipeline.ingest.batches import Batch, events_of
from quality_pipeline.ingest.event import Event, stored_events
from quality_pipeline.ingest.events import has_shared_id
from quality_pipeline.ingest.news import KEYS_REPAIRED
from quality_pipeline.ingest.shared_ids import SUFFIX, SharedId, renamed
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.catalogue import JUDGED_SCORES, RAW_EVENTS
from quality_pipeline.warehouse.changing import change, keyed
from quality_pipeline.warehouse.delta import StoredTable, among, among_turns
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import JUDGE_REPLIES

_MAY_BE_TABLE = re.compile(rb'"(?:answer|request)":\[')
_EMPTY = b"{}"
_IS_WHOLE_TURN = pl.col("kind").is_in(["turn", "event"])


def repair_stored_keys(
    project: Project, store: Callable[[Batch], None], progress: Progress
) -> None:
    """Records are stored under their own keys before they are removed, so a kill loses nothing."""
    if project.last_heartbeat(KEYS_REPAIRED):
        return
    repaired = mixed = 0
    for rows in _suspects(project.open(RAW_EVENTS)):
        batch, leaving, tables = Batch(), list[Event](), set[str]()
        for events, commits in _turns(rows):
            if len(events) > 1 and _shares_id(events[-1]):
                moved = _of_other_turns(events, commits)
                mixed += moved is None
                batch.events += (renamed(*move) for move in (moved or {}).items())
                leaving += moved or ()
            elif _add_rows(events[-1], batch, project.settings):
                leaving.append(events[-1])
                tables.add(events[-1].turn_key)
        if leaving:
            store(batch)
            _drop_scores({event.turn_key for event in leaving}, tables, project)
            _remove(leaving, project)
            repaired += len({event.turn_key for event in leaving})
    if repaired:
        progress.notes.append(f"Stored turns that held several, and were split: {repaired:,}.")
    if mixed:
        progress.notes.append(
            f"Stored turns whose custom_id several batches used: {mixed:,}. Nothing tells which "
            "answer belongs to which question, so they stay as they are, and may be mismatched."
        )
    project.record_heartbeat(KEYS_REPAIRED)


def remove_former_turns(project: Project, events: Sequence[Event]) -> None:
    """Removes what an earlier release made of the rows that these stored events come from."""
    keys = {e.former_key for e in events if e.former_key and e.kind in ("transcript", "span")}
    if not keys:
        return
    rows = keyed(project.open(RAW_EVENTS), keys).filter("makes_turn", pl.col("size") > 0)
    if former := stored_events(rows.filter(_IS_WHOLE_TURN).drop("body").collect()):
        keys = {event.turn_key for event in former}
        _drop_scores(keys, keys, project)
        _remove(former, project)


def _suspects(raw: StoredTable) -> Iterator[pl.DataFrame]:
    for days in raw.day_groups([day for day, mark in raw.marks.items() if not mark.sealed]):
        records = raw.scan(days).filter(_IS_WHOLE_TURN, pl.col("size") > 0)
        yield from raw.fetch(records.select("turn_key", "day", "batch", "size").collect())


def _turns(rows: pl.DataFrame) -> Iterator[tuple[list[Event], list[int]]]:
    """Each turn's records, oldest first, and the commit that brought each."""
    turns: dict[str, tuple[list[Event], list[int]]] = {}
    for event, commit in zip(stored_events(rows), rows["batch"].sort(), strict=True):
        events, commits = turns.setdefault(event.turn_key, ([], []))
        events.append(event)
        commits.append(commit)
    return iter(turns.values())


def _shares_id(event: Event) -> bool:
    fields = msgspec.json.decode(event.body)
    return has_shared_id(event.kind, event.part_id, fields) and not re.search(
        SUFFIX, event.event_id
    )


def _of_other_turns(events: list[Event], commits: list[int]) -> dict[Event, str] | None:
    """The records to move, with their new turn ids. None if a batch's cannot be paired.

    The key stays with the answer that was last, since its score and ratings are about that one.
    """
    turns = SharedId(events[0].event_id)
    for _, together in groupby(zip(commits, events, strict=True), lambda pair: pair[0]):
        if turns.take([event for _, event in together]):
            return None
    last = next((e for e in reversed(events) if e.part_id != "request"), events[-1])
    moved: dict[Event, str] = {}
    for turn_id, records in turns.records.items():
        if turn_id != turns.homes[last]:
            first = next((e for e in records if e.part_id != "response"), records[0])
            name = turns.suffixed_id(first) if turn_id == turns.logged_id else turn_id
            moved |= dict.fromkeys(records, name)
    return moved


def _add_rows(event: Event, batch: Batch, settings: Settings) -> bool:
    """Adds the record's rows to the batch, if it is a table."""
    try:
        is_likely = _MAY_BE_TABLE.search(event.body)
        rows = table_rows(msgspec.json.decode(event.body), {}) if is_likely else None
    except RecordError:
        return False
    for row in rows or ():
        for found in events_of(Entry(event.line, row), event.source, settings.input, {}):
            if isinstance(found, Event):
                found = found._replace(time=found.time or event.time, format=event.format)
            batch.add(found)
    return bool(rows)


def _remove(events: list[Event], project: Project) -> None:
    """Writes their turns again without them, which makes the later stages take those up again."""
    keys, hashes = {event.turn_key for event in events}, {event.record_hash for event in events}
    stays, key = ~pl.col("record_hash").is_in([*hashes]), pl.col("turn_key")
    is_in_day = pl.col("time").dt.date() == pl.col("day")

    def commit(raw: StoredTable) -> None:
        rows = raw.scan().filter(key.is_in([*keys])).collect().sort("batch", "position")
        # A turn that has no record left keeps an empty one, which tells extraction to drop it.
        emptied = rows.filter(~stays.any().over(key), key.is_first_distinct()).with_columns(
            body=pl.lit(zstandard.compress(_EMPTY)), size=len(_EMPTY), makes_turn=False
        )
        kept = rows.with_columns(
            time=pl.when(is_in_day).then("time").otherwise(pl.first("time").over(key))
        ).filter(stays)
        rows = pl.concat(map(RAW_EVENTS.conform, (kept, emptied))).with_columns(
            position=pl.int_range(pl.len()),
            is_revision=~pl.struct("turn_key", "part_id").is_first_distinct(),
        )
        if rows.height:
            old = among_turns(rows["day"].unique(), keys)
            raw.commit(rows, replace=old, exclusive=True)

    change(project, RAW_EVENTS, commit)


def _drop_scores(keys: set[str], tables: set[str], project: Project) -> None:
    """Those that quote the turns which move out, since erasing these would not reach them."""
    key, content = pl.col("turn_key"), pl.col("content_hash")
    is_current = (content == content.sort_by("batch").last().over(key)) & ~key.is_in([*tables])

    def commit(scores: StoredTable) -> None:
        rows = scores.scan().filter(key.is_in([*keys]), content.is_not_null())
        rows = rows.select("turn_key", "content_hash", "batch").with_columns(is_current=is_current)
        stale = rows.filter(~pl.col("is_current").any().over(content)).collect()["content_hash"]
        if stale.len():
            old = f"{among('turn_key', keys)} and {among('content_hash', stale.unique())}"
            scores.commit(JUDGED_SCORES.empty(), replace=old, exclusive=True)

    change(project, JUDGED_SCORES, commit)
    with project.state.transaction() as connection:
        connection.execute(JUDGE_REPLIES.delete().where(JUDGE_REPLIES.c.turn_key.in_(tables)))
