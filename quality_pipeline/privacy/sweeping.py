"""Deletes what runs leave behind. Runs do so themselves, as there may be no nightly upkeep."""

from datetime import UTC, datetime, timedelta

from quality_pipeline.errors import QualityError
from quality_pipeline.ingest.spool import empty_spool, posted_files
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse import catalogue, cleaning
from quality_pipeline.warehouse.files import FIGURES_FOLDER
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.shard_results import SHARD_FOLDER
from quality_pipeline.warehouse.tidying import SWEPT, is_sweep_due

# How long a reader may need a replaced file. Under a day, so that the next night deletes it.
GRACE = timedelta(hours=20)
# Every run looks at each file in incoming/.
MOST_POSTED_FILES = 100


def sweep_if_due(project: Project, progress: Progress) -> None:
    """Sweeps the stores once an hour, and the posted files also when there are many."""
    now, is_time = datetime.now(UTC), is_sweep_due(project)
    if not project.last_heartbeat(SWEPT):
        project.record_heartbeat(SWEPT)
    if not is_time and len(posted_files(project)) < MOST_POSTED_FILES:
        return
    with project.exclusive("cleaning", 0) as is_ours:
        try:
            if is_ours:
                empty_spool(project, now - GRACE)
            if is_ours and is_time:
                project.record_heartbeat(SWEPT)
                _sweep_stores(project, now)
        except (QualityError, OSError) as error:  # new data matters more
            progress.notes.append(f"Deleting unused files is left to a later run: {error}")


def _sweep_stores(project: Project, now: datetime) -> None:
    from quality_pipeline.privacy.upkeep.pruning import prune_history  # slow to import

    prune_history(project, now)
    for table in catalogue.TABLES:
        if project.open(table).marks:
            cleaning.vacuum(project, table, now - GRACE)
    for folder in (SHARD_FOLDER, FIGURES_FOLDER):
        cleaning.empty_folder(project, folder, now - GRACE)
