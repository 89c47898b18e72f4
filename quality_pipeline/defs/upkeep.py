"""The nightly upkeep of our stores, and the hourly pruning of Dagster's."""

import dagster as dg

from quality_pipeline.defs.jobs import UNATTENDED
from quality_pipeline.defs.ownership import location_of
from quality_pipeline.defs.pruning import History
from quality_pipeline.defs.steps import reporting_failure
from quality_pipeline.privacy.upkeep import upkeep
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.project import Project

PRUNING_SECONDS = 600  # a long backlog must not keep a place in the run queue for hours


@dg.op(description="Finishes erasures, applies [retention], compacts, checkpoints and vacuums.")
def keep_up(
    context: dg.OpExecutionContext,
    project: dg.ResourceParam[Project],
    progress: dg.ResourceParam[Progress],
) -> None:
    with reporting_failure(progress):
        context.add_output_metadata(dict(upkeep(project, progress)))


@dg.job(
    name="upkeep",
    description="Keep the stores small, and delete what has expired.",
)
def upkeep_job() -> None:
    keep_up()


nightly_upkeep = dg.ScheduleDefinition(
    name="nightly_upkeep",
    job=upkeep_job,
    run_config=UNATTENDED,
    cron_schedule="0 4 * * *",
    execution_timezone="UTC",
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Runs the upkeep each night, after the nightly update.",
)


@dg.op(description="Deletes this project's old runs, with their events and files, and its ticks.")
def delete_old_runs(context: dg.OpExecutionContext, project: dg.ResourceParam[Project]) -> None:
    from quality_pipeline.defs.build import build_definitions  # which imports this module

    definitions = build_definitions(project.directory)
    history = History(project, context.instance, definitions, location_of(context.run))
    context.add_output_metadata({"runs_deleted": history.prune(PRUNING_SECONDS)})


@dg.job(name="prune_history", description="Keep Dagster's own history small.")
def pruning_job() -> None:
    delete_old_runs()


hourly_pruning = dg.ScheduleDefinition(
    name="hourly_pruning",
    job=pruning_job,
    run_config=UNATTENDED,
    cron_schedule="17 * * * *",
    execution_timezone="UTC",
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Prunes Dagster's history every hour.",
)
