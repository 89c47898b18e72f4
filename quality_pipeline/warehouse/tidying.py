"""Keeps a table's files few and its log short as work goes, so that small runs slow nothing."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import takewhile

from quality_pipeline.errors import QualityError
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse import cleaning
from quality_pipeline.warehouse.delta import BATCH_BYTES, LOG_COMMITS, ConflictError, StoredTable
from quality_pipeline.warehouse.erasure_conflicts import yielding_to_erasure
from quality_pipeline.warehouse.project import Project

SWEEP_EVERY = timedelta(hours=1)
SWEPT = "swept"  # its heartbeat
FILES_A_MERGE = 4
# A higher ratio leaves fewer files to read, and rewrites more bytes.
_SIZE_RATIO = 3


def tidy(project: Project, stored: StoredTable, progress: Progress) -> None:
    """Merges files and trims the log, if either is due. It changes no row and no day mark.

    What fails here is due again at the next run, so it never stops this one.
    """
    try:
        with suppress(ConflictError):
            _merge_crowded_days(project, stored)
        if stored.version - stored.trimmed_at >= LOG_COMMITS:
            with suppress(ConflictError):
                cleaning.shorten_log(project, stored)
    except QualityError as error:
        progress.notes.append(f"Tidying {stored.table.name} is left to the next run: {error}")


def is_sweep_due(project: Project) -> bool:
    """Whether a run should delete the files that earlier ones have replaced."""
    last = project.last_heartbeat(SWEPT)
    return last is not None and datetime.now(UTC) - last >= SWEEP_EVERY


def files_to_merge(sizes: Sequence[int]) -> Sequence[int]:
    """Of a day's file sizes, newest first, those of the files that are due to become one.

    A file joins in only when the newer ones together have reached a share of its size. So a day's
    files, and the times that a row is rewritten, grow with the logarithm of the day's size.
    """
    newer = count = 0
    for position, size in enumerate(takewhile(lambda size: size <= BATCH_BYTES // 2, sizes), 1):
        if size <= _SIZE_RATIO * newer:
            count = position
        newer += size
    return sizes[:count] if count >= FILES_A_MERGE else []


def _merge_crowded_days(project: Project, stored: StoredTable) -> None:
    due = {day: sum(files_to_merge(sizes)) for day, sizes in stored.file_sizes().items()}
    if days := [day for day in due if due[day]]:
        # The next older file is larger than these together, so the limit leaves it alone.
        with yielding_to_erasure(project, stored):
            cleaning.merge_files(project, stored.table, days, min(max(due.values()), BATCH_BYTES))
