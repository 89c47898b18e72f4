"""Sends the report: each week through the outbox, or once to try it.

The outbox holds only which week is owed. The report is written for each try, so no text is stored.
"""

import secrets
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from typing import Any, NamedTuple, get_args
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from quality_pipeline.config.weekly_report import Weekday, WeeklyReportSettings, report_notifiers
from quality_pipeline.errors import UsageError
from quality_pipeline.monitor.notifiers.delivery import KEEP_TRYING, deliver_reports, send_once
from quality_pipeline.monitor.notifiers.message import NotSentError, ReportMessage, secret
from quality_pipeline.monitor.notifiers.outbox import (
    change,
    due_reports,
    enqueue_report,
    without_report,
)
from quality_pipeline.pipeline import days_behind
from quality_pipeline.progress import Progress
from quality_pipeline.records import NO_VALUE
from quality_pipeline.reports.browsing import Filters, extent, named_app
from quality_pipeline.reports.document.blocks import Document
from quality_pipeline.reports.document.build import WORST_ANSWERS, build_document
from quality_pipeline.reports.document.message import as_message
from quality_pipeline.reports.document.period import WEEK, Period, choose_period
from quality_pipeline.warehouse.catalogue import DAILY_AGGREGATES
from quality_pipeline.warehouse.outages import raise_if_outage
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import OUTBOX

ACTOR = "weekly report"
WAIT_FOR_DATA = timedelta(hours=6)  # after that, the report goes out and says what is behind

_WAIT_SECONDS = 60
_PAUSE_AFTER_FAULT = timedelta(minutes=30)


class Week(NamedTuple):
    key: str
    due_at: datetime
    period: Period


def latest_week(settings: WeeklyReportSettings, now: datetime) -> Week:
    """The one whose report came due last."""
    zone = ZoneInfo(settings.time_zone)
    today = now.astimezone(zone).date()
    day = today - timedelta((today.weekday() - get_args(Weekday).index(settings.day)) % WEEK)
    if datetime.combine(day, time(settings.hour), zone).astimezone(UTC) > now:
        day -= timedelta(WEEK)
    due = datetime.combine(day, time(settings.hour), zone)
    # By the zone's summer time all year, so that no day is lost or repeated as clocks change.
    ahead = max((due + timedelta(days)).utcoffset() or timedelta() for days in range(0, 365, 14))
    last = min(day, (due - ahead).date()) - timedelta(1)
    return Week(f"report-{day:%G-W%V}", due.astimezone(UTC), Period.ending(last))


def send_weekly_report(
    project: Project, progress: Progress, now: datetime | None = None, *, may_queue: bool = True
) -> None:
    """Queues the latest week's report if it is owed, and sends what is queued. Safe to repeat."""
    settings, now = project.settings.weekly_report, now or datetime.now(UTC)
    chosen = report_notifiers(project.settings.notifiers, settings.notifiers or ())
    notifiers, week = {notifier.name: notifier for notifier in chosen}, latest_week(settings, now)
    # An erasure waits for this lease, so it cannot end between the reading and the sending.
    with project.exclusive("watch", _WAIT_SECONDS) as is_ours:
        if not is_ours:
            return
        owed = without_report(project, [*notifiers], week.key) if may_queue else []
        if owed and _is_ready(project, week, now):
            until = datetime.combine(week.period.last, time.max, UTC)
            enqueue_report(project, owed, week.key, until)
        writer, written = _Writer(project, ACTOR, quotes=WORST_ANSWERS * settings.quotes), {}
        for row in due_reports(project, now):
            if not (notifier := notifiers.get(row.notifier)):
                continue
            try:
                for variable in filter(None, (notifier.url_env, notifier.password_env)):
                    secret(variable)  # else each pass would write a report that it cannot send
                period = Period.ending(datetime.fromisoformat(row.notice["window_end"]).date())
                written[notifier] = writer.message(notifier.apps, period, row.key, row.queued_at)
            except Exception as error:
                raise_if_outage(error)
                reason = _put_off(project, row, error, now)
                progress.notes.append(f"Notifier {notifier.name}: {reason}.")
        deliver_reports(project, progress, now, written)


def send_now(
    project: Project,
    names: Sequence[str],
    filters: Filters,
    actor: str,
    *,
    quotes: int,
    topic_names: bool,
) -> dict[str, str | None]:
    """One try each, past the outbox. Gives each notifier's problem, or None."""
    try:
        notifiers = report_notifiers(project.settings.notifiers, names)
    except ValueError as error:
        raise UsageError(str(error)) from None
    app, now = named_app(filters.app), datetime.now(UTC)
    for notifier in notifiers:
        if app is not None and notifier.apps and app not in notifier.apps:
            raise UsageError(f"the notifier {notifier.name!r} does not have {app!r} in its `apps`.")
    stored = extent(project, Filters(first=date.min, app=filters.app)).days
    period = choose_period(stored, filters.first, filters.last, now.date())
    writer = _Writer(project, actor, quotes=quotes, topic_names=topic_names)
    key = f"report-{secrets.token_hex(6)}"
    return send_once(
        {n: writer.message(n.apps if app is None else [app], period, key, now) for n in notifiers}
    )


class _Writer:
    """Writes each app's report once, however many notifiers get it."""

    def __init__(
        self, project: Project, actor: str, *, quotes: int, topic_names: bool = False
    ) -> None:
        self._build = partial(
            build_document, project, actor=actor, quotes=quotes, topic_names=topic_names
        )
        self._built: dict[Filters, Document] = {}

    def message(
        self, apps: Sequence[str], period: Period, key: str, queued_at: datetime
    ) -> ReportMessage:
        labels = [*dict.fromkeys(app or NO_VALUE for app in apps)]
        wanted = [Filters(*period, app) for app in labels] or [Filters(*period)]
        self._built |= {own: self._build(own) for own in wanted if own not in self._built}
        documents = [self._built[own] for own in wanted]
        of_all = f"Answer quality of {len(labels)} apps, {period}"
        return as_message(documents, of_all if labels[1:] else documents[0].title, key, queued_at)


def _is_ready(project: Project, week: Week, now: datetime) -> bool:
    """Not before the project has any turn, nor while a run is still working on the week's days."""
    if not project.open(DAILY_AGGREGATES).marks:
        return False
    both = Period(week.period.before.first, week.period.last)
    is_late = now >= week.due_at + WAIT_FOR_DATA
    return is_late or not both.among(days_behind(project, now.timestamp()))


def _put_off(project: Project, row: sa.Row[Any], error: Exception, now: datetime) -> str:
    """Notes why a report was not written, and gives that reason."""
    values: dict[str, Any] = {"not_before": now + _PAUSE_AFTER_FAULT}
    reason = f"writing the report raised {type(error).__name__}"  # its text could hold a quote
    if isinstance(error, NotSentError):  # a process that has the secret need not wait for this one
        values, reason = {}, error.reason
    if now - row.queued_at > KEEP_TRYING:
        values = {"status": "failed", "not_before": None, "finished_at": now}
    change(project, OUTBOX.c.id == row.id, error=reason, **values)
    return reason
