"""Empties `incoming/posted/`, our own copy of what came over HTTP."""

import os
from contextlib import suppress
from datetime import UTC, datetime

import sqlalchemy as sa

from quality_pipeline.ingest.cursors import survey
from quality_pipeline.ingest.discovery import InputFile, folder_files
from quality_pipeline.ingest.log_files import read_batches
from quality_pipeline.ingest.posted import POSTED_FOLDER
from quality_pipeline.ingest.stage import store_batches
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse import tombstones
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import SOURCE_FILES

_OUR_NAMES = "[0-9]" * 4 + "-*/" + "[0-9]" * 12 + "-*"


def posted_files(project: Project) -> list[InputFile]:
    files = folder_files(project.incoming / POSTED_FOLDER)
    return [file for file in files if file.path.match(f"{POSTED_FOLDER}/{_OUR_NAMES}.jsonl")]


def store_posted(project: Project, progress: Progress) -> None:
    unread = survey(project, posted_files(project)).changed
    store_batches(project, read_batches(unread, project.settings, progress), progress)


def empty_spool(project: Project, unused_since: datetime | None = None) -> int:
    """Deletes the files that are stored, and half-written ones. Gives their number."""
    read = survey(project, posted_files(project)).unchanged
    # A record that is dated tomorrow waits in its file.
    done = [file for file, cursor in read.items() if not cursor.retry_day]
    if done:
        os.sync()  # Delta does not wait for the disk, and senders were told that it is kept
        for file in done:
            file.path.unlink(missing_ok=True)
        with project.state.transaction() as connection:
            cursor = SOURCE_FILES.delete().where(SOURCE_FILES.c.path == sa.bindparam("source"))
            connection.execute(cursor, [{"source": file.source} for file in done])
    folder, cut_short = project.incoming / POSTED_FOLDER, 0
    for path in folder.glob(f"{_OUR_NAMES}.partial"):
        with suppress(FileNotFoundError):
            if unused_since is None or path.stat().st_mtime <= unused_since.timestamp():
                path.unlink()
                cut_short += 1
    for day in folder.glob("[0-9]*"):
        if day.name < f"{datetime.now(UTC):%Y-%m-%d}":
            with suppress(OSError):  # it is not empty
                day.rmdir()
    return len(done) + cut_short


def drop_waiting_lines(project: Project, look_up: tombstones.Lookup) -> None:
    """From the files that stay, the lines that name an erased id."""
    for path in (file.path for file in survey(project, posted_files(project)).unchanged):
        lines = path.read_bytes().splitlines(keepends=True)
        kept = [line for line in lines if not look_up(tombstones.mentions_in(line.decode()))]
        if kept != lines:
            partial = path.with_suffix(".partial")
            partial.write_bytes(b"".join(kept))
            partial.replace(path)
