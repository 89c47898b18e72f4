"""The `eval_runs` asset, which runs the suites every night and from the UI."""

from collections.abc import Iterator
from importlib.metadata import version

import dagster as dg
from pydantic import Field

from quality_pipeline.defs.liveness import holding_step
from quality_pipeline.defs.names import Names
from quality_pipeline.defs.resources import Quality
from quality_pipeline.scoring.backends.providers import Backends
from quality_pipeline.warehouse.state_tables import EVAL_RUNS


class SuiteConfig(dg.Config):
    suites: list[str] = Field([], description="Names or paths; every suite in evals/ if empty.")
    tags: list[str] = Field([], description="Only the cases with one of these tags.")
    skip_local: bool = Field(False, description="Leave out the suites that are marked local.")


def eval_runs(
    context: dg.AssetExecutionContext, config: SuiteConfig, quality: Quality
) -> Iterator[dg.MaterializeResult[None]]:
    """Runs the suites in evals/. One row for each run of a suite on one variant."""
    # These are slow to import, and most runs need none of them.
    from quality_pipeline.evals.loading import find_suites
    from quality_pipeline.evals.runner import run_suites
    from quality_pipeline.evals.suite import RunOptions

    project = quality.project
    with holding_step(project, context.run):
        suite_runs = run_suites(
            find_suites(project.evals, config.suites),
            RunOptions(Backends(project, quality.progress), project.evals, frozenset(config.tags)),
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


def eval_runs_asset(names: Names) -> dg.AssetsDefinition:
    key = names.key("eval_runs")
    columns = [dg.TableColumn(column.name, str(column.type)) for column in EVAL_RUNS.columns]
    checks = {"gates_pass": "Every gate passed.", "suites_run": "No suite is broken."}
    return dg.asset(
        key=key,
        group_name="exams",
        code_version=version("quality-pipeline"),
        metadata={"dagster/column_schema": dg.TableSchema(columns)},
        check_specs=[dg.AssetCheckSpec(c, asset=key, description=checks[c]) for c in checks],
    )(names.bound(eval_runs))
