"""The work that keeps the stores small, and their contents no older than they may be."""

from collections import Counter
from datetime import UTC, datetime, timedelta

from quality_pipeline.errors import QualityError
from quality_pipeline.ingest.spool import empty_spool, posted_files
from quality_pipeline.privacy.erasure import finish_erasures, one_cleaner
from quality_pipeline.privacy.upkeep.expiry import expire
from quality_pipeline.privacy.upkeep.pruning import prune, prune_history
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse import catalogue, cleaning
from quality_pipeline.warehouse.files import FIGURES_FOLDER
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.shard_results import SHARD_FOLDER

# How long a reader may need a replaced file. Under a day, so that the next night deletes it.
GRACE = timedelta(hours=20)
SWEEP_EVERY = timedelta(hours=1)
# Every run looks at each file in incoming/.
MOST_POSTED_FILES = 100

_SWEPT = "swept"


def upkeep(project: Project, progress: Progress, *, at_once: bool = False) -> Counter[str]:
    """What was done, in counts. `at_once` gives readers no grace."""
    finish_erasures(project, progress)
    with one_cleaner(project):
        now = datetime.now(UTC)
        unused_since = None if at_once else now - GRACE
        done = Counter(posted_files_deleted=empty_spool(project, now - GRACE))
        done.update(expire(project, now.date(), progress))
        done.update(state_rows_pruned=prune(project, now))
        for table in catalogue.TABLES:
            if project.open(table).marks:
                done.update(files_compacted=cleaning.compact(project, table))
                done.update(files_deleted=cleaning.vacuum(project, table, unused_since))
                cleaning.checkpoint(project, table)
                done.update(log_files_deleted=cleaning.trim_log(project, table, now - GRACE))
        done.update(files_deleted=cleaning.empty_folder(project, SHARD_FOLDER, unused_since))
        done.update(files_deleted=cleaning.empty_folder(project, FIGURES_FOLDER))
    return done


def sweep_if_due(project: Project, progress: Progress) -> None:
    """Deletes what runs leave behind. Runs do so themselves, as there may be no nightly upkeep."""
    now, last = datetime.now(UTC), project.last_heartbeat(_SWEPT)
    if last is None:
        project.record_heartbeat(_SWEPT)
    is_time = last is not None and now - last >= SWEEP_EVERY
    if not is_time and len(posted_files(project)) < MOST_POSTED_FILES:
        return
    with project.exclusive("cleaning", 0) as is_ours:
        try:
            if is_ours:
                empty_spool(project, now - GRACE)
            if is_ours and is_time:
                project.record_heartbeat(_SWEPT)
                _sweep_stores(project, now)
        except (QualityError, OSError) as error:  # new data matters more
            progress.notes.append(f"Deleting unused files is left to a later run: {error}")


def _sweep_stores(project: Project, now: datetime) -> None:
    prune_history(project, now)
    for table in catalogue.TABLES:
        if project.open(table).marks:
            cleaning.vacuum(project, table, now - GRACE)
    cleaning.empty_folder(project, SHARD_FOLDER, now - GRACE)
