"""Runs the assets in this process or on the workers, on the instance that Dagster's UI shows."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any
from uuid import uuid4

import dagster as dg

from quality_pipeline.defs.build import build_definitions
from quality_pipeline.defs.dispatch import update_on_workers
from quality_pipeline.defs.history import failing_once
from quality_pipeline.defs.instance import instance_home, open_instance
from quality_pipeline.defs.jobs import INGEST, UPDATE_DAYS, printing_from, stretch_tags
from quality_pipeline.defs.liveness import end_killed_runs, holding_run
from quality_pipeline.defs.ownership import project_tag
from quality_pipeline.defs.pruning import History
from quality_pipeline.defs.steps import COMMAND_TAG
from quality_pipeline.errors import QualityError
from quality_pipeline.monitor.watch import watch
from quality_pipeline.pipeline import days_behind, stretches
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.project import Project

_Result = dg.ExecuteInProcessResult | dg.JobExecutionResult
_QUIET = printing_from("CRITICAL")


def run_pipeline(
    project: Project,
    paths: Sequence[Path],
    progress: Progress,
    first: date | None = None,
    last: date | None = None,
) -> list[date]:
    """Ingest, then update the days from `first` to `last` that are behind, and return those."""
    definitions = build_definitions(project.directory)
    with open_instance(project) as instance, failing_once(instance, progress):
        end_killed_runs(project, instance)
        History(project, instance, definitions).prune_if_due(progress)

        def execute(job: str, tags: dict[str, str], **config: Any) -> None:
            tags, config = tags | {COMMAND_TAG: "run"} | project_tag(project), _QUIET | config
            result: _Result
            if job == UPDATE_DAYS.name and project.settings.workers.executor == "celery":
                result = update_on_workers(project, instance, progress, tags, config)
            else:
                with holding_run(project, run_id := str(uuid4())):
                    result = definitions.resolve_job_def(job).execute_in_process(
                        config,
                        instance,
                        raise_on_error=False,
                        run_id=run_id,
                        tags=tags,
                        resources={"project": project, "progress": progress},
                    )
            _raise_on_failure(result, progress)

        absolute = [str(path.absolute()) for path in paths]
        execute(INGEST.name, {}, ops={"raw_events": {"config": {"paths": absolute}}})
        days = [day for day in days_behind(project) if (first or day) <= day <= (last or day)]
        for stretch in reversed(stretches(days)):
            execute(UPDATE_DAYS.name, stretch_tags(*stretch))
    watch(project, progress)
    return days


def prune_history(project: Project) -> dict[str, int]:
    """Prunes Dagster's history to the end, and gives the count for `quality upkeep`."""
    if not instance_home(project).exists():
        return {}
    with open_instance(project) as instance:
        history = History(project, instance, build_definitions(project.directory))
        return {"dagster_runs_deleted": history.prune()}


def _raise_on_failure(result: _Result, progress: Progress) -> None:
    if not result.success:
        raise progress.failure or QualityError("the run was interrupted. Run again to finish it.")
    for check in result.get_asset_check_evaluations():
        if not check.passed:
            raise QualityError(
                f"{check.asset_key.to_user_string()} fails its check {check.check_name} "
                f"({check.metadata['violations'].value} rows), so its figures cannot be trusted."
            )
