"""Files to `raw_events`."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

from quality_pipeline.ingest.admission import admit, withhold, without_erased_records
from quality_pipeline.ingest.batches import Batch
from quality_pipeline.ingest.databases import read_sources
from quality_pipeline.ingest.discovery import find_files
from quality_pipeline.ingest.events import count_rows, new_rows
from quality_pipeline.ingest.log_files import read_batches
from quality_pipeline.ingest.news import report_unchanged, survey_input
from quality_pipeline.ingest.recorded_samples import read_recorded_samples
from quality_pipeline.ingest.repair import remove_former_turns, repair_stored_keys
from quality_pipeline.ingest.shared_ids import with_own_ids
from quality_pipeline.ingest.stored_traces import recheck_stored_traces
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.catalogue import RAW_EVENTS
from quality_pipeline.warehouse.delta import ConflictError, contended_attempts
from quality_pipeline.warehouse.erasure_conflicts import yielding_to_erasure
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state import upsert
from quality_pipeline.warehouse.state_tables import (
    INGESTS,
    REJECTED_RECORDS,
    SOURCE_CURSORS,
    SOURCE_FILES,
)


def ingest(project: Project, paths: Sequence[Path], progress: Progress) -> None:
    """Store what is new in `incoming/`, the paths and the SQL sources."""
    repair_stored_keys(project, lambda batch: store_batches(project, [batch], progress), progress)
    recheck_stored_traces(project)
    store_batches(project, unread_batches(project, paths, progress), progress)


def store_batches(project: Project, batches: Iterable[Batch], progress: Progress) -> None:
    for batch in batches:
        counts = _store(project, batch, progress)
        remove_former_turns(project, batch.events)
        # After the commit: a kill in between means only that the records are read again.
        _record(project, batch, counts)
        progress.counts.update(counts)


def unread_batches(project: Project, paths: Sequence[Path], progress: Progress) -> Iterator[Batch]:
    found = survey_input(project, named := find_files(paths))
    report_unchanged(found, named, progress)
    yield from read_batches(found.changed, project.settings, progress)
    yield from read_sources(project, progress)
    yield from read_recorded_samples(project, progress)


def _store(project: Project, batch: Batch, progress: Progress) -> dict[str, int]:
    for _ in contended_attempts(RAW_EVENTS):
        stored = project.open(RAW_EVENTS)
        try:
            with yielding_to_erasure(project, stored):
                unerased = without_erased_records(project, batch.events)
                placed = with_own_ids(unerased, stored.scan())
                new = new_rows(placed.events, stored.scan())
                rows, kept_out = admit(project, stored, new, placed.events)
                if rows.height:
                    stored.commit(rows, exclusive=True)  # a twin of a record may be on any day
            break
        except ConflictError:
            continue
    kept_out["erased"] += len(batch.events) - len(unerased)
    progress.counts.update({why: count for why, count in kept_out.items() if count})
    batch.rejections += placed.unpaired
    placed.report(progress)
    return count_rows(placed.events, rows) | {"duplicates": len(placed.events) - new.height}


def _record(project: Project, batch: Batch, counts: dict[str, int]) -> None:
    now, rejected = datetime.now(UTC), REJECTED_RECORDS.c
    with project.state.transaction() as connection:
        if batch.started:
            connection.execute(
                REJECTED_RECORDS.delete().where(
                    rejected.source == sa.bindparam("path"), rejected.line >= sa.bindparam("first")
                ),
                [{"path": source, "first": line} for source, line in batch.started.items()],
            )
        rows = [
            {"source": r.source, "line": r.line, "reason": r.reason, "text": r.text, "time": now}
            for r in batch.rejections
        ]
        withhold(connection, rows, batch.file_cursors)
        upsert(connection, REJECTED_RECORDS, rows)
        upsert(connection, SOURCE_FILES, batch.file_cursors)
        upsert(connection, SOURCE_CURSORS, batch.source_cursors)
        connection.execute(
            INGESTS.insert().values(time=now, rejected=len(batch.rejections), **counts)
        )
