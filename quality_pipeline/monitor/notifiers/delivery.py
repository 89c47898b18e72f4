"""Empties the outbox: notifiers side by side, and each incident's notices in order."""

import random
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec
import sqlalchemy as sa

from quality_pipeline.config import Notifier, Settings
from quality_pipeline.monitor.notices import Notice, trial_notice
from quality_pipeline.monitor.notifiers import mail, pagerduty, slack, webhook
from quality_pipeline.monitor.notifiers.message import SENDER, Message, NotSentError, ReportMessage
from quality_pipeline.monitor.notifiers.outbox import IS_PENDING, IS_REPORT, change
from quality_pipeline.monitor.topics import PresentTopics
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import OUTBOX

ROUND_SECONDS = 10.0  # after this, a run starts no more tries
BACKOFF_SECONDS = (1, 30, 120, 300, 900, 1_800)
KEEP_TRYING = timedelta(days=3)

_LONGEST_WAIT_IN_RUN = 2
_LONGEST_RETRY_AFTER = 86_400
_SENDERS: dict[str, Callable[[Notifier, Any], None]] = {
    "webhook": webhook.send,
    "slack": slack.send,
    "pagerduty": pagerduty.send,
    "email": mail.send,
}


def deliver(project: Project, progress: Progress, now: datetime) -> None:
    """Send the notices that are due. A receiver's fault goes to `progress.notes`, never raised."""
    query = sa.select(OUTBOX.c.notifier, IS_REPORT.label("is_report")).where(IS_PENDING)
    pending = {(row.notifier, bool(row.is_report)) for row in project.state.read(query)}
    settings = project.settings
    routes = {(notifier.name, False) for notifier in settings.notifiers}
    routes |= {(name, True) for name in settings.weekly_report.notifiers or ()}
    for name, is_report in pending - routes:
        orphans = (
            IS_PENDING & (OUTBOX.c.notifier == name) & (IS_REPORT if is_report else ~IS_REPORT)
        )
        why = (
            "[weekly_report] no longer names it"
            if is_report
            else "no notifier has this name any more"
        )
        change(project, orphans, error=why)
        expired = orphans & (OUTBOX.c.queued_at < now - KEEP_TRYING)
        change(project, expired, status="failed", finished_at=now)
    waiting = [notifier for notifier in settings.notifiers if (notifier.name, False) in pending]
    _note(progress, _side_by_side(waiting, lambda notifier: _Round(project, notifier, now).run()))


def deliver_reports(
    project: Project, progress: Progress, now: datetime, written: Mapping[Notifier, ReportMessage]
) -> None:
    """The same for queued reports, which a higher layer has to write."""
    _note(progress, _side_by_side([*written], lambda n: _Round(project, n, now, written[n]).run()))


def send_trial(settings: Settings, notifiers: Sequence[Notifier]) -> dict[str, str | None]:
    """One try each, past the outbox and the routes. Gives each notifier's problem, or None."""
    notice = trial_notice(settings.rules.language)
    message = Message(notice, notice.window_end, settings.dashboard_url)
    return send_once(dict.fromkeys(notifiers, message))


def send_once(messages: Mapping[Notifier, Message | ReportMessage]) -> dict[str, str | None]:
    """As `send_trial`, with a message for each notifier."""
    return _side_by_side(
        [*messages], lambda n: error.reason if (error := _try(n, messages[n])) else None
    )


def _note(progress: Progress, problems: Mapping[str, str | None]) -> None:
    progress.notes += [f"Notifier {name}: {why}" for name, why in problems.items() if why]


