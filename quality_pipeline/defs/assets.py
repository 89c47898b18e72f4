"""The warehouse's assets. Each calls a plain function, then reports figures and checks."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import dagster as dg
from pydantic import Field

from quality_pipeline.context.stage import CONTEXT_SCORING
from quality_pipeline.defs.names import Names
from quality_pipeline.defs.resources import ProjectRun, Quality
from quality_pipeline.defs.sharding import days_of, sharded_asset
from quality_pipeline.defs.steps import FORCE_TAG, is_command, log_notes, shard_results, step
from quality_pipeline.errors import QualityError
from quality_pipeline.extract.conversations.stage import JOINING
from quality_pipeline.extract.stage import EXTRACTION
from quality_pipeline.insights.causes.stage import DIAGNOSIS
from quality_pipeline.insights.topics.stage import GROUPING
from quality_pipeline.monitor.aggregates import AGGREGATION
from quality_pipeline.monitor.warnings import RULE_EVALUATION
from quality_pipeline.monitor.watch import watch
from quality_pipeline.operations.intake import take_in
from quality_pipeline.pipeline import days_behind, send_scores
from quality_pipeline.process_pool import end_workers
from quality_pipeline.reports.table_checks import audit, checks_of
from quality_pipeline.scoring.stage import SCORING
from quality_pipeline.warehouse import catalogue
from quality_pipeline.warehouse.delta import FORMAT_VERSION
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.stages import Stage

_SENDING_SECONDS = 10  # new data waits meanwhile, so a backlog is left to the timer

Results = Iterator[dg.MaterializeResult[None]]


class IngestConfig(dg.Config):
    paths: list[str] = Field([], description="Files or folders to read besides incoming/.")


class DaysConfig(dg.Config):
    force: bool = Field(False, description="Work the days out again, even if they are up to date.")


def raw_events(
    context: dg.AssetExecutionContext, config: IngestConfig, quality: Quality
) -> Results:
    """Every record read from the logs, once, with its body as zstd."""
    project, progress = quality.project, quality.progress
    with step(context, quality):
        take_in(project, [Path(path) for path in config.paths], progress)
        found = audit(project, catalogue.RAW_EVENTS, days=None)
        if progress.input.unreachable and quality.llm.unattended:
            raise QualityError("\n".join(progress.input.unreachable))  # so that the sensor pauses
        if not days_behind(project):
            project.record_finished_run(progress.deferred)
    figures = {**progress.counts, "unusable_files": len(progress.input.unusable)}
    yield dg.MaterializeResult(metadata=figures, check_results=_checked(found.violations))


def extracted_turns(
    context: dg.AssetExecutionContext, config: DaysConfig, quality: Quality
) -> Results:
    """The question, contexts, answer and tool calls of each turn."""
    yield _advance(EXTRACTION, context, config, quality)


def context_quality(
    context: dg.AssetExecutionContext, config: DaysConfig, quality: Quality
) -> Results:
    """What planners put in the prompts, scored without its text."""
    yield _advance(CONTEXT_SCORING, context, config, quality)


def conversations(
    context: dg.AssetExecutionContext, config: DaysConfig, quality: Quality
) -> Results:
    """Turns joined by session id or by history, with the signals that they show."""
    yield _advance(JOINING, context, config, quality)


def topics(context: dg.AssetExecutionContext, config: DaysConfig, quality: Quality) -> Results:
    """Each app's questions, grouped by what they are about. The view `topics` has the names."""
    yield _advance(GROUPING, context, config, quality)


def judged_scores(
    context: dg.AssetExecutionContext, config: DaysConfig, quality: Quality
) -> Results:
    """Each turn's scores with their evidence, or why it has none. The view `scores` has all."""
    result = _advance(SCORING, context, config, quality)
    if deferred := quality.progress.deferred:
        quality.project.record_finished_run(deferred)
        context.log.warning(
            f"{deferred.total()} turns are left pending; `quality status` says why."
        )
    yield result


def causes(context: dg.AssetExecutionContext, config: DaysConfig, quality: Quality) -> Results:
    """Whether retrieval, generation, a tool or the provider is why a turn is bad."""
    yield _advance(DIAGNOSIS, context, config, quality)


def daily_aggregates(
    context: dg.AssetExecutionContext, config: DaysConfig, quality: Quality
) -> Results:
    """Daily means with their counts, coverage and intervals."""
    yield _advance(AGGREGATION, context, config, quality)


