"""Brings the figures up to date after rows have gone, without paying a judge."""

from quality_pipeline.pipeline import STAGES, days_behind
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.plan import make_plan
from quality_pipeline.scoring.rejudging import stored_requests
from quality_pipeline.scoring.stage import JUDGING
from quality_pipeline.warehouse.changing import touch
from quality_pipeline.warehouse.project import Project


def recompute(project: Project, progress: Progress) -> None:
    """Days on which turns wait for the judge are left for the next run to judge."""
    behind = days_behind(project)
    for stage in STAGES:
        days = behind
        if stage is JUDGING:
            work, requests = stage.work(project, days, progress), stored_requests(project)
            waiting = {
                day
                for group in work.input.day_groups(work.targets)
                for day in make_plan(
                    work.input.scan(group), work.output.scan(group), project.settings, requests
                ).due["day"]
            }
            touch(project, stage.output, waiting)
            days = [day for day in days if day not in waiting]
        stage.advance(project, days, progress)
