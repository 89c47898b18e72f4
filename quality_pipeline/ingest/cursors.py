"""Which files have been read, so that an unchanged one is not read again."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa

from quality_pipeline.digests import digest
from quality_pipeline.ingest.discovery import InputFile, walk
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import SOURCE_FILES

FILES_PER_LOOK = 5_000

_READING_REVISION = 2  # raise it when a file that was refused can now be read


class ChangedFile(NamedTuple):
    file: InputFile
    size: int
    signature: str = ""  # taken before the file is read
    earlier: sa.Row[Any] | None = None  # its cursor
    has_only_grown: bool = False  # as far as its size and the settings tell


class Survey(NamedTuple):
    changed: list[ChangedFile]
    unchanged: dict[InputFile, sa.Row[Any]]


def as_new(files: Sequence[InputFile]) -> list[ChangedFile]:
    return [ChangedFile(file, _stamp(file.path)[0]) for file in files]


def survey(project: Project, files: Sequence[InputFile]) -> Survey:
    found = Survey([], {})
    today = datetime.now(UTC).date()
    # Other settings, or a newer release, can make a rejected line usable.
    reader = digest(_READING_REVISION, project.settings.input, project.settings.columns)[:12]
    for start in range(0, len(files), FILES_PER_LOOK):
        part = {file.source: file for file in files[start : start + FILES_PER_LOOK]}
        query = SOURCE_FILES.select().where(SOURCE_FILES.c.path.in_(part))
        cursors = {row.path: row for row in project.state.read(query)}
        for source, file in part.items():
            (size, changed_at), cursor = _stamp(file.path), cursors.get(source)
            signature = f"{reader} {size} {changed_at}"
            if cursor is None or (cursor.retry_day and cursor.retry_day <= today):
                found.changed.append(ChangedFile(file, size, signature, cursor))
            elif cursor.signature == signature:
                found.unchanged[file] = cursor
            else:
                old_reader, old_size, _ = cursor.signature.split(" ", 2)
                has_grown = old_reader == reader and size > int(old_size)
                found.changed.append(ChangedFile(file, size, signature, cursor, has_grown))
    return found


def look_for_input(project: Project, after: str) -> tuple[list[Path], str]:
    """Those of the next few files in `incoming/` that are unread, and where to look next."""
    names = sorted(walk(project.incoming))
    start = bisect_right(names, after)
    part = names[start : start + FILES_PER_LOOK]
    changed = survey(project, [InputFile(Path(name), named=False) for name in part]).changed
    following = part[-1] if start + len(part) < len(names) else ""
    return [found.file.path for found in changed], following


def _stamp(path: Path) -> tuple[int, str]:
    try:
        status = path.stat()
    except OSError:
        return 0, "unreadable"
    return status.st_size, f"{status.st_mtime_ns} {status.st_ctime_ns}"
