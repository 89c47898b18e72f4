"""What every run begins with: new records, new ratings and scores, and unfinished upkeep."""

from collections.abc import Sequence
from pathlib import Path

from quality_pipeline.ingest.stage import ingest
from quality_pipeline.privacy.sweeping import sweep_if_due
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.reported import take_up_changes
from quality_pipeline.warehouse import tombstones
from quality_pipeline.warehouse.moving import refuse_lost_warehouse
from quality_pipeline.warehouse.project import Project


def take_in(project: Project, paths: Sequence[Path], progress: Progress) -> None:
    """Stores what is new, and puts the days that it changes behind."""
    refuse_lost_warehouse(project)
    ingest(project, paths, progress)
    take_up_changes(project)
    if tombstones.unfinished(project.state):
        from quality_pipeline.privacy.erasure import finish_erasures  # slow to import

        finish_erasures(project, progress)
    sweep_if_due(project, progress)
