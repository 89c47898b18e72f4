"""Records that came over HTTP, kept as JSON Lines under `incoming/posted/` for ingest to read."""

import os
import secrets
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from quality_pipeline.config import Settings
from quality_pipeline.errors import QualityError
from quality_pipeline.formats.containers import entries
from quality_pipeline.ingest.batches import Rejection, events_of
from quality_pipeline.warehouse.project import Project

POSTED_FOLDER = "posted"


def line_for(value: object, settings: Settings) -> bytes | Rejection:
    """The value as a line that ingest will take, or why it would be set aside."""
    entry = entries.Entry(1, value)
    line = b"" if isinstance(value, Exception) else msgspec.json.encode(value)
    if len(line) > entries.MAX_RECORD_BYTES:
        entry = entries.oversized(1)
    # A sender's clock may run ahead at midnight. Ingest takes such a record when its day comes.
    tomorrow = datetime.now(UTC).date() + timedelta(days=1)
    for found in events_of(entry, POSTED_FOLDER, settings.input, settings.columns):
        if isinstance(found, Rejection) and found.retry_day != tomorrow:
            return found
    return line


def keep_lines(project: Project, lines: Sequence[bytes]) -> None:
    """On return the file survives a power cut. Ingest never sees half of it."""
    now = datetime.now(UTC)
    folder = project.incoming / POSTED_FOLDER / f"{now:%Y-%m-%d}"
    # Files are read by name, and the last revision of a turn must be read last.
    path = folder / f"{now:%H%M%S%f}-{secrets.token_hex(4)}.jsonl"
    partial = path.with_suffix(".partial")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as file:
            file.writelines(line + b"\n" for line in lines)
            file.flush()
            os.fsync(file.fileno())
        partial.rename(path)
        _sync_folders([folder, folder.parent, project.incoming, project.directory])
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise QualityError(f"the data could not be stored: {error.strerror}.") from error


def _sync_folders(folders: Iterable[Path]) -> None:
    for folder in folders:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
