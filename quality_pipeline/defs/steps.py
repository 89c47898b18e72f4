"""How a step's figures and failure reach the rest of its run, in one process or on workers."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from quality_pipeline.defs.liveness import holding_step
from quality_pipeline.defs.resources import ProjectRun
from quality_pipeline.digests import digest
from quality_pipeline.errors import QualityError, UsageError
from quality_pipeline.pipeline import STAGES
from quality_pipeline.warehouse.outages import outage_in
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.shard_results import ShardResults
from quality_pipeline.warehouse.stages import Stage

COMMAND_TAG = "quality/command"
FORCE_TAG = "quality/force"
SETTINGS_TAG = "quality/settings"
WORKER_VARIABLE = "QUALITY_WORKER"  # in a worker, the folder of its project
MOST_STARTS = 3

_AUTOMATION_TAGS = {"dagster/sensor_name", "dagster/schedule_name"}


def is_on_worker() -> bool:
    return WORKER_VARIABLE in os.environ


def is_unattended(run: dg.DagsterRun) -> bool:
    return not _AUTOMATION_TAGS.isdisjoint(run.tags)


def is_command(run: dg.DagsterRun) -> bool:
    return COMMAND_TAG in run.tags


def settings_digest(project: Project) -> str:
    """Of the settings and the code that all the hosts of a run must share."""
    settings, stages = project.settings, [stage.fingerprint(project) for stage in STAGES]
    return digest(stages, settings.storage, settings.workers, settings.judge)[:12]


def reports(project: Project, run_id: str) -> ShardResults:
    return ShardResults(project.warehouse, run_id, "reports")


def check_worker(context: dg.OpExecutionContext, project: Project) -> None:
    if context.run.is_finished:
        raise QualityError("the run ended while this step was queued.")
    ours = settings_digest(project)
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
def shard_results(
    context: dg.AssetExecutionContext, stage: Stage, run: ProjectRun
) -> Iterator[ShardResults | None]:
    """On a worker, gives the rows that the stage's shards have made, and reports to the command."""
    if not is_on_worker():
        yield None
        return
    check_worker(context.op_execution_context, run.project)
    results = stage.shard_results(run.project, context.run.run_id)
    results.add_reports(run.progress, run.llm)
    yield results
    if is_command(context.run):
        reports(run.project, context.run.run_id).report(run.progress, run.llm)
    results.remove()


@contextmanager
def step(
    context: dg.AssetExecutionContext | dg.OpExecutionContext, run: ProjectRun
) -> Iterator[None]:
    """Around a step's work. A failure of ours becomes one message, with no traceback."""
    run.llm.unattended = is_unattended(context.run)
    try:
        with holding_step(run.project, context.run):
            yield
    except Exception as error:
        failure = run.failure = outage_in(error) or error
        if isinstance(failure, QualityError):
            status = {"exit_status": failure.exit_status}
            raise dg.Failure(str(failure), status, allow_retries=False) from None
        raise


def log_notes(context: dg.AssetExecutionContext | dg.OpExecutionContext, run: ProjectRun) -> None:
    """Moves the notes to Dagster's log, unless a command is there to print them."""
    while run.progress.notes and not is_command(context.run):
        context.log.warning(run.progress.notes.pop(0))