def warning_rules(
    context: dg.AssetExecutionContext, config: DaysConfig, quality: Quality
) -> Results:
    """Evaluates the rules, keeps each day's worst firings in `warnings`, and updates incidents."""
    result, project = _advance(RULE_EVALUATION, context, config, quality), quality.project
    with step(context, quality):
        marks = project.open(catalogue.JUDGED_SCORES).marks
        if not any(marks[day].not_before for day in days_of(context, quality) if day in marks):
            project.record_finished_run(quality.progress.deferred)
        if not is_command(context.run):  # the command watches once, at its end
            watch(project, quality.progress, llm=quality.llm)
            send_scores(project, quality.progress, _SENDING_SECONDS)
    log_notes(context, quality)
    yield result


class _Daily(NamedTuple):
    compute: Callable[..., Results]
    stage: Stage
    reads: tuple[Callable[..., Results], ...]


_DAILY = (
    _Daily(extracted_turns, EXTRACTION, (raw_events,)),
    _Daily(context_quality, CONTEXT_SCORING, (extracted_turns,)),
    _Daily(conversations, JOINING, (extracted_turns,)),
    _Daily(topics, GROUPING, (extracted_turns, conversations)),
    _Daily(judged_scores, SCORING, (extracted_turns, conversations)),
    _Daily(causes, DIAGNOSIS, (extracted_turns, judged_scores)),
    _Daily(daily_aggregates, AGGREGATION, (extracted_turns, judged_scores)),
    # The rules read turns and scores. Incidents read the aggregates, for the latest turns' times.
    _Daily(
        warning_rules,
        RULE_EVALUATION,
        (extracted_turns, topics, judged_scores, causes, daily_aggregates),
    ),
)


def ingest_asset(names: Names) -> dg.AssetsDefinition:
    described = _described(raw_events, catalogue.RAW_EVENTS, names)
    define = dg.asset(code_version=f"format-{FORMAT_VERSION}", **described)
    return define(names.bound(raw_events))  # type: ignore[no-any-return]


def daily_assets(project: Project, names: Names) -> list[dg.AssetsDefinition]:
    settings, assets = project.settings, []
    days = dg.DailyPartitionsDefinition(settings.input.first_day.isoformat(), end_offset=1)
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):  # backfill_policy
        for compute, stage, reads in _DAILY:
            options: dict[str, Any] = _described(compute, stage.output, names) | {
                "partitions_def": days,
                "backfill_policy": dg.BackfillPolicy.single_run(),
                "code_version": stage.fingerprint(project)[:12],
            }
            inputs, bound = [names.key(read.__name__) for read in reads], names.bound(compute)
            if settings.workers.executor == "celery" and stage.sharding:
                assets.append(sharded_asset(stage, names, inputs, commit=bound, **options))
            else:
                assets.append(dg.asset(deps=inputs, **options)(bound))
    return assets


def _advance(
    stage: Stage, context: dg.AssetExecutionContext, config: DaysConfig, run: ProjectRun
) -> dg.MaterializeResult[None]:
    """Brings the run's days up to date, and checks them."""
    days = days_of(context, run)
    force = config.force or context.run.tags.get(FORCE_TAG) == "true"
    with step(context, run), shard_results(context, stage, run) as results:
        stage.advance(run.project, days, run.progress, results, llm=run.llm, force=force)
        end_workers()
        found = audit(run.project, stage.output, days)
    log_notes(context, run)
    for day in days:
        figures = {k: v for k, v in found.figures.get(day, {}).items() if v is not None}
        figures["dagster/partition_row_count"] = figures.pop("row_count", 0)
        context.add_asset_metadata(figures, partition_key=day.isoformat())
    return dg.MaterializeResult(check_results=_checked(found.violations))


def _described(compute: Callable[..., Any], table: catalogue.Table, names: Names) -> dict[str, Any]:
    key = names.key(compute.__name__)
    columns = [dg.TableColumn(c.name, str(c.type), c.description) for c in table.public_columns]
    return {
        "key": key,
        "description": f"{compute.__doc__} One row for each {table.grain}.",
        "group_name": "quality",
        "kinds": {"deltalake"},
        "metadata": {
            "dagster/table_name": table.name,
            "dagster/column_schema": dg.TableSchema(columns),
        },
        "check_specs": [
            dg.AssetCheckSpec(name, asset=key, description=description, blocking=True)
            for name, description in checks_of(table).items()
        ],
    }


def _checked(violations: Mapping[str, int]) -> list[dg.AssetCheckResult]:
    return [
        dg.AssetCheckResult(check_name=name, passed=not rows, metadata={"violations": rows})
        for name, rows in violations.items()
    ]
