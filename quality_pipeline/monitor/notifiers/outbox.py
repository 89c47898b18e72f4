"""The outbox: which notifiers get a notice, and what is still unsent."""

from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec
import sqlalchemy as sa

from quality_pipeline.config import Notifier, Settings
from quality_pipeline.monitor.notices import Notice
from quality_pipeline.records import Json
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import OUTBOX

IS_PENDING = OUTBOX.c.status == "pending"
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
            insert = OUTBOX.insert().values(
                notifier=notifier.name,
                key=notice.key,
                incident_key=notice.incident_key,
                notice=msgspec.to_builtins(notice),
                status="pending",
                attempts=0,
                reached=[],
                queued_at=datetime.now(UTC),
            )
            connection.execute(insert)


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


def _is_routed(notice: Notice, notifier: Notifier) -> bool:
    is_severe = notice.severity == "critical" or notifier.min_severity == "warning"
    is_its_app = not notifier.apps or notice.app is None or notice.app in notifier.apps
    return is_severe and is_its_app and notice.event != "resolved"
