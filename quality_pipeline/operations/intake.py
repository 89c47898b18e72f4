"""What every run begins with: new records, new ratings and scores, and unfinished upkeep."""

from collections.abc import Sequence
from pathlib import Path

from quality_pipeline.ingest.recorded_samples import recorder_has_news
from quality_pipeline.ingest.stage import ingest
from quality_pipeline.privacy.erasure import finish_erasures
from quality_pipeline.privacy.upkeep import sweep_if_due
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.reported import has_changes, take_up_changes
from quality_pipeline.warehouse import tombstones
from quality_pipeline.warehouse.moving import refuse_lost_warehouse
from quality_pipeline.warehouse.project import Project


def take_in(project: Project, paths: Sequence[Path], progress: Progress) -> None:
    """Stores what is new, and puts the days that it changes behind."""
    refuse_lost_warehouse(project)
    ingest(project, paths, progress)
    take_up_changes(project)
    finish_erasures(project, progress)
    sweep_if_due(project, progress)


def has_stored_news(project: Project) -> bool:
    """Whether our own stores hold work for `take_in`: samples, ratings, scores or an erasure."""
    return (
        recorder_has_news(project)
        or bool(tombstones.unfinished(project.state))
        or has_changes(project)
    )
