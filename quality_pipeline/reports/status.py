"""Health and coverage: what was seen, what was judged, and what waits."""

from datetime import UTC, datetime

import sqlalchemy as sa

from quality_pipeline.ingest.cursors import survey
from quality_pipeline.ingest.discovery import folder_files
from quality_pipeline.monitor.notifiers import unsent
from quality_pipeline.pipeline import days_behind
from quality_pipeline.records import Json, without_nulls
from quality_pipeline.reports.browsing import DEFAULT_DAYS
from quality_pipeline.reports.scorers import reasons, scorer_sections
from quality_pipeline.scoring.backends.providers import judge_version
from quality_pipeline.warehouse import tombstones
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries
from quality_pipeline.warehouse.state_tables import (
    INGESTS,
    JUDGE_SPEND,
    REJECTED_RECORDS,
    SOURCE_CURSORS,
    SOURCE_FILES,
)

LISTED_REJECTIONS = 10
LISTED_SOURCES = 15


def build_status(project: Project) -> dict[str, list[Json]]:
    with Queries(project) as queries:
        (totals,) = queries.rows("reports/totals")
        (conversations,) = queries.rows("reports/conversation_totals")
        why = reasons(queries)
        scorers = scorer_sections(project, queries)
    is_pending = totals["pending"] or any(row["pending"] for row in scorers["scorers"])
    judge = project.settings.judge
    spend = project.state.read(JUDGE_SPEND.select().filter_by(day=datetime.now(UTC).date()))
    today = spend[0] if spend else None
    summary = totals | {
        **conversations,
        "duplicates": _figure(project, sa.func.sum(INGESTS.c.duplicates)),
        "revisions": _figure(project, sa.func.sum(INGESTS.c.revisions)),
        "rejected": count_rejections(project),
        "unread_files": len(survey(project, folder_files(project.incoming)).changed),
        "days_behind": len(days_behind(project)),
        "judge_enabled": judge.enabled,
        "judge_version": judge_version(judge),
        "pending_reason": project.pending_reason() if is_pending else None,
        "judge_calls_today": today.calls if today else 0,
        "judge_cost_today_usd": today.cost_usd if today and judge.input_usd_per_million else None,
        "daily_budget_usd": judge.daily_budget_usd,
        "last_successful_run": project.last_successful_run(),
        "has_unfinished_erasure": bool(tombstones.unfinished(project.state)),
        **unsent(project),
    }
    sections = {"summary": [summary], "reasons": why, **scorers, "rejected": rejections(project)}
    if project.settings.score_exports:
        from quality_pipeline.score_export.standing import export_status  # slow to import

        sections["score_exports"] = export_status(project)
    return sections


def sources_and_spend(project: Project) -> dict[str, list[Json]]:
    """The sources that have a problem or were read last, and the judge's latest days."""
    file, cursor = SOURCE_FILES.c, SOURCE_CURSORS.c
    files = sa.select(file.path, file.read_at, file.records, file.problem)
    files = files.order_by(file.problem.is_(None), file.read_at.desc(), file.path.desc())
    others = sa.select(cursor.name.label("path"), cursor.read_at)
    spend = JUDGE_SPEND.select().order_by(JUDGE_SPEND.c.day.desc()).limit(DEFAULT_DAYS)
    sources = (*project.state.read(others), *project.state.read(files.limit(LISTED_SOURCES)))
    return {
        "sources": [row._asdict() for row in sources],
        "spend": [row._asdict() for row in project.state.read(spend)],
    }


def rejections(
    project: Project, source: str | None = None, size: int = LISTED_REJECTIONS, skip: int = 0
) -> list[Json]:
    """Records that were set aside, the latest first, without their text."""
    rejected = REJECTED_RECORDS.c
    query = (
        sa.select(rejected.source, rejected.line, rejected.reason)
        .filter_by(**without_nulls({"source": source}))
        .order_by(rejected.time.desc(), rejected.source, rejected.line)
    )
    return [row._asdict() for row in project.state.read(query.limit(size).offset(skip))]


def count_rejections(project: Project, source: str | None = None) -> int:
    chosen = (REJECTED_RECORDS.c.source == source) if source else sa.true()
    return _figure(project, sa.func.count(REJECTED_RECORDS.c.line).filter(chosen))


def _figure(project: Project, aggregate: sa.ColumnElement[int]) -> int:
    return sum(int(value or 0) for (value,) in project.state.read(sa.select(aggregate)))
