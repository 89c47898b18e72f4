"""Brings the figures up to date after rows have gone, without paying a judge."""

from quality_pipeline.pipeline import STAGES, days_behind
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.stage import SCORING, Planner
from quality_pipeline.warehouse.changing import touch
from quality_pipeline.warehouse.project import Project


def recompute(project: Project, progress: Progress) -> None:
    """Days on which turns wait for the judge are left for the next run to judge."""
    behind = days_behind(project)
    for stage in STAGES:
        days = behind
        if stage is SCORING:
            planner = Planner(stage.work(project, days, progress))
            waiting = {
                day
                for scorers, group, _ in planner.rounds()
                for day in planner.plan(scorers, group).due["day"]
            }
            touch(project, stage.output, waiting)
            days = [day for day in days if day not in waiting]
        stage.advance(project, days, progress)
