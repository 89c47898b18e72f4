"""Which days are behind, over all the stages."""

import time
from collections.abc import Iterable, Mapping
from datetime import date

from quality_pipeline.context.stage import CONTEXT_SCORING
from quality_pipeline.extract.conversations.stage import JOINING
from quality_pipeline.extract.stage import EXTRACTION
from quality_pipeline.ingest.news import recorder_has_news
from quality_pipeline.insights.causes.stage import DIAGNOSIS
from quality_pipeline.insights.topics.stage import GROUPING
from quality_pipeline.monitor.aggregates import AGGREGATION
from quality_pipeline.monitor.warnings import RULE_EVALUATION
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.reported import has_changes
from quality_pipeline.scoring.stage import SCORING
from quality_pipeline.warehouse import tombstones
from quality_pipeline.warehouse.catalogue import TABLES, Table
from quality_pipeline.warehouse.delta import StoredTable
from quality_pipeline.warehouse.project import Project

STAGES = (
    EXTRACTION,
    CONTEXT_SCORING,
    JOINING,
    GROUPING,
    SCORING,
    DIAGNOSIS,
    AGGREGATION,
    RULE_EVALUATION,
)
# Dagster spends about as long on starting a run as on a week of empty days inside one.
LONGEST_GAP_DAYS = 7
# So that the conversations which close in these minutes share one unattended run.
_CLOSING_DELAY_SECONDS = 300


def days_behind(project: Project, now: float | None = None) -> list[date]:
    """Read from the day marks alone. With `now`, pending work waits for its `not_before`."""
    return days_behind_in(project, {table: project.open(table) for table in TABLES}, now)


def days_behind_in(
    project: Project, tables: Mapping[Table, StoredTable], now: float | None = None
) -> list[date]:
    """The same for tables that are open already, each with its input."""
    marks = {table: stored.marks for table, stored in tables.items()}
    closed_by = time.time() if now is None else now - _CLOSING_DELAY_SECONDS
    return sorted(
        {
            day
            for stage in STAGES
            if stage.output in marks
            for day, target in stage.behind(project, marks, closed_by).items()
            if day >= project.settings.input.first_day
            and (now is None or (target.not_before or 0) <= now)
        }
    )


def days_to_follow(project: Project) -> list[date]:
    """The days that a run has itself put behind, as a late turn does its conversation's first."""
    return days_behind(project, now=0)


def has_stored_news(project: Project) -> bool:
    """Whether our own stores hold work for an ingest: samples, ratings, scores or an erasure."""
    return (
        recorder_has_news(project)
        or bool(tombstones.unfinished(project.state))
        or has_changes(project)
    )


def send_scores(
    project: Project, progress: Progress, seconds: float | None = None, *, force: bool = False
) -> None:
    """Brings the score exports up to date. A project with none pays not even for the import."""
    if project.settings.score_exports:
        from quality_pipeline.score_export.passes import export_scores

        export_scores(project, progress, seconds, force=force)


def with_inputs(table: Table) -> list[Table]:
    inputs = (read for stage in STAGES if stage.output is table for read in stage.inputs)
    return [table, *(earlier for read in inputs for earlier in with_inputs(read))]


def stretches(days: Iterable[date], longest_gap: int = LONGEST_GAP_DAYS) -> list[tuple[date, date]]:
    """The first and last day of each run of neighbouring days, oldest first."""
    found: list[tuple[date, date]] = []
    for day in sorted(days):
        if found and (day - found[-1][1]).days <= longest_gap:
            found[-1] = (found[-1][0], day)
        else:
            found.append((day, day))
    return found
