"""Whether there is anything to ingest. It imports no reader, so that asking is quick."""

import sqlite3
from collections.abc import Sequence

import sqlalchemy as sa

from quality_pipeline.ingest.cursors import Survey, survey
from quality_pipeline.ingest.discovery import InputFile, folder_files
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.sample_store import SampleStore
from quality_pipeline.warehouse.state_tables import SOURCE_CURSORS

RECORDER_SOURCE = "recorder:context"
KEYS_REPAIRED = "stored keys repaired"
# Raise the number when `makes_turn` gives another answer for the same span.
TRACES_RECHECKED = "stored traces rechecked 1"


def survey_input(project: Project, named: Sequence[InputFile]) -> Survey:
    """Of the files in `incoming/`, and then the named ones."""
    asked_for = {file.path for file in named}
    dropped = [file for file in folder_files(project.incoming) if file.path not in asked_for]
    return survey(project, [*dropped, *named])


def report_unchanged(found: Survey, named: Sequence[InputFile], progress: Progress) -> None:
    """Counts the files that were read before, and says again which of them gave nothing."""
    asked_for = {file.path for file in named}
    progress.counts["unchanged_files"] += len(found.unchanged)
    for file, cursor in found.unchanged.items():
        if cursor.problem or (file.named and not cursor.records):
            # A dropped file fails only the run that finds it, or cron would fail for ever.
            told = progress.input.unusable if file.path in asked_for else progress.notes
            told.append(f"{file.source}: {cursor.problem or 'the file holds no records'}")


def needs_repair(project: Project) -> bool:
    """Whether ingest has yet to correct what an earlier release may have stored."""
    return not all(map(project.last_heartbeat, (KEYS_REPAIRED, TRACES_RECHECKED)))


def recorder_has_news(project: Project) -> bool:
    try:
        return bool(SampleStore(project.directory).read(recorder_cursor(project), limit=1))
    except sqlite3.Error:
        return False


def recorder_cursor(project: Project) -> str:
    query = sa.select(SOURCE_CURSORS.c.position).filter_by(name=RECORDER_SOURCE)
    return next((row.position for row in project.state.read(query)), "")
