"""Finds the turns that tombstones cover, from hashes alone, so that an erasure can resume."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec
import polars as pl

from quality_pipeline.errors import RecordError
from quality_pipeline.formats.registry import read_records
from quality_pipeline.ingest.admission import record_tombstones
from quality_pipeline.ingest.events import make_event
from quality_pipeline.ingest.owners import OWNER_COLUMNS, owners, signals_naming, tombstones_for
from quality_pipeline.records import KEY_PREFIX
from quality_pipeline.warehouse import tombstones
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS, RAW_EVENTS
from quality_pipeline.warehouse.delta import StoredTable
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import REJECTED_RECORDS


class ErasureScope:
    """The tombstones of one erasure."""

    def __init__(self, hashes: Iterable[str]) -> None:
        self.hashes = {*hashes}
        changed = tombstones.edited_keys(self.hashes)
        self.conversations = {key for key in changed if key.startswith(KEY_PREFIX)}  # that lose one
        self.edited = changed - self.conversations  # turns that repeat an erased one
        self.look_up = tombstones.listed_lookup(self.hashes)

    def has_turn(self, app: str | None, turn_id: str) -> bool:
        """With the app None, in any app."""
        named = (
            tombstones.turn_reference(app, turn_id),
            tombstones.subject("turn_id", None, turn_id),
        )
        return not self.hashes.isdisjoint(named)

    def has_user(self, app: str, user_id: str) -> bool:
        return any(tombstones.subject("user_id", of, user_id) in self.hashes for of in (app, None))

    def has_session(self, app: str | None, session_id: str) -> bool:
        """Whether the erasure names it. With the app None, in any app."""
        named = [tombstones.subject("session_id", of, session_id) for of in (app, None)]
        named += [tombstones.mention(session_id)] if app is None else []
        return not self.hashes.isdisjoint(named)


def with_their_turns(project: Project, scope: ErasureScope) -> ErasureScope:
    """Adds the tombstones of each stored turn that these cover."""
    found = {*scope.hashes}
    # One version for both searches, or each would miss what a run extracts between them.
    extracted = project.open(EXTRACTED_TURNS)
    turns = [extracted.scan().select(OWNER_COLUMNS).collect()]
    for events in _unextracted(extracted, project.open(RAW_EVENTS)):
        turns.append(owners(events, project.settings))
        found |= signals_naming(events, scope.look_up)
    for hashes in tombstones_for(pl.concat(turns), scope.look_up, any_time=True).values():
        found.update(hashes)
    found |= record_tombstones(project.open(RAW_EVENTS), found)
    return ErasureScope({*found, *_rejected_keys(project, scope)})


def _unextracted(extracted: StoredTable, raw: StoredTable) -> Iterator[pl.DataFrame]:
    """The records that `extracted_turns` says nothing of: unread, replaced, or of no turn."""
    for days in raw.day_groups(raw.marks):
        reached = {day: extracted.marks[day].reached for day in days if day in extracted.marks}
        read_to = pl.col("day").replace_strict(reached, default=0, return_dtype=pl.Int64)
        known = extracted.scan(days).select("turn_key").collect()["turn_key"].implode()
        is_news = pl.col("is_revision") | (pl.col("batch") > read_to)
        events = raw.scan(days).select("turn_key", "day", "batch", "size", "is_revision").collect()
        is_wanted = is_news.any().over("turn_key") | ~pl.col("turn_key").is_in(known)
        for rows in raw.fetch(events.filter(is_wanted, pl.col("size") > 0)):
            yield rows.sort("batch", "position")


def _rejected_keys(project: Project, scope: ErasureScope) -> Iterator[str]:
    """A record that was set aside for lying in the future would be taken when its day comes."""
    future = REJECTED_RECORDS.select().where(REJECTED_RECORDS.c.reason.startswith("dated in the"))
    for row in project.state.read(future):
        with suppress(RecordError, msgspec.DecodeError):
            for record in read_records(msgspec.json.decode(row.text), project.settings.columns):
                event = make_event(record._replace(time=None), "", 0, project.settings.input)
                if scope.look_up(tombstones.mentions_in(event.body.decode())):
                    yield event.turn_key