class _Round:
    """One notifier's share of a delivery: its notices, or else its report."""

    def __init__(
        self,
        project: Project,
        notifier: Notifier,
        now: datetime,
        report: ReportMessage | None = None,
    ) -> None:
        self._project, self._notifier, self._report = project, notifier, report
        self._ahead = max(now - datetime.now(UTC), timedelta())
        self._deadline = time.monotonic() + ROUND_SECONDS
        self._is_ours = OUTBOX.c.notifier == notifier.name
        kind = OUTBOX.c.key == report.key if report else ~IS_REPORT
        self._waits = self._is_ours & IS_PENDING & kind
        self._may_retry = True

    def run(self) -> str | None:
        problem, pause = None, 0.0
        while (row := self._next_due()) and time.monotonic() + pause < self._deadline:
            time.sleep(pause)
            pause = slack.SECONDS_BETWEEN if self._notifier.type == "slack" else 0.0
            error, wait = self._attempt(row)
            if not error:
                continue
            if wait is None:
                problem = f"{error.reason}. The notice is given up."
                continue
            is_brief = wait <= _LONGEST_WAIT_IN_RUN and time.monotonic() + wait < self._deadline
            if is_brief and self._may_retry and error.kind != "unset":
                self._may_retry = False
                time.sleep(wait)
                continue
            problem = f"{error.reason}. The outbox keeps the notice, and tries again later."
            if error.kind != "passing":
                break
        return problem or self._leftovers()

    def _leftovers(self) -> str | None:
        query = sa.select(OUTBOX.c.id).where(self._waits)
        left = len(self._project.state.read(query))
        return f"the outbox keeps {left} of its notices for a later run." if left else None

    def _now(self) -> datetime:
        return datetime.now(UTC) + self._ahead

    def _next_due(self) -> sa.Row[Any] | None:
        now, read = self._now(), self._project.state.read
        if read(sa.select(OUTBOX.c.id).where(self._is_ours, OUTBOX.c.paused_until > now)):
            return None
        pending = sa.select(sa.func.min(OUTBOX.c.id)).where(self._waits)
        is_first = OUTBOX.c.id.in_(pending.group_by(OUTBOX.c.incident_key).correlate(None))
        is_due = OUTBOX.c.not_before.is_(None) | (OUTBOX.c.not_before <= now)
        # The least tried goes first, or one notice that chokes the receiver would block the rest.
        order = OUTBOX.c.attempts, OUTBOX.c.id
        query = OUTBOX.select().where(is_first, is_due).order_by(*order).limit(1)
        return next(iter(read(query)), None)

    def _attempt(self, row: sa.Row[Any]) -> tuple[NotSentError | None, float | None]:
        """What went wrong, and the seconds until the next try, if there is to be one."""
        project, this = self._project, OUTBOX.c.id == row.id
        backoff = BACKOFF_SECONDS[min(row.attempts, len(BACKOFF_SECONDS) - 1)]
        wait = backoff * random.uniform(0.8, 1)
        # Counted first, so that a try that hangs or is killed also backs off.
        due = self._now() + timedelta(seconds=wait)
        change(project, this, attempts=row.attempts + 1, not_before=due, error="no answer yet")
        error, now = _try(self._notifier, self._message(row)), self._now()
        if not error:
            change(project, this, status="sent", error=None, not_before=None, finished_at=now)
            return None, None

        change(project, this, error=error.reason, reached=[*(error.reached or row.reached)])
        if error.kind == "unset":  # a process that has the secret need not wait for this one
            change(project, this, attempts=row.attempts, not_before=row.not_before)
        wait = max(wait, min(error.retry_after or 0, _LONGEST_RETRY_AFTER))
        due = now + timedelta(seconds=wait)
        if error.kind == "throttled":
            change(project, this, paused_until=due, not_before=due)
        elif error.kind == "down":
            change(project, self._waits, not_before=due)
        elif error.kind == "passing":
            change(project, this, not_before=due)
        if error.kind == "refused" or now - row.queued_at > KEEP_TRYING:
            change(project, this, status="failed", not_before=None, finished_at=now)
            return error, None
        return error, wait

    def _message(self, row: sa.Row[Any]) -> Message | ReportMessage:
        if self._report:
            return self._report._replace(reached=row.reached)
        project, notice = self._project, msgspec.convert(row.notice, Notice)
        name = PresentTopics(project).name_to_send(notice.topic_id)
        return Message(notice, row.queued_at, project.settings.dashboard_url, row.reached, name)


def _try(notifier: Notifier, message: Message | ReportMessage) -> NotSentError | None:
    try:
        _SENDERS[notifier.type](notifier, message)
    except NotSentError as error:
        return error
    except Exception as error:  # its text could hold a secret
        return NotSentError(f"sending raised {type(error).__name__}", "passing")
    return None


def _side_by_side(
    notifiers: Sequence[Notifier], work: Callable[[Notifier], str | None]
) -> dict[str, str | None]:
    """A receiver that drips its answer outlasts a socket's timeout. Its thread is left behind."""
    problems: dict[str, str | None] = {n.name: "no whole answer in time" for n in notifiers}

    def run(notifier: Notifier) -> None:
        try:
            problems[notifier.name] = work(notifier)
        except Exception as error:
            problems[notifier.name] = f"the outbox failed: {error}"

    threads = [threading.Thread(target=run, args=[n], name=SENDER, daemon=True) for n in notifiers]
    started = time.monotonic()
    for thread in threads:
        thread.start()
    for thread, notifier in zip(threads, notifiers, strict=True):
        thread.join(started + ROUND_SECONDS + notifier.timeout_seconds - time.monotonic())
    return dict(problems)
