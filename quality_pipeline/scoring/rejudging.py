"""Requests to score days again. They are stored, so one that is cut short is finished later."""

from collections.abc import Collection, Sequence
from datetime import UTC, date, datetime

import polars as pl

from quality_pipeline.extract.readings import reading, reread_at
from quality_pipeline.extract.stage import EXTRACTION
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.plan import Request
from quality_pipeline.scoring.scorer import Scorer
from quality_pipeline.scoring.scorers import configured_scorers
from quality_pipeline.scoring.starts import first_days
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS, JUDGED_SCORES, RAW_EVENTS
from quality_pipeline.warehouse.changing import make_due
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state import upsert
from quality_pipeline.warehouse.state_tables import REJUDGE_REQUESTS


def new_requests(
    project: Project,
    scorers: Sequence[Scorer],
    first: date | None,
    last: date | None,
    *,
    errors_only: bool,
) -> list[Request]:
    """For each scorer, the days in the span on which it has something to do."""
    stored, now = project.open(JUDGED_SCORES), datetime.now(UTC)
    span = [d for d, m in stored.marks.items() if not m.sealed and (first or d) <= d <= (last or d)]
    starts = first_days(project, scorers, project.open(RAW_EVENTS).marks)
    reached = {(r.scorer, r.day) for r in stored_requests(project, scorers) if not r.errors_only}
    requests = []
    for scorer in scorers:
        scores = stored.scan(span).filter("from_judge", scorer=scorer.name)
        rows = scores.select("day", "judge_status", "judge_version").unique().collect().iter_rows()
        days = {
            day
            for day, status, other in rows
            if status == "error" or (not errors_only and other != scorer.version)
        }
        if not errors_only:
            days |= _days_read_anew(project, span, scores)
            days |= {d for d in span if d < starts[scorer.name] and (scorer.name, d) not in reached}
        requests += [Request(scorer.name, day, errors_only, now) for day in sorted(days)]
    return requests


def _days_read_anew(project: Project, days: list[date], scores: pl.LazyFrame) -> set[date]:
    """Those that hold a score of an earlier reading, or may once they have been extracted."""
    turns = project.open(EXTRACTED_TURNS).scan(days).filter(reread_at().is_not_null())
    judged = turns.join(scores, "turn_key", "semi")
    kept = judged.join(scores, ["turn_key", reading()], "anti").select("day").unique().collect()
    return {*kept["day"], *EXTRACTION.work(project, days, Progress()).targets}


def store_requests(project: Project, requests: Collection[Request]) -> None:
    # First, since a request does not cover a reading that comes after it.
    EXTRACTION.advance(project, [r.day for r in requests if not r.errors_only], Progress())
    versions = {scorer.name: scorer.version for scorer in configured_scorers(project)}
    now = datetime.now(UTC)
    with project.state.transaction() as connection:
        rows = [r._asdict() | {"judge_version": versions[r.scorer], "time": now} for r in requests]
        upsert(connection, REJUDGE_REQUESTS, rows)
    make_due(project, JUDGED_SCORES, {request.day for request in requests})


def stored_requests(project: Project, scorers: Sequence[Scorer]) -> list[Request]:
    """A request lapses with its version: the next change of judge must not pay for it again."""
    versions = {scorer.name: scorer.version for scorer in scorers}
    return [
        Request(row.scorer, row.day, row.errors_only, row.time)
        for row in project.state.read(REJUDGE_REQUESTS.select())
        if versions.get(row.scorer) == row.judge_version
    ]
