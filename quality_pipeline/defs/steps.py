"""How a step's figures and failure reach the rest of its run, in one process or on workers."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from quality_pipeline.config import Settings
from quality_pipeline.digests import digest
from quality_pipeline.errors import QualityError, UsageError
from quality_pipeline.pipeline import STAGES
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.outages import outage_in
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.shard_results import ShardResults
from quality_pipeline.warehouse.stages import Stage

COMMAND_TAG = "quality/command"
SETTINGS_TAG = "quality/settings"
WORKER_VARIABLE = "QUALITY_WORKER"  # in a worker, the folder of its project
MOST_STARTS = 3

_AUTOMATION_TAGS = {"dagster/sensor_name", "dagster/schedule_name"}


def is_on_worker() -> bool:
    return WORKER_VARIABLE in os.environ


def is_unattended(run: dg.DagsterRun) -> bool:
    return not _AUTOMATION_TAGS.isdisjoint(run.tags)


def settings_digest(settings: Settings) -> str:
    """Of the settings and the code that all the hosts of a run must share."""
    stages = [stage.fingerprint(settings) for stage in STAGES]
    return digest(stages, settings.storage, settings.workers, settings.judge)[:12]


def reports(project: Project, run_id: str) -> ShardResults:
    return ShardResults(project.warehouse, run_id, "reports")


def check_worker(context: dg.OpExecutionContext, project: Project) -> None:
    if context.run.is_finished:
        raise QualityError("the run ended while this step was queued.")
    ours = settings_digest(project.settings)
    if context.run.tags.get(SETTINGS_TAG, ours) != ours:
        raise UsageError(
            f"the worker on {socket.gethostname()} has other settings, or another release, than "
            "this run. Give every host the same quality.toml, and run again."
        )
    step, started = context.get_step_execution_context().step.key, dg.DagsterEventType.STEP_START
    starts = context.instance.all_logs(context.run.run_id, started)
    if sum(event.step_key == step for event in starts) > MOST_STARTS:
        raise QualityError(
            f"{MOST_STARTS} workers died during {step}, perhaps for lack of memory. Run again."
        )


@contextmanager
def stage_step(
    context: dg.AssetExecutionContext, stage: Stage, project: Project, progress: Progress
) -> Iterator[ShardResults | None]:
    """Gives the rows that the stage's shards have made. In one process, `progress` is shared."""
    progress.unattended = is_unattended(context.run)
    if not is_on_worker():
        yield None
        return
    check_worker(context.op_execution_context, project)
    run_id, is_command = context.run.run_id, COMMAND_TAG in context.run.tags
    results = stage.shard_results(project, run_id)
    (reports(project, run_id) if stage is STAGES[-1] else results).add_reports(progress)
    yield results
    if stage is STAGES[-1]:  # these were the earlier steps', which have reported them
        progress.counts.clear()
        progress.deferred.clear()
    if is_command or stage.sharding:  # a side branch may end after the last stage has tidied up
        reports(project, run_id).report(progress)
    is_end = stage is STAGES[-1] and not is_command
    (ShardResults(project.warehouse, run_id) if is_end else results).remove()


@contextmanager
def reporting_failure(progress: Progress) -> Iterator[None]:
    """Hands the failure itself to `quality run`, which Dagster gives only a description."""
    try:
        yield
    except Exception as error:
        failure = progress.failure = outage_in(error) or error
        if isinstance(failure, QualityError):
            status = {"exit_status": failure.exit_status}
            raise dg.Failure(str(failure), status, allow_retries=False) from None
        raise
