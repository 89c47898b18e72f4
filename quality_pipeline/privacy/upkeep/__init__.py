"""The work that keeps the stores small, and their contents no older than they may be."""

from collections import Counter
from datetime import UTC, datetime

from quality_pipeline.ingest.spool import empty_spool
from quality_pipeline.privacy.erasure import finish_erasures, one_cleaner
from quality_pipeline.privacy.sweeping import GRACE
from quality_pipeline.privacy.upkeep.expiry import expire
from quality_pipeline.privacy.upkeep.pruning import prune
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse import catalogue, cleaning
from quality_pipeline.warehouse.files import FIGURES_FOLDER
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.shard_results import SHARD_FOLDER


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
