"""One pass over each export: the days that differ, newest first, a batch at a time."""

import math
import random
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from quality_pipeline.config import ScoreExport
from quality_pipeline.errors import QualityError
from quality_pipeline.monitor.notifiers.message import NotSentError
from quality_pipeline.progress import Progress
from quality_pipeline.score_export import standing
from quality_pipeline.score_export.differences import Differences
from quality_pipeline.score_export.explanations import Explanations
from quality_pipeline.score_export.ledger import REFUSED, UNSURE, ErasureBeganError, Ledger
from quality_pipeline.score_export.scores import Score, Send
from quality_pipeline.scoring.metrics import project_metrics
from quality_pipeline.warehouse import tombstones
from quality_pipeline.warehouse.catalogue import JUDGED_SCORES
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries
from quality_pipeline.warehouse.state_tables import SCORE_EXPORTS

BATCH_SCORES = 500  # under a megabyte, with explanations
RETRY_SECONDS = 0.5
BACKOFF_SECONDS = (30, 60, 120, 300, 900)

_OUTCOMES = ("sent", "taken back", "refused")
_LONGEST_WAIT_IN_RUN = 2
_LONGEST_RETRY_AFTER = 86_400


class _OutOfTimeError(Exception):
    pass


def export_scores(
    project: Project, progress: Progress, seconds: float | None = None, *, force: bool = False
) -> None:
    """Never raises for a receiver's fault: that goes to `progress.notes`.

    `seconds` is for a pass that no person waits for. It limits each export's share, and leaves a
    failing receiver alone for a while. `force` tries refused scores again.
    """
    for export in project.settings.score_exports:
        with project.exclusive(f"score export {export.name}", 0) as is_ours:
            if is_ours:
                _Pass(project, export, progress, seconds, force).run()


