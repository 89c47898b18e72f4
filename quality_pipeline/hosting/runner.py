"""`quality run`. Dagster is slow to import, so it is loaded only when there is work for it."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from quality_pipeline.ingest.discovery import find_files
from quality_pipeline.ingest.news import needs_repair, report_unchanged, survey_input
from quality_pipeline.llm_state import LlmState
from quality_pipeline.monitor.watch import watch
from quality_pipeline.pipeline import days_behind, days_to_follow, has_stored_news, send_scores
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.catalogue import RAW_EVENTS
from quality_pipeline.warehouse.leases import RUN_LEASE, lapsed
from quality_pipeline.warehouse.moving import refuse_lost_warehouse
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.tidying import is_sweep_due


def run_pipeline(
    project: Project,
    paths: Sequence[Path],
    progress: Progress,
    first: date | None = None,
    last: date | None = None,
    *,
    force: bool = False,
) -> list[date]:
    """Ingest, then update the days from `first` to `last` that are behind, and return those.

    With `force`, every stored day counts as behind.
    """

    def chosen(due: list[date]) -> list[date]:
        return [day for day in due if (first or day) <= day <= (last or day)]

    project.open(RAW_EVENTS)  # which refuses a path that Dagster would take for another
    days, llm = list[date](), LlmState()
    if force or not _finish_if_idle(project, paths, progress):
        from quality_pipeline.defs.resources import ProjectRun
        from quality_pipeline.defs.steps import COMMAND_TAG, FORCE_TAG
        from quality_pipeline.hosting.launcher import open_launcher

        run, tags = ProjectRun(project, progress, llm), {COMMAND_TAG: "run"}
        with open_launcher(project) as launcher, launcher.recording(run):
            launcher.tidy_history(progress)
            launcher.ingest(run, paths, tags)
            days = chosen(sorted(project.open(RAW_EVENTS).marks) if force else days_behind(project))
            launcher.update(run, days, tags | ({FORCE_TAG: "true"} if force else {}))
            if days:
                launcher.update(run, following := chosen(days_to_follow(project)), tags)
                days = sorted({*days, *following})
    watch(project, progress, llm=llm)
    if project.settings.weekly_report.notifiers:
        from quality_pipeline.reports.weekly import send_weekly_report  # slow to import

        send_weekly_report(project, progress)
    send_scores(project, progress, force=force)
    return days


def _finish_if_idle(project: Project, paths: Sequence[Path], progress: Progress) -> bool:
    """Reports a run that has nothing to do as finished. Gives False if there is work."""
    refuse_lost_warehouse(project)
    if project.settings.sources:  # only reading them shows a revised row, or that they are down
        return False
    found = survey_input(project, named := find_files(paths))
    if (
        found.changed
        or has_stored_news(project)
        or needs_repair(project)
        or is_sweep_due(project)
        or lapsed(project.state, RUN_LEASE)  # a killed run, which Dagster still shows as started
        or days_behind(project)
    ):
        return False
    report_unchanged(found, named, progress)
    project.record_finished_run(progress.deferred)
    return True
