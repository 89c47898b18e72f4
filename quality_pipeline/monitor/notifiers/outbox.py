"""The outbox: which notifiers get a notice, and what is still unsent."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec
import sqlalchemy as sa

from quality_pipeline.config import Notifier, Settings
from quality_pipeline.monitor.notices import Notice
from quality_pipeline.records import Json
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state import insert_missing
from quality_pipeline.warehouse.state_tables import OUTBOX

IS_PENDING = OUTBOX.c.status == "pending"
_REPORTS = "weekly-report"  # stands as the incident of every report
IS_REPORT = OUTBOX.c.incident_key == _REPORTS
_FAILURES_SHOWN_FOR = timedelta(days=7)


def enqueue(connection: sa.Connection, settings: Settings, notice: Notice) -> None:
    """Queue the notice for each notifier that it is routed to, in the caller's transaction.

    A notifier that was told of an incident hears the rest of it, whatever its route is now.
    """
    query = sa.select(OUTBOX.c.notifier, OUTBOX.c.key).filter_by(incident_key=notice.incident_key)
    queued = {(row.notifier, row.key) for row in connection.execute(query)}
    told = {name for name, _ in queued}
    for notifier in settings.notifiers:
        is_wanted = notifier.name in told or _is_routed(notice, notifier)
        if is_wanted and (notifier.name, notice.key) not in queued:
            connection.execute(OUTBOX.insert().values(_row(notifier.name, notice)))


def without_report(project: Project, names: Sequence[str], key: str) -> list[str]:
    """The notifiers that have had neither this report nor a later one. Keys sort by their week."""
    query = sa.select(OUTBOX.c.notifier).where(IS_REPORT, OUTBOX.c.key >= key)
    return sorted({*names} - {row.notifier for row in project.state.read(query)})


def enqueue_report(project: Project, owed: Sequence[str], key: str, until: datetime) -> None:
    """Queue a week's report in place of any earlier one. The row says only when the week ends."""
    notice = Notice(
        key=key,
        incident_key=_REPORTS,
        event="report",
        severity="warning",
        window_end=until,
        title="The weekly report",
        detail="",
    )
    is_overtaken = IS_REPORT & IS_PENDING & OUTBOX.c.notifier.in_(owed) & (OUTBOX.c.key < key)
    given_up = {"status": "failed", "error": "a later week's report took its place"}
    with project.state.transaction() as connection:
        overtaken = OUTBOX.update().where(is_overtaken)
        connection.execute(overtaken.values(finished_at=datetime.now(UTC), **given_up))
        insert_missing(connection, OUTBOX, [_row(name, notice) for name in owed])


def due_reports(project: Project, now: datetime) -> list[sa.Row[Any]]:
    resting = sa.select(OUTBOX.c.notifier).where(OUTBOX.c.paused_until > now).correlate(None)
    is_due = OUTBOX.c.not_before.is_(None) | (OUTBOX.c.not_before <= now)
    query = OUTBOX.select().where(IS_REPORT, IS_PENDING, is_due, OUTBOX.c.notifier.not_in(resting))
    return [*project.state.read(query)]


def was_closed(connection: sa.Connection, incident_key: str) -> bool:
    """Whether a notice has said that the incident is resolved."""
    query = sa.select(OUTBOX.c.notice).filter_by(incident_key=incident_key)
    return any(row.notice["event"] == "resolved" for row in connection.execute(query).all())


def change(project: Project, which: sa.ColumnElement[bool], **values: Any) -> None:
    with project.state.transaction() as connection:
        connection.execute(OUTBOX.update().where(which).values(values))


def unsent(project: Project) -> Json:
    """How many notices wait, how many were lately given up, and the newest reason."""
    since = datetime.now(UTC) - _FAILURES_SHOWN_FOR
    has_failed = (OUTBOX.c.status == "failed") & (OUTBOX.c.finished_at > since)
    rows = project.state.read(OUTBOX.select().where(IS_PENDING | has_failed).order_by(OUTBOX.c.id))
    errors = [f"{row.notifier}: {row.error}" for row in rows if row.error]
    return {
        "notices_pending": sum(row.status == "pending" for row in rows),
        "notices_failed": sum(row.status == "failed" for row in rows),
        "notice_error": errors[-1] if errors else None,
    }


def _row(notifier: str, notice: Notice) -> Json:
    return {
        "notifier": notifier,
        "key": notice.key,
        "incident_key": notice.incident_key,
        "notice": msgspec.to_builtins(notice),
        "status": "pending",
        "attempts": 0,
        "reached": [],
        "queued_at": datetime.now(UTC),
    }


def _is_routed(notice: Notice, notifier: Notifier) -> bool:
    is_severe = notice.severity == "critical" or notifier.min_severity == "warning"
    is_its_app = not notifier.apps or notice.app is None or notice.app in notifier.apps
    return is_severe and is_its_app and notice.event != "resolved"
