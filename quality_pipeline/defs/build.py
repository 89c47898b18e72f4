"""The one builder of the definitions, for a team's code location, our own, and the command line."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import dagster as dg

from quality_pipeline.config import load_settings
from quality_pipeline.defs import ops
from quality_pipeline.defs.assets import daily_assets, ingest_asset
from quality_pipeline.defs.automation import TICK_SECONDS, schedules, sensors
from quality_pipeline.defs.eval_runs import eval_runs_asset
from quality_pipeline.defs.jobs import INGEST, SEND_REPORT, UPDATE_DAYS, WATCH
from quality_pipeline.defs.liveness import STEP_LEASES_TAG
from quality_pipeline.defs.names import RESOURCE, Names
from quality_pipeline.defs.ownership import project_tag
from quality_pipeline.defs.resources import ProjectResource
from quality_pipeline.warehouse.project import Project


def build_defs(
    project: str | PathLike[str],
    key_prefix: str | Sequence[str] | None = None,
    automation: bool = True,
) -> dg.Definitions:
    """Dagster definitions for the project in this folder, to merge with your own.

    They set no executor, and touch no run but those of their own jobs. `key_prefix` goes before
    each asset's key, and before the name of each job, sensor, schedule and resource. Without
    `automation` there are no sensors or schedules.
    """
    return definitions_of(Path(project), Names.under(key_prefix), automation=automation)


def definitions_of(
    directory: Path,
    names: Names,
    *,
    automation: bool = True,
    executor: dg.ExecutorDefinition | None = None,
    tick_seconds: int = TICK_SECONDS,
) -> dg.Definitions:
    """An `executor` must hold each run's lease. With none, the steps hold it."""
    project = Project(directory, load_settings(directory.resolve()))
    tags = project_tag(project) | ({} if executor else {STEP_LEASES_TAG: "true"})
    raw, daily, suites = ingest_asset(names), daily_assets(project, names), eval_runs_asset(names)
    asset_jobs = {
        INGEST: ([raw], "Read new records into raw_events."),
        UPDATE_DAYS: (daily, "Bring a stretch of days up to date, from extraction to warnings."),
        "exams": ([suites], "Run the suites in evals/."),
    }
    jobs: dict[str, Any] = {
        name: dg.define_asset_job(names.of(name), assets, description=description, tags=tags)
        for name, (assets, description) in asset_jobs.items()
    }
    op_jobs = {
        WATCH: ops.check_rules,
        "upkeep": ops.keep_up,
        "prune_history": ops.delete_old_runs,
    }
    if project.settings.weekly_report.notifiers:
        op_jobs[SEND_REPORT] = ops.report_on_week
    jobs |= {name: _op_job(name, compute, names, tags) for name, compute in op_jobs.items()}
    resource = ProjectResource(directory=str(project.directory), key_prefix=[*names.prefix])
    return dg.Definitions(
        assets=[raw, *daily, suites],
        jobs=[*jobs.values()],
        sensors=sensors(names, jobs, tick_seconds) if automation else [],
        schedules=schedules(names, jobs, project) if automation else [],
        resources={names.of(RESOURCE): resource},
        executor=executor,
    )


def _op_job(
    name: str, compute: Callable[..., None], names: Names, tags: dict[str, str]
) -> dg.JobDefinition:
    op = dg.op(name=names.of(compute.__name__))(names.bound(compute))

    @dg.job(name=names.of(name), description=compute.__doc__, tags=tags)
    def job() -> None:
        op()

    return job
