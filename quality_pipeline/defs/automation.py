"""The sensors and the schedules. They read only file stamps and day marks."""

import time
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any, get_args

import dagster as dg

from quality_pipeline.config.weekly_report import Weekday
from quality_pipeline.defs.jobs import (
    INGEST,
    SEND_REPORT,
    UNATTENDED,
    UPDATE_DAYS,
    WATCH,
    WEEKLY_REPORT,
    stretch_tags,
)
from quality_pipeline.defs.liveness import end_killed_runs
from quality_pipeline.defs.names import Names
from quality_pipeline.defs.ownership import is_ours
from quality_pipeline.defs.resources import ProjectRun, Quality
from quality_pipeline.ingest.cursors import look_for_input
from quality_pipeline.ingest.databases import sources_have_news
from quality_pipeline.pipeline import days_behind, has_stored_news, stretches
from quality_pipeline.warehouse.project import Project

TICK_SECONDS = 10
# Beside the updater of `quality serve`: how often the sensors look, and how long it may be silent.
STANDBY_SECONDS = 60
UPDATER_HEARTBEAT = "updater"
TIMER_MINUTES = 5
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
    "rule_timer": (WATCH, f"*/{TIMER_MINUTES} * * * *", "Runs the rules every five minutes."),
}


def new_input(
    context: dg.SensorEvaluationContext, quality: Quality
) -> dg.RunRequest | dg.SkipReason:
    """Reads files that are new or changed in incoming/, and new rows of SQL sources."""
    if wait := _standing_by(quality.project) or reason_to_wait(context.instance, quality, INGEST):
        return wait
    project = quality.project
    unread, cursor = look_for_input(project, after=context.cursor or "")
    context.update_cursor(cursor)
    found = unread or has_stored_news(project) or sources_have_news(project)
    return dg.RunRequest(run_config=UNATTENDED) if found else dg.SkipReason("No new input.")


def days_to_update(context: dg.SensorEvaluationContext, quality: Quality) -> _Requests:
    """Updates the days that are behind, however old: one run for each stretch."""
    wait = _standing_by(quality.project) or reason_to_wait(context.instance, quality, UPDATE_DAYS)
    return wait or nightly_update(quality)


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


def sensors(names: Names, jobs: Mapping[str, Any], tick_seconds: int) -> list[dg.SensorDefinition]:
    targets: dict[Callable[..., Any], Any] = {
        new_input: jobs[INGEST],
        days_to_update: jobs[UPDATE_DAYS],
        killed_runs: None,
    }
    return [
        dg.sensor(
            name=names.of(evaluate.__name__),
            job=job,
            minimum_interval_seconds=tick_seconds,
            default_status=dg.DefaultSensorStatus.RUNNING,
            description=evaluate.__doc__,
        )(names.bound(evaluate))
        for evaluate, job in targets.items()
    ]


def schedules(
    names: Names, jobs: Mapping[str, Any], project: Project
) -> list[dg.ScheduleDefinition]:
    running, weekly = dg.DefaultScheduleStatus.RUNNING, project.settings.weekly_report
    update = dg.schedule(
        "30 2 * * *",
        name=names.of("nightly_update"),
        job=jobs[UPDATE_DAYS],
        description=nightly_update.__doc__,
        execution_timezone="UTC",
        default_status=running,
    )(names.bound(nightly_update))
    planned = [(name, *plan, "UTC") for name, plan in _SCHEDULES.items()]
    if weekly.notifiers:
        cron = f"0 {weekly.hour} * * {(get_args(Weekday).index(weekly.day) + 1) % 7}"
        about = "Sends the report on the last seven days."
        planned.append((WEEKLY_REPORT, SEND_REPORT, cron, about, weekly.time_zone))

    def has_no_updater(_: dg.ScheduleEvaluationContext) -> bool:
        return not _standing_by(Project(project.directory))

    return [update] + [
        dg.ScheduleDefinition(
            names.of(name),
            job=jobs[job],
            cron_schedule=cron,
            run_config=UNATTENDED,
            should_execute=has_no_updater if job == WATCH else None,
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


def is_switched_off(instance: dg.DagsterInstance, name: str, location: str | None) -> bool:
    """Whether a person has stopped this sensor or schedule in Dagster."""
    states = instance.all_instigator_state() if instance.schedule_storage else []
    return any(
        state.instigator_name == name
        and location in (None, state.origin.location_name)
        and not state.is_running
        for state in states
    )


def _standing_by(project: Project) -> dg.SkipReason | None:
    heard = project.last_heartbeat(UPDATER_HEARTBEAT)
    if heard and time.time() - heard.timestamp() < STANDBY_SECONDS:
        return dg.SkipReason("`quality serve` starts these runs itself, with no wait.")
    return None


def reason_to_wait(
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
