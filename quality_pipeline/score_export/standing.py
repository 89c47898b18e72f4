"""How far each export has come, from day marks and its own few rows."""

from collections.abc import Collection, Mapping
from datetime import date, timedelta
from typing import Any

import sqlalchemy as sa

from quality_pipeline.config import ScoreExport
from quality_pipeline.digests import digest
from quality_pipeline.records import Json
from quality_pipeline.score_export.ledger import Ledger
from quality_pipeline.scoring.starts import FIRST_DAYS
from quality_pipeline.warehouse.catalogue import CONVERSATIONS, EXTRACTED_TURNS, JUDGED_SCORES
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.stages import Marks
from quality_pipeline.warehouse.state_tables import EXPORTED_DAYS, SCORE_EXPORTS

TABLES = (EXTRACTED_TURNS, CONVERSATIONS, JUDGED_SCORES)
RECEIVERS = {"langfuse": "Langfuse", "otlp": "an OTLP endpoint"}
UNTRACED = {
    "langfuse": "Scores of turns with no `trace_id` are left out: they belong to no trace.",
    "otlp": "Scores of turns with no `trace_id` go as events that link to no trace.",
}


def read_marks(project: Project) -> Marks:
    return {table: project.open(table).marks for table in TABLES}


def stored_export(project: Project, export: ScoreExport) -> sa.Row[Any] | None:
    query = SCORE_EXPORTS.select().filter_by(name=export.name, type=export.type)
    return next(iter(project.state.read(query.order_by(SCORE_EXPORTS.c.id))), None)


def usual_first_day(marks: Marks) -> date:
    return max(marks[JUDGED_SCORES], default=date.max) - timedelta(FIRST_DAYS - 1)


def mark_of(export: ScoreExport, marks: Marks, day: date) -> str:
    """Changes whenever the day may have something else to send."""
    batches = [marks[table][day].batch if day in marks[table] else 0 for table in TABLES]
    return digest(batches, sorted(export.metrics), sorted(export.apps), export.explanations)[:16]


def stored_days(project: Project, row: sa.Row[Any] | None) -> dict[date, sa.Row[Any]]:
    rows = project.state.read(EXPORTED_DAYS.select().filter_by(export_id=row.id)) if row else ()
    return {found.day: found for found in rows}


def days_due(
    export: ScoreExport, row: sa.Row[Any] | None, done: Mapping[date, sa.Row[Any]], marks: Marks
) -> list[date]:
    """Newest first."""
    first = export.first_day or (row.first_day if row else usual_first_day(marks))
    if row and row.expired_through:
        first = max(first, row.expired_through + timedelta(1))
    days = sorted((day for day in marks[JUDGED_SCORES] if day >= first), reverse=True)
    return [day for day in days if day not in done or done[day].mark != mark_of(export, marks, day)]


def export_status(project: Project) -> list[Json]:
    """A row for each export in the settings."""
    marks = read_marks(project)
    return [_status(project, export, marks) for export in project.settings.score_exports]


def _status(project: Project, export: ScoreExport, marks: Marks) -> Json:
    row = stored_export(project, export)
    done = stored_days(project, row)
    waiting = len(days_due(export, row, done, marks))
    figures = {
        name: sum(getattr(day, name) for day in done.values())
        for name in ("sent", "refused", "untraced")
    }
    error = row.error if row and waiting else None
    notes = (
        error,
        refusal_note(row.refusal) if row and figures["refused"] else None,
        UNTRACED[export.type] if figures["untraced"] else None,
    )
    return {
        "export": export.name,
        "type": export.type,
        "first_day": export.first_day or (row and row.first_day),
        "days_waiting": waiting,
        **figures,
        "last_sent": row and row.sent_at,
        "error": error,
        "note": " ".join(filter(None, notes)) or None,
    }


def refusal_note(why: str | None) -> str:
    return f"The receiver refused scores: {why or 'no reason'}. `quality run --force` retries them."


def copies_of(project: Project, keys: Collection[str]) -> list[str]:
    """The receivers that may have scores of these turns and conversations, in words."""
    found = []
    for row in project.state.read(SCORE_EXPORTS.select().order_by(SCORE_EXPORTS.c.id)):
        sent = len(Ledger(project.state, row.id).entries([*keys]))
        place = f"{RECEIVERS[row.type]} (export {row.name!r})"
        if sent:
            found.append(f"scores sent to {place}, on {sent:,} of these turns and conversations")
        elif row.expired_through:
            found.append(f"any scores sent to {place} of days up to {row.expired_through}")
    return found
