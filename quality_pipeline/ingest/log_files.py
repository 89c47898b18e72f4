"""Reads files into batches, each file from where it was left, setting bad records aside."""

import os
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime

from quality_pipeline.config import Settings
from quality_pipeline.errors import RecordError, describe
from quality_pipeline.formats.containers import open_container
from quality_pipeline.formats.containers.json_lines import Bookmark
from quality_pipeline.formats.containers.log_file import LogFile, open_log
from quality_pipeline.formats.registry import formats_help
from quality_pipeline.ingest.batches import Batch, Rejection, events_of
from quality_pipeline.ingest.cursors import ChangedFile
from quality_pipeline.ingest.event import Event
from quality_pipeline.progress import Progress
from quality_pipeline.records import Json
from quality_pipeline.warehouse.outages import raise_if_outage

_PROGRESS_ENTRIES = 500


def read_batches(
    files: Sequence[ChangedFile], settings: Settings, progress: Progress
) -> Iterator[Batch]:
    """Batches that span files, so that many small files share one commit."""
    progress.start("Reading", sum(changed.size for changed in files))
    batch = Batch()
    for changed in files:
        if not (changed.file.named or os.path.lexists(changed.file.path)):
            continue  # rotated away, or a posted file that another process has stored
        reading = _FileReading(changed, settings, progress)
        for found in reading.read(batch):
            if batch.is_full and not batch.is_continued_by(found):
                yield batch
                batch = Batch()
            batch.add(found)
        batch.file_cursors.append(reading.cursor())
        reading.report()
        if batch.is_full:
            yield batch
            batch = Batch()
    if batch.file_cursors:
        yield batch


class _FileReading:
    def __init__(self, changed: ChangedFile, settings: Settings, progress: Progress) -> None:
        self._changed, self._settings, self._progress = changed, settings, progress
        self._source = changed.file.source
        self._bookmark, self._fingerprint = Bookmark(), ""
        self._records = self._rejected = self._reported_bytes = 0
        self._first_rejection: Rejection | None = None
        self._retry_day: date | None = None
        self._has_echoes = False

    def read(self, batch: Batch) -> Iterator[Event | Rejection]:
        """Notes in the batch where it starts, since earlier rejections from there on lapse."""
        batch.started[self._source] = 1
        line, settings = 0, self._settings
        try:
            with open_log(self._changed.file.path) as file:
                self._resume(file)
                container = open_container(file, self._source, self._settings, self._bookmark)
                batch.started[self._source] = self._bookmark.line
                for number, entry in enumerate(container.entries, 1):
                    line = entry.line
                    for found in events_of(
                        entry, self._source, settings.input, settings.columns, self._note_echo
                    ):
                        yield self._counted(found, container.name)
                    if number % _PROGRESS_ENTRIES == 0:
                        self._advance(file.position)
                if container.can_resume:
                    self._fingerprint = file.fingerprint(self._bookmark.offset)
        except Exception as error:  # each compression and table library has error types of its own
            raise_if_outage(error)
            reason = describe(error)
            if line or not isinstance(error, RecordError):
                reason = f"cannot be read further: {reason}"
            yield self._counted(Rejection(self._source, line + 1, reason, ""), "")
        self._advance(self._changed.size)

    def cursor(self) -> Json:
        return {
            "path": self._source,
            "signature": self._changed.signature,
            "records": self._records,
            "problem": self._problem(),
            "retry_day": self._retry_day,
            "read_at": datetime.now(UTC),
            "offset": self._bookmark.offset if self._fingerprint else 0,
            "line": self._bookmark.line,
            "fingerprint": self._fingerprint,
        }

    def report(self) -> None:
        progress = self._progress
        progress.counts.update(files=1, rejected=self._rejected)
        if problem := self._problem():
            progress.input.unusable.append(f"{self._source}: {problem}")
        elif first := self._first_rejection:
            more = f" (and {self._rejected - 1:,} more)" if self._rejected > 1 else ""
            progress.notes.append(
                f"Set aside {first.source}, line {first.line}: {first.reason}{more}"
            )

    def _resume(self, file: LogFile) -> None:
        earlier = self._changed.earlier
        if earlier is None or not earlier.offset:
            return
        if file.size < earlier.offset or file.fingerprint(earlier.offset) != earlier.fingerprint:
            self._progress.notes.append(
                f"{self._source} was replaced or truncated, so it is read from its start. "
                "Its earlier records are kept."
            )
        elif self._changed.has_only_grown:
            self._bookmark = Bookmark(earlier.offset, earlier.line)
            self._records, self._retry_day = earlier.records, earlier.retry_day

    def _counted(self, found: Event | Rejection, container: str) -> Event | Rejection:
        if isinstance(found, Event):
            self._records += 1
            self._progress.input.formats[found.format, container] += 1
            self._progress.counts["undated"] += found.time is None and found.part_id is None
        else:
            self._rejected += 1
            self._first_rejection = self._first_rejection or found
            self._retry_day = min(filter(None, (self._retry_day, found.retry_day)), default=None)
        return found

    def _note_echo(self) -> None:
        self._has_echoes = True

    def _problem(self) -> str | None:
        """Why nothing in the file is usable. An empty file in a folder is a freshly rotated log."""
        if self._records or self._has_echoes:
            return None
        if first := self._first_rejection:
            known = f".\n{formats_help()}" if first.is_unknown_format else ""
            return f"no usable record; line {first.line}: {first.reason}{known}"
        return "the file holds no records" if self._changed.file.named else None

    def _advance(self, position: int) -> None:
        self._progress.advance(max(position - self._reported_bytes, 0))
        self._reported_bytes = max(position, self._reported_bytes)
