"""The sensors and the nightly schedule. They read only file stamps and day marks."""

import time
from collections.abc import Sequence
from datetime import date

import dagster as dg

from quality_pipeline.defs.jobs import INGEST, UNATTENDED, UPDATE_DAYS, stretch_tags
from quality_pipeline.defs.liveness import end_killed_runs
from quality_pipeline.ingest.cursors import look_for_input
from quality_pipeline.ingest.databases import sources_have_news
from quality_pipeline.ingest.recorded_samples import recorder_has_news
from quality_pipeline.pipeline import days_behind, stretches
from quality_pipeline.warehouse import tombstones
from quality_pipeline.warehouse.project import Project

TICK_SECONDS = 10
RUNS_PER_TICK = 10
PAUSE_AFTER_FAILURE_SECONDS = 300
# Runs may overlap safely, so a very long one does not hold up new data.
LONGEST_WAIT_SECONDS = 3600


@dg.sensor(
    job=INGEST,
    minimum_interval_seconds=TICK_SECONDS,
    default_status=dg.DefaultSensorStatus.RUNNING,
    description="Reads files that are new or changed in incoming/, and new rows of SQL sources.",
)
def new_input(
    context: dg.SensorEvaluationContext, project: dg.ResourceParam[Project]
) -> dg.RunRequest | dg.SkipReason:
    if wait := _reason_to_wait(context.instance, INGEST.name):
        return wait
    found, cursor = look_for_input(project, after=context.cursor or "")
    context.update_cursor(cursor)
    found = found or recorder_has_news(project) or sources_have_news(project)
    found = found or bool(tombstones.unfinished(project.state))  # an ingest resumes an erasure
    return dg.RunRequest(run_config=UNATTENDED) if found else dg.SkipReason("No new input.")


@dg.sensor(
    job=UPDATE_DAYS,
    minimum_interval_seconds=TICK_SECONDS,
    default_status=dg.DefaultSensorStatus.RUNNING,
    description="Updates the days that are behind, however old: one run for each stretch.",
)
def days_to_update(
    context: dg.SensorEvaluationContext, project: dg.ResourceParam[Project]
) -> list[dg.RunRequest] | dg.SkipReason:
    if wait := _reason_to_wait(context.instance, UPDATE_DAYS.name):
        return wait
    return _requests(days_behind(project, time.time())) or dg.SkipReason("No day is behind.")


@dg.sensor(
    minimum_interval_seconds=TICK_SECONDS,
    default_status=dg.DefaultSensorStatus.RUNNING,
    description="Ends the runs whose process is gone, which frees the sensors and the run queue.",
)
def killed_runs(
    context: dg.SensorEvaluationContext, project: dg.ResourceParam[Project]
) -> dg.SkipReason:
    origin = context.code_location_origin
    ended = end_killed_runs(project, context.instance, origin.location_name if origin else None)
    return dg.SkipReason(f"Killed runs ended: {ended}.")


@dg.schedule(
    cron_schedule="0 2 * * *",
    execution_timezone="UTC",
    target=INGEST,
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Reads all input each night, whatever the sensor has seen.",
)
def nightly_ingest() -> dg.RunRequest:
    return dg.RunRequest(run_config=UNATTENDED)


@dg.schedule(
    cron_schedule="30 2 * * *",
    execution_timezone="UTC",
    target=UPDATE_DAYS,
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Updates the days that are behind each night, also when the sensors are off.",
)
def nightly_update(project: dg.ResourceParam[Project]) -> list[dg.RunRequest] | dg.SkipReason:
    return _requests(days_behind(project, time.time())) or dg.SkipReason("No day is behind.")


def _requests(days: Sequence[date]) -> list[dg.RunRequest]:
    newest_first = stretches(days)[::-1][:RUNS_PER_TICK]
    return [
        dg.RunRequest(run_config=UNATTENDED, tags=stretch_tags(*stretch))
        for stretch in newest_first
    ]


def _reason_to_wait(instance: dg.DagsterInstance, job: str) -> dg.SkipReason | None:
    """One failure may have been a kill, and is tried again at once. A second brings a pause."""
    failures = 0
    for record in instance.get_run_records(dg.RunsFilter(job_name=job), limit=RUNS_PER_TICK):
        run, age = record.dagster_run, time.time() - record.update_timestamp.timestamp()
        if "dagster/sensor_name" not in run.tags:
            continue
        if not run.is_finished and age < LONGEST_WAIT_SECONDS:
            return dg.SkipReason(f"Run {run.run_id} is still going.")
        failures += run.is_failure and age < PAUSE_AFTER_FAILURE_SECONDS
    if failures > 1:
        return dg.SkipReason(f"{failures} runs have just failed; trying again in a few minutes.")
    return None
