"""Runs the assets in this process or on the workers, on the instance that Dagster's UI shows."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any
from uuid import uuid4

import dagster as dg

from quality_pipeline.defs.jobs import INGEST, UPDATE_DAYS, printing_from, stretch_tags
from quality_pipeline.defs.liveness import end_killed_runs, holding_run
from quality_pipeline.defs.names import RESOURCE
from quality_pipeline.defs.ownership import project_tag
from quality_pipeline.defs.pruning import History
from quality_pipeline.defs.resources import ProjectRun
from quality_pipeline.defs.steps import COMMAND_TAG, FORCE_TAG
from quality_pipeline.errors import QualityError
from quality_pipeline.hosting.dispatch import update_on_workers
from quality_pipeline.hosting.history import failing_once
from quality_pipeline.hosting.instance import open_instance
from quality_pipeline.hosting.standalone import build_definitions
from quality_pipeline.monitor.watch import watch
from quality_pipeline.pipeline import days_behind, days_to_follow, send_scores, stretches
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.catalogue import RAW_EVENTS
from quality_pipeline.warehouse.project import Project

_Result = dg.ExecuteInProcessResult | dg.JobExecutionResult
_QUIET = printing_from("CRITICAL")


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
    project.open(RAW_EVENTS)  # which refuses a path that Dagster would take for another
    definitions, run = build_definitions(project.directory), ProjectRun(project, progress)
    with open_instance(project) as instance, failing_once(instance, run):
        end_killed_runs(project, instance)
        History(project, instance, definitions).prune_if_due(progress)

        def execute(job: str, tags: dict[str, str], **config: Any) -> None:
            tags, config = tags | {COMMAND_TAG: "run"} | project_tag(project), _QUIET | config
            result: _Result
            if job == UPDATE_DAYS and project.settings.workers.executor == "celery":
                result = update_on_workers(run, instance, tags, config)
            else:
                with holding_run(project, run_id := str(uuid4())):
                    result = definitions.resolve_job_def(job).execute_in_process(
                        config,
                        instance,
                        raise_on_error=False,
                        run_id=run_id,
                        tags=tags,
                        resources={RESOURCE: run},
                    )
            _raise_on_failure(result, run)

        def update(due: list[date], tags: dict[str, str]) -> list[date]:
            days = [day for day in due if (first or day) <= day <= (last or day)]
            for stretch in reversed(stretches(days)):
                execute(UPDATE_DAYS, stretch_tags(*stretch) | tags)
            return days

        absolute = [str(path.absolute()) for path in paths]
        execute(INGEST, {}, ops={"raw_events": {"config": {"paths": absolute}}})
        due = sorted(project.open(RAW_EVENTS).marks) if force else days_behind(project)
        days = update(due, {FORCE_TAG: "true"} if force else {})
        if days:
            days = sorted({*days, *update(days_to_follow(project), {})})
    watch(project, progress, llm=run.llm)
    if project.settings.weekly_report.notifiers:
        from quality_pipeline.reports.weekly import send_weekly_report  # slow to import

        send_weekly_report(project, progress)
    send_scores(project, progress, force=force)
    return days


def prune_history(project: Project) -> dict[str, int]:
    """Prunes Dagster's history to the end, and gives the count for `quality upkeep`."""
    if not project.dagster_home.exists():
        return {}
    with open_instance(project) as instance:
        history = History(project, instance, build_definitions(project.directory))
        return {"dagster_runs_deleted": history.prune()}


def _raise_on_failure(result: _Result, run: ProjectRun) -> None:
    for check in result.get_asset_check_evaluations():
        if not check.passed:
            raise QualityError(
                f"{check.asset_key.to_user_string()} fails its check {check.check_name} "
                f"({check.metadata['violations'].value} rows), so its figures cannot be trusted."
            )
    if not result.success:
        raise run.failure or QualityError("the run was interrupted. Run again to finish it.")
