"""Requests to judge days again. They are stored, so one that is cut short is finished later."""

from collections.abc import Collection
from datetime import UTC, date, datetime
from typing import NamedTuple

import msgspec
import polars as pl

from quality_pipeline.extract.readings import reading, reread_at
from quality_pipeline.extract.stage import EXTRACTION
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.backends.providers import judge_version
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS, JUDGED_SCORES
from quality_pipeline.warehouse.delta import ConflictError, contended_attempts
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state import upsert
from quality_pipeline.warehouse.state_tables import REJUDGE_REQUESTS


class Request(NamedTuple):
    """Errors from before `time` are tried again.

    Unless `errors_only`, so are other judges' scores, and those of readings replaced before `time`.
    """

    day: date
    errors_only: bool
    time: datetime


def new_requests(
    project: Project, first: date | None, last: date | None, *, errors_only: bool
) -> list[Request]:
    """For the days in the span on which there is something to judge again."""
    stored = project.open(JUDGED_SCORES)
    span = [d for d, m in stored.marks.items() if not m.sealed and (first or d) <= d <= (last or d)]
    scores = stored.scan(span).filter("from_judge")
    rows = scores.select("day", "judge_status", "judge_version").unique().collect().iter_rows()
    version, now = judge_version(project.settings.judge), datetime.now(UTC)
    days = {
        day
        for day, status, other in rows
        if status == "error" or (not errors_only and other != version)
    }
    if not errors_only:
        days |= _days_read_anew(project, span, scores)
    return [Request(day, errors_only, now) for day in sorted(days)]


def _days_read_anew(project: Project, days: list[date], scores: pl.LazyFrame) -> set[date]:
    """Those that hold a score of an earlier reading, or may once they have been extracted."""
    turns = project.open(EXTRACTED_TURNS).scan(days).filter(reread_at().is_not_null())
    judged = turns.join(scores, "turn_key", "semi")
    kept = judged.join(scores, ["turn_key", reading()], "anti").select("day").unique().collect()
    return {*kept["day"], *EXTRACTION.work(project, days, Progress()).targets}


def store_requests(project: Project, requests: Collection[Request]) -> None:
    # First, since a request does not cover a reading that comes after it.
    EXTRACTION.advance(project, [r.day for r in requests if not r.errors_only], Progress())
    version, now = judge_version(project.settings.judge), datetime.now(UTC)
    with project.state.transaction() as connection:
        rows = [request._asdict() | {"judge_version": version, "time": now} for request in requests]
        upsert(connection, REJUDGE_REQUESTS, rows)
    for _ in contended_attempts(JUDGED_SCORES):
        scores = project.open(JUDGED_SCORES)
        due = {r.day: msgspec.structs.replace(scores.marks[r.day], not_before=0) for r in requests}
        try:
            if due:
                scores.commit(JUDGED_SCORES.empty(), due)
            return
        except ConflictError:
            continue


def stored_requests(project: Project) -> list[Request]:
    """A request lapses with its judge: the next change of judge must not pay for it again."""
    query = REJUDGE_REQUESTS.select().filter_by(judge_version=judge_version(project.settings.judge))
    return [Request(row.day, row.errors_only, row.time) for row in project.state.read(query)]
