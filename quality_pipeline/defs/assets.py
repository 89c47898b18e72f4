"""The warehouse's assets. Each calls a plain function, then reports figures and checks."""

import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import Field

from quality_pipeline.config import Settings
from quality_pipeline.defs.sharding import days_of, sharded_asset
from quality_pipeline.defs.steps import COMMAND_TAG, is_unattended, reporting_failure, stage_step
from quality_pipeline.errors import QualityError
from quality_pipeline.ingest.stage import ingest
from quality_pipeline.monitor.watch import watch
from quality_pipeline.pipeline import STAGES, days_behind
from quality_pipeline.privacy.erasure import finish_erasures
from quality_pipeline.privacy.upkeep import sweep_if_due
from quality_pipeline.progress import Progress
from quality_pipeline.reports.table_checks import audit, checks_of
from quality_pipeline.warehouse import catalogue
from quality_pipeline.warehouse.moving import refuse_lost_warehouse
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.stages import Stage

_DESCRIPTIONS = {
    catalogue.RAW_EVENTS: "Every record read from the logs, once, with its body as zstd.",
    catalogue.EXTRACTED_TURNS: "The question, contexts, answer and tool calls of each turn.",
    catalogue.CONTEXT_QUALITY: "What planners put in the prompts, scored without its text.",
    catalogue.JUDGED_SCORES: "Each turn's scores and claim verdicts, or why it has none.",
    catalogue.DAILY_AGGREGATES: "Daily means with their counts, coverage and intervals.",
    catalogue.WARNINGS: "Evaluates the rules, and keeps each day's worst firings in `warnings`.",
}


class IngestConfig(dg.Config):
    paths: list[str] = Field([], description="Files or folders to read besides incoming/.")


def _asset_name(table: catalogue.Table) -> str:
    return "warning_rules" if table is catalogue.WARNINGS else table.name


def _described(table: catalogue.Table) -> dict[str, Any]:
    columns = [dg.TableColumn(c.name, str(c.type), c.description) for c in table.public_columns]
    checks = [
        dg.AssetCheckSpec(name, asset=_asset_name(table), description=description)
        for name, description in checks_of(table).items()
    ]
    return {
        "name": _asset_name(table),
        "description": f"{_DESCRIPTIONS[table]} One row for each {table.grain}.",
        "group_name": "quality",
        "kinds": {"deltalake"},
        "metadata": {
            "dagster/table_name": table.name,
            "dagster/column_schema": dg.TableSchema(columns),
        },
        "check_specs": checks,
    }


@dg.asset(**_described(catalogue.RAW_EVENTS))  # type: ignore[untyped-decorator]
def raw_events(
    context: dg.AssetExecutionContext,
    config: IngestConfig,
    project: dg.ResourceParam[Project],
    progress: dg.ResourceParam[Progress],
) -> Iterator[dg.MaterializeResult[None]]:
    with reporting_failure(progress):
        refuse_lost_warehouse(project)
        ingest(project, [Path(path) for path in config.paths], progress)
        finish_erasures(project, progress)
        sweep_if_due(project, progress)
        found = audit(project, catalogue.RAW_EVENTS, days=None)
        if progress.unreachable and is_unattended(context.run):
            raise QualityError("\n".join(progress.unreachable))  # so that the sensor pauses
        if not days_behind(project):
            project.record_finished_run(progress.deferred)
    figures = {**progress.counts, "unusable_files": len(progress.unusable)}
    yield dg.MaterializeResult(metadata=figures, check_results=_results(found.violations))


def daily_assets(settings: Settings) -> list[dg.AssetsDefinition]:
    days = dg.DailyPartitionsDefinition(settings.input.first_day.isoformat(), end_offset=1)
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):  # backfill_policy
        shared = {"partitions_def": days, "backfill_policy": dg.BackfillPolicy.single_run()}
        is_spread = settings.workers.executor == "celery"
        return [_daily_asset(s, is_spread, **shared, **_described(s.output)) for s in STAGES]


def _daily_asset(stage: Stage, is_spread: bool, **options: Any) -> dg.AssetsDefinition:
    def advance(
        context: dg.AssetExecutionContext,
        project: dg.ResourceParam[Project],
        progress: dg.ResourceParam[Progress],
    ) -> Iterator[dg.MaterializeResult[None]]:
        days = days_of(context)
        with reporting_failure(progress), stage_step(context, stage, project, progress) as results:
            stage.advance(project, days, progress, results)
            found = audit(project, stage.output, days)
            if stage is STAGES[-1]:
                project.record_finished_run(progress.deferred)
                if COMMAND_TAG not in context.run.tags:  # the command watches once, at its end
                    watch(project, progress)
                    for note in progress.notes:
                        context.log.warning(note)
        if progress.deferred and stage.output is catalogue.JUDGED_SCORES:
            context.log.warning(
                f"{progress.deferred.total()} turns are left pending; `quality status` says why."
            )
        for day in days:
            figures = {k: v for k, v in found.figures.get(day, {}).items() if v is not None}
            figures["dagster/partition_row_count"] = figures.pop("row_count", 0)
            context.add_asset_metadata(figures, partition_key=day.isoformat())
        yield dg.MaterializeResult(check_results=_results(found.violations))

    upstream = _asset_name(stage.input)
    if is_spread and stage.sharding:
        return sharded_asset(stage, stage.sharding, upstream, advance, **options)
    return dg.asset(deps=[upstream], **options)(advance)  # type: ignore[no-any-return]


def _results(violations: Mapping[str, int]) -> list[dg.AssetCheckResult]:
    return [
        dg.AssetCheckResult(check_name=name, passed=not rows, metadata={"violations": rows})
        for name, rows in violations.items()
    ]
