"""The context recorder's store as a source. It forgets old samples, and `raw_events` does not."""

import sqlite3
from collections.abc import Iterator
from datetime import UTC, datetime

from quality_pipeline.digests import digest
from quality_pipeline.ingest.batches import Batch
from quality_pipeline.ingest.event import Event
from quality_pipeline.ingest.news import RECORDER_SOURCE, recorder_cursor
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.delta import BATCH_ROWS
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.sample_store import SAMPLE_KIND, SampleStore, StoredSample


def read_recorded_samples(project: Project, progress: Progress) -> Iterator[Batch]:
    store, after = SampleStore(project.directory), recorder_cursor(project)
    try:
        while samples := store.read(after, BATCH_ROWS):
            after = samples[-1].id
            cursor = {"name": RECORDER_SOURCE, "position": after, "read_at": datetime.now(UTC)}
            yield Batch([*map(_event, samples)], source_cursors=[cursor])
    except sqlite3.Error as error:
        progress.notes.append(f"{store.path} cannot be read ({error}). It is safe to delete.")


def _event(stored: StoredSample) -> Event:
    key = digest(SAMPLE_KIND, stored.id)
    return Event(
        event_id=stored.id,
        part_id=None,
        app=None,
        time=datetime.fromtimestamp(stored.time, UTC),
        source=RECORDER_SOURCE,
        line=0,
        kind=SAMPLE_KIND,
        format="context samples",
        makes_turn=False,
        turn_key=key,
        record_hash=key,
        transcript_place=None,
        body=stored.sample.encode(),
    )
