"""The sensors and the schedules. They read only file stamps and day marks."""

import time
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any, get_args

import dagster as dg

from quality_pipeline.config.weekly_report import Weekday, WeeklyReportSettings
from quality_pipeline.defs.jobs import (
    INGEST,
    SEND_REPORT,
    UNATTENDED,
    UPDATE_DAYS,
    WEEKLY_REPORT,
    stretch_tags,
)
from quality_pipeline.defs.liveness import end_killed_runs
from quality_pipeline.defs.names import Names
from quality_pipeline.defs.ownership import is_ours
from quality_pipeline.defs.resources import ProjectRun, Quality
from quality_pipeline.ingest.cursors import look_for_input
from quality_pipeline.ingest.databases import sources_have_news
from quality_pipeline.ingest.recorded_samples import recorder_has_news
from quality_pipeline.pipeline import days_behind, stretches
from quality_pipeline.scoring.reported import has_changes
from quality_pipeline.warehouse import tombstones

TICK_SECONDS = 10
RUNS_PER_TICK = 10
PAUSE_AFTER_FAILURE_SECONDS = 300
# Runs may overlap safely, so a very long one does not hold up new data.
LONGEST_WAIT_SECONDS = 3600

_Requests = list[dg.RunRequest] | dg.SkipReason
_SCHEDULES = {
    "nightly_ingest": (INGEST, "0 2 * * *", "Reads all input each night, whatever the sensor saw."),
    "nightly_exams": ("exams", "0 3 * * *", "Runs every suite each night."),
    "nightly_upkeep": ("upkeep", "0 4 * * *", "Runs the upkeep after the nightly update."),
    "hourly_pruning": ("prune_history", "17 * * * *", "Prunes Dagster's history every hour."),
    "rule_timer": ("watch", "*/5 * * * *", "Runs the rules every five minutes."),
}


def new_input(
    context: dg.SensorEvaluationContext, quality: Quality
) -> dg.RunRequest | dg.SkipReason:
    """Reads files that are new or changed in incoming/, and new rows of SQL sources."""
    if wait := _reason_to_wait(context.instance, quality, INGEST):
        return wait
    project = quality.project
    found, cursor = look_for_input(project, after=context.cursor or "")
    context.update_cursor(cursor)
    found = found or recorder_has_news(project) or sources_have_news(project)
    # An ingest also resumes an erasure, and takes up new ratings and posted scores.
    found = found or bool(tombstones.unfinished(project.state)) or has_changes(project)
    return dg.RunRequest(run_config=UNATTENDED) if found else dg.SkipReason("No new input.")


def days_to_update(context: dg.SensorEvaluationContext, quality: Quality) -> _Requests:
    """Updates the days that are behind, however old: one run for each stretch."""
    return _reason_to_wait(context.instance, quality, UPDATE_DAYS) or nightly_update(quality)


def killed_runs(context: dg.SensorEvaluationContext, quality: Quality) -> dg.SkipReason:
    """Ends our runs whose process is gone, which frees the sensors and the run queue."""
    return dg.SkipReason(
        f"Killed runs ended: {end_killed_runs(quality.project, context.instance)}."
    )


def nightly_update(quality: Quality) -> _Requests:
    """Updates the days that are behind each night, also when the sensors are off."""
    return _requests(days_behind(quality.project, time.time())) or dg.SkipReason(
        "No day is behind."
    )


def sensors(names: Names, jobs: Mapping[str, Any]) -> list[dg.SensorDefinition]:
    targets: dict[Callable[..., Any], Any] = {
        new_input: jobs[INGEST],
        days_to_update: jobs[UPDATE_DAYS],
        killed_runs: None,
    }
    return [
        dg.sensor(
            name=names.of(evaluate.__name__),
            job=job,
            minimum_interval_seconds=TICK_SECONDS,
            default_status=dg.DefaultSensorStatus.RUNNING,
            description=evaluate.__doc__,
        )(names.bound(evaluate))
        for evaluate, job in targets.items()
    ]


def schedules(
    names: Names, jobs: Mapping[str, Any], weekly: WeeklyReportSettings | None = None
) -> list[dg.ScheduleDefinition]:
    running = dg.DefaultScheduleStatus.RUNNING
    update = dg.schedule(
        "30 2 * * *",
        name=names.of("nightly_update"),
        job=jobs[UPDATE_DAYS],
        description=nightly_update.__doc__,
        execution_timezone="UTC",
        default_status=running,
    )(names.bound(nightly_update))
    planned = [(name, *plan, "UTC") for name, plan in _SCHEDULES.items()]
    if weekly and weekly.notifiers:
        cron = f"0 {weekly.hour} * * {(get_args(Weekday).index(weekly.day) + 1) % 7}"
        about = "Sends the report on the last seven days."
        planned.append((WEEKLY_REPORT, SEND_REPORT, cron, about, weekly.time_zone))
    return [update] + [
        dg.ScheduleDefinition(
            names.of(name),
            job=jobs[job],
            cron_schedule=cron,
            run_config=UNATTENDED,
            description=description,
            execution_timezone=zone,
            default_status=running,
        )
        for name, job, cron, description, zone in planned
    ]


def _requests(days: Sequence[date]) -> list[dg.RunRequest]:
    newest_first = stretches(days)[::-1][:RUNS_PER_TICK]
    return [
        dg.RunRequest(run_config=UNATTENDED, tags=stretch_tags(*stretch))
        for stretch in newest_first
    ]


def _reason_to_wait(
    instance: dg.DagsterInstance, ours: ProjectRun, job: str
) -> dg.SkipReason | None:
    """One failure may have been a kill, and is tried again at once. A second brings a pause."""
    failures = 0
    wanted = dg.RunsFilter(job_name=ours.names.of(job))
    for record in instance.get_run_records(wanted, limit=RUNS_PER_TICK):
        run, age = record.dagster_run, time.time() - record.update_timestamp.timestamp()
        # Another code location on the same instance may have a job of this name.
        if "dagster/sensor_name" not in run.tags or not is_ours(ours.project, run):
            continue
        if not run.is_finished and age < LONGEST_WAIT_SECONDS:
            return dg.SkipReason(f"Run {run.run_id} is still going.")
        failures += run.is_failure and age < PAUSE_AFTER_FAILURE_SECONDS
    if failures > 1:
        return dg.SkipReason(f"{failures} runs have just failed; trying again in a few minutes.")
    return None
