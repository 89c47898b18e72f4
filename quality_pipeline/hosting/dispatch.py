"""`quality run` on the workers: the same counts, notes and failures as in one process."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import dagster as dg

from quality_pipeline.defs.jobs import UPDATE_DAYS
from quality_pipeline.defs.resources import ProjectRun
from quality_pipeline.defs.steps import WORKER_VARIABLE, reports
from quality_pipeline.errors import QualityError, UsageError
from quality_pipeline.hosting.standalone import build_definitions
from quality_pipeline.pipeline import STAGES
from quality_pipeline.warehouse.shard_results import ShardResults


def update_job(directory: str) -> dg.JobDefinition:
    """A worker calls this too, and may keep the project in another folder."""
    folder = Path(os.environ.get(WORKER_VARIABLE, directory))
    return build_definitions(folder).resolve_job_def(UPDATE_DAYS)


def update_on_workers(
    run: ProjectRun,
    instance: dg.DagsterInstance,
    tags: dict[str, str],
    config: dict[str, Any],
) -> dg.JobExecutionResult:
    project, progress = run.project, run.progress
    job = dg.build_reconstructable_job(
        __name__,
        update_job.__name__,
        (str(project.directory),),
        # Dagster imports from this folder, so it must be one that holds no code.
        reconstructor_working_directory=os.devnull,
    )
    progress.start("Working on the workers", 0)
    try:
        result = dg.execute_job(job, instance, config, tags, raise_on_error=True)
    except dg.DagsterExecutionInterruptedError:
        raise QualityError("the run was interrupted. Run again to finish it.") from None
    except dg.DagsterSubprocessError as error:
        cause = error.subprocess_error_infos[0]
        cause = cause.cause or cause
        raise QualityError(f"a worker cannot start its step: {cause.message.strip()}") from None
    reported = (
        reports(project, result.run_id).add_reports(progress, run.llm) if result.success else 0
    )
    with suppress(QualityError):  # or else upkeep removes it
        ShardResults(project.warehouse, result.run_id).remove()
    if failed := result.get_step_failure_events():
        run.failure = _failure(failed[0])
    elif result.success and reported < len(STAGES):
        progress.input.unreachable.append(
            "an erasure or upkeep removed the workers' counts. `quality status` has the totals."
        )
    return result


def _failure(event: dg.DagsterEvent) -> QualityError:
    failure = event.step_failure_data
    if (ours := failure.user_failure_data) and "exit_status" in ours.metadata:
        is_usage = ours.metadata["exit_status"].value == UsageError.exit_status
        return (UsageError if is_usage else QualityError)(ours.description)
    return QualityError(f"{event.step_key} failed on a worker:\n{failure.error_display_string}")
