"""The one builder of the definitions, for Dagster's UI, the command line and the tests."""

from pathlib import Path

import dagster as dg

from quality_pipeline.config import load_settings
from quality_pipeline.defs import automation, eval_runs, upkeep, watching
from quality_pipeline.defs.assets import daily_assets, raw_events
from quality_pipeline.defs.executors import spreading_executor
from quality_pipeline.defs.jobs import INGEST, UPDATE_DAYS
from quality_pipeline.defs.liveness import leasing_executor
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.project import Project


def build_definitions(directory: Path, dashboard_url: str | None = None) -> dg.Definitions:
    directory = directory.resolve()
    settings = load_settings(directory)
    assets = [raw_events, *daily_assets(settings), eval_runs.eval_runs]
    is_spread = settings.workers.executor == "celery"
    if dashboard_url:
        link = {"dashboard": dg.MetadataValue.url(dashboard_url)}
        assets = [a.map_asset_specs(lambda s: s.merge_attributes(metadata=link)) for a in assets]
    return dg.Definitions(
        assets=assets,
        jobs=[
            INGEST,
            UPDATE_DAYS,
            eval_runs.SUITES_JOB,
            watching.watch_job,
            upkeep.upkeep_job,
            upkeep.pruning_job,
        ],
        sensors=[automation.new_input, automation.days_to_update, automation.killed_runs],
        schedules=[
            automation.nightly_ingest,
            automation.nightly_update,
            eval_runs.nightly_exams,
            watching.rule_timer,
            upkeep.nightly_upkeep,
            upkeep.hourly_pruning,
        ],
        resources={
            # Made for each run and tick, so that edited settings need no restart.
            "project": dg.ResourceDefinition(
                lambda _: Project(directory), description=f"The project in {directory}."
            ),
            "progress": dg.ResourceDefinition(
                lambda _: Progress(), description="The counts of one run."
            ),
        },
        executor=leasing_executor(
            directory, spreading_executor(directory) if is_spread else dg.in_process_executor
        ),
    )
