"""Events and rejections from any source, gathered into bounded batches."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

import msgspec

from quality_pipeline.config import Field, InputSettings
from quality_pipeline.errors import describe
from quality_pipeline.formats.containers.entries import Entry
from quality_pipeline.formats.registry import UnknownFormatError, read_records
from quality_pipeline.formats.traces.echoes import EchoError
from quality_pipeline.ingest.event import Event
from quality_pipeline.ingest.events import FutureRecordError, make_event
from quality_pipeline.ingest.transcripts.sendings import after, follows
from quality_pipeline.ingest.transcripts.times import with_readable_times
from quality_pipeline.records import Json
from quality_pipeline.warehouse.delta import BATCH_BYTES, BATCH_ROWS

REJECTED_TEXT_BYTES = 10_000


class Rejection(NamedTuple):
    source: str
    line: int
    reason: str
    text: str
    is_unknown_format: bool = False
    retry_day: date | None = None  # when a record from the future can be taken


@dataclass
class Batch:
    events: list[Event] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)
    started: dict[str, int] = field(default_factory=dict)  # sources, and the line read first
    file_cursors: list[Json] = field(default_factory=list)  # of the files that it finishes
    source_cursors: list[Json] = field(default_factory=list)  # how far it takes SQL sources
    size: int = 0

    def add(self, found: Event | Rejection) -> None:
        if isinstance(found, Event):
            self.events.append(found)
            self.size += len(found.body)
        else:
            self.rejections.append(found)
            self.size += len(found.text)

    def is_continued_by(self, found: Event | Rejection) -> bool:
        """A transcript is compared with the stored one as a whole, so no batch ends inside it."""
        return isinstance(found, Event) and bool(self.events) and follows(found, self.events[-1])

    @property
    def is_full(self) -> bool:
        entries = len(self.events) + len(self.rejections) + len(self.file_cursors)
        return self.size >= BATCH_BYTES or entries >= BATCH_ROWS


def events_of(
    entry: Entry,
    source: str,
    settings: InputSettings,
    columns: Mapping[Field, str],
    on_echo: Callable[[], None] = lambda: None,
) -> Iterator[Event | Rejection]:
    """Whatever one record does, the rest go on. One that has only our own scores gives nothing."""
    try:
        if isinstance(entry.value, Exception):
            raise entry.value
        records = with_readable_times(read_records(entry.value, columns), settings)
    except EchoError:
        on_echo()
        return
    except Exception as error:
        yield _rejection(entry, source, error)
        return
    event, is_told = None, False
    for record in records:
        try:
            made = make_event(record, source, entry.line, settings)
            event = after(made, event) if record.place else made
            former_key = record.former_key or entry.former_key
            yield event._replace(former_key=former_key) if former_key else event
        except Exception as error:
            if not (is_told and record.place):  # a transcript is one record to its sender
                yield _rejection(entry, source, error)
            is_told = True


def _rejection(entry: Entry, source: str, error: Exception) -> Rejection:
    text = entry.text
    if not text and not isinstance(entry.value, Exception):
        text = msgspec.json.encode(entry.value, enc_hook=str)
    return Rejection(
        source,
        entry.line,
        describe(error),
        text[:REJECTED_TEXT_BYTES].decode(errors="replace").rstrip().replace("\0", ""),
        isinstance(error, UnknownFormatError),
        error.day if isinstance(error, FutureRecordError) else None,
    )
