"""The `eval_runs` asset, which runs the suites every night and from the UI."""

from collections.abc import Iterator

import dagster as dg
from pydantic import Field

from quality_pipeline.defs.jobs import UNATTENDED
from quality_pipeline.evals.loading import find_suites
from quality_pipeline.evals.runner import run_suites
from quality_pipeline.evals.suite import RunOptions
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import EVAL_RUNS


class SuiteConfig(dg.Config):
    suites: list[str] = Field([], description="Names or paths; every suite in evals/ if empty.")
    tags: list[str] = Field([], description="Only the cases with one of these tags.")
    skip_local: bool = Field(False, description="Leave out the suites that are marked local.")


@dg.asset(
    description="Runs the suites in evals/. One row for each run of a suite on one variant.",
    group_name="exams",
    metadata={
        "dagster/column_schema": dg.TableSchema(
            [dg.TableColumn(column.name, str(column.type)) for column in EVAL_RUNS.columns]
        )
    },
    check_specs=[
        dg.AssetCheckSpec("gates_pass", asset="eval_runs", description="Every gate passed."),
        dg.AssetCheckSpec("suites_run", asset="eval_runs", description="No suite is broken."),
    ],
)
def eval_runs(
    context: dg.AssetExecutionContext,
    config: SuiteConfig,
    project: dg.ResourceParam[Project],
    progress: dg.ResourceParam[Progress],
) -> Iterator[dg.MaterializeResult[None]]:
    suite_runs = run_suites(
        find_suites(project.evals, config.suites),
        RunOptions(project, progress, project.evals, frozenset(config.tags)),
        skip_local=config.skip_local,
        started_by="schedule" if "dagster/schedule_name" in context.run.tags else "dagster",
    )
    for error in suite_runs.broken.values():
        context.log.error(str(error))
    shown = ("run_id", "experiment", "kind", "model", "prompt_version", "status", "pass_rate")
    runs = [{name: row[name] for name in shown} for row, _ in suite_runs.runs]
    failed = [row["experiment"] for row, _ in suite_runs.failed_gates]
    yield dg.MaterializeResult(
        metadata={"runs": dg.MetadataValue.json(runs), "left_out": suite_runs.left_out},
        check_results=[
            dg.AssetCheckResult(check_name=name, passed=not found, metadata={"suites": found})
            for name, found in (("gates_pass", failed), ("suites_run", [*suite_runs.broken]))
        ],
    )


SUITES_JOB = dg.define_asset_job("exams", [eval_runs], description="Run the suites in evals/.")

nightly_exams = dg.ScheduleDefinition(
    name="nightly_exams",
    job=SUITES_JOB,
    run_config=UNATTENDED,
    cron_schedule="0 3 * * *",
    execution_timezone="UTC",
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Runs every suite each night.",
)