class _Pass:
    def __init__(
        self,
        project: Project,
        export: ScoreExport,
        progress: Progress,
        seconds: float | None,
        force: bool,
    ) -> None:
        self._project, self._export, self._progress = project, export, progress
        self._is_unattended, self._force = seconds is not None, force
        self._deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        self._connections = ExitStack()
        self._counts = Counter[str]()
        self._refusal: str | None = None
        self._throttled: str | None = None  # why this pass takes nothing more back

    def run(self) -> None:
        project, export = self._project, self._export
        last_erasure = tombstones.last_erasure(project.state)  # before anything is read
        marks = standing.read_marks(project)
        if not marks[JUDGED_SCORES] or tombstones.unfinished(project.state):
            return
        row = standing.stored_export(project, export) or self._start(
            standing.usual_first_day(marks)
        )
        done = standing.stored_days(project, row)
        settled = {day: found for day, found in done.items() if not (self._force and found.refused)}
        if not (days := standing.days_due(export, row, settled, marks)) or self._must_rest(row):
            return
        self._ledger = Ledger(project.state, row.id, last_erasure)
        self._metrics, failure = project_metrics(project), None
        if unknown := [name for name in export.metrics if name not in self._metrics]:
            self._note(f"`metrics` names {unknown[0]!r}, which no scorer gives.")
        self._progress.start(f"Sending scores to {export.name}", len(days))
        try:
            with self._connections, suppress(_OutOfTimeError, ErasureBeganError):
                for day in days:
                    self._send_day(day, done[day].untraced if day in done else 0)
                    self._progress.advance(1)
        except NotSentError as error:
            failure = error
        except QualityError as error:
            failure = NotSentError(str(error).rstrip("."), "unset")
        except Exception as error:  # its text could hold a secret, or quote a turn
            failure = NotSentError(f"sending raised {type(error).__name__}", "down")
        self._finish(row, failure)

    def _start(self, first_day: date) -> sa.Row[Any]:
        row = {"name": self._export.name, "type": self._export.type, "first_day": first_day}
        with self._project.state.transaction() as connection:
            added = SCORE_EXPORTS.insert().values(failures=0, **row).returning(SCORE_EXPORTS)
            return connection.execute(added).one()

    def _must_rest(self, row: sa.Row[Any]) -> bool:
        now = datetime.now(UTC)
        if self._is_unattended:
            return bool(row.not_before and row.not_before > now)
        if is_paused := bool(row.paused_until and row.paused_until > now):
            self._note(f"the receiver asks to wait until {row.paused_until:%H:%M:%S} UTC.")
        return is_paused

    def _send_day(self, day: date, untraced_before: int) -> None:
        self._check_time()
        project, export, mark = self._project, self._export, None
        with Queries(project, [day]) as queries:
            found = Differences(
                project,
                queries,
                day,
                export,
                self._ledger,
                self._metrics,
                retry_refused=self._force,
            )
            try:
                is_done = True
                for scores in found.parts():
                    explanations = Explanations(project, found.tables, day, scores)
                    # Taking back is slow in Langfuse, and must not hold up what is new.
                    scores.sort(key=lambda score: score.stamp is None)
                    for start in range(0, len(scores), BATCH_SCORES):
                        self._check_time()
                        batch = scores[start : start + BATCH_SCORES]
                        if due := [s for s in batch if s.stamp or not self._throttled]:
                            self._deliver(explanations.redacted(due, export), day)
                        is_done &= not self._throttled or all(s.stamp for s in batch)
                mark = standing.mark_of(export, found.marks, day) if is_done else None
            finally:
                self._ledger.close_day(day, mark, found.untraced)
                self._counts["untraced"] += max(found.untraced - untraced_before, 0)

    def _deliver(self, scores: Sequence[Score], day: date) -> None:
        """With one more try, if the receiver is only busy and asks for no long rest."""
        answered: set[str] = set()
        try:
            self._attempt(scores, day, answered)
        except NotSentError as error:
            wait = max(error.retry_after or 0, RETRY_SECONDS * random.uniform(1, 2))
            if error.kind != "passing" or wait > _LONGEST_WAIT_IN_RUN:
                raise
            time.sleep(wait)
            self._attempt([score for score in scores if score.id not in answered], day, answered)

    def _attempt(self, scores: Sequence[Score], day: date, answered: set[str]) -> None:
        send = self._send
        scores, before = self._ledger.begin(scores, day)
        stamps: dict[Score, str | None] = {}
        is_unsure = True  # as after any failure that we did not foresee
        try:
            for answer in send(scores):
                for score in answer.scores:
                    stamps[score] = REFUSED + (score.stamp or "") if answer.refusal else score.stamp
                    kind = "sent" if score.stamp else "taken back"
                    self._counts["refused" if answer.refusal else kind] += 1
                    answered.add(score.id)
                self._refusal = answer.refusal or self._refusal
                if len(stamps) < len(scores):
                    self._check_time()
        except _OutOfTimeError:
            is_unsure = False
            raise
        except NotSentError as error:
            is_unsure = error.is_unsure
            if error.kind != "throttled":
                raise
            self._throttled = error.reason
        finally:
            rest = dict.fromkeys(scores if is_unsure else (), UNSURE)
            self._ledger.settle(scores, before, rest | stamps)

    @cached_property
    def _send(self) -> Send:
        """Imported late, since a pass with nothing to send needs neither."""
        from quality_pipeline.score_export import langfuse, otlp

        connect = {"langfuse": langfuse.connect, "otlp": otlp.connect}[self._export.type]
        return self._connections.enter_context(connect(self._export))

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise _OutOfTimeError

    def _finish(self, row: sa.Row[Any], failure: NotSentError | None) -> None:
        now, counts = datetime.now(UTC), self._counts
        changes: dict[str, Any] = dict.fromkeys(("error", "not_before", "paused_until"))
        changes |= {"failures": 0, "refusal": self._refusal or row.refusal}
        changes["sent_at"] = now if counts["sent"] or counts["taken back"] else row.sent_at
        figures = [f"{counts[kind]:,} {kind}" for kind in _OUTCOMES if counts[kind]]
        if figures and not self._is_unattended:
            self._note(f"{', '.join(figures)}.")
        if counts["untraced"] and not self._is_unattended:
            self._note(f"{counts['untraced']:,} with no trace. {standing.UNTRACED[row.type]}")
        if counts["refused"]:
            self._note(standing.refusal_note(self._refusal))
        if failure:
            changes["error"] = f"Not sent: {failure.reason}. The scores wait for a later run."
        elif self._throttled:
            changes["error"] = f"Not taken back: {self._throttled}. Other scores are still sent."
        if changes["error"]:
            self._note(changes["error"])
        if failure and failure.kind != "unset":  # a process that has the secret need not wait
            asked = min(failure.retry_after or 0, _LONGEST_RETRY_AFTER)
            backoff = BACKOFF_SECONDS[min(row.failures, len(BACKOFF_SECONDS) - 1)]
            wait = max(asked, backoff * random.uniform(0.8, 1))
            changes |= {"failures": row.failures + 1, "not_before": now + timedelta(seconds=wait)}
            changes["paused_until"] = now + timedelta(seconds=asked)
        with self._project.state.transaction() as connection:
            connection.execute(SCORE_EXPORTS.update().filter_by(id=row.id).values(changes))

    def _note(self, text: str) -> None:
        self._progress.notes.append(f"Scores to {self._export.name}: {text}")
