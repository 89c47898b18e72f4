"""What the timer's rules read: the feeds, the judge's backlog, suites and ratings, as of now."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from typing import NamedTuple

import polars as pl

from quality_pipeline.records import Json
from quality_pipeline.scoring.backends.llm.budget import BUDGET_SPENT
from quality_pipeline.scoring.scorers import configured_scorers
from quality_pipeline.warehouse.catalogue import DAILY_AGGREGATES, EXTRACTED_TURNS, RAW_EVENTS
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries
from quality_pipeline.warehouse.state_tables import DRIFT_CHECKS, EVAL_RUNS, JUDGE_SPEND

HABIT_DAYS = 21
FORGOTTEN_AFTER = timedelta(days=7)
_LIVE_LAG = timedelta(hours=2)


class Feed(NamedTuple):
    app: str
    now: datetime
    last: datetime
    hours: dict[datetime, int]  # turns in each hour that had any, in the weeks up to the last
    was_live: bool  # its last turn was read soon after it happened, and not in a backfill


class Backlog(NamedTuple):
    window_end: datetime  # now, or the end of the newest day that waits
    pending: int
    oldest: date
    spent_usd: float
    spent_budget_usd: float | None  # the budget, if that is what holds the turns back


class Complaints(NamedTuple):
    """The thumbs-down ratings with a reason that one app got in 24 hours, oldest first."""

    app: str
    ratings: list[tuple[datetime, str, str]]  # time, turn id and reason


def feeds(project: Project, now: datetime) -> Iterator[Feed]:
    """Those that have been quiet for longer than logs are allowed to take."""
    delay = timedelta(minutes=project.settings.rules.feed_silent.delay_minutes)
    app = pl.col("app").fill_null("")
    lasts = project.open(DAILY_AGGREGATES).scan().group_by(app).agg(pl.max("last_turn_time"))

    @cache
    def arrivals(day: date) -> pl.DataFrame:
        return project.open(RAW_EVENTS).scan([day]).select("time", "ingested_at").collect()

    def was_live(last: datetime) -> bool:
        read = arrivals(last.date())
        return ((read["time"] >= last) & (read["ingested_at"] <= last + delay + _LIVE_LAG)).any()

    rows = lasts.collect().sort("app").iter_rows()
    quiet = [Feed(name, now, last, {}, was_live(last)) for name, last in rows if now - last > delay]
    found = {f.app: f for f in quiet if f.was_live or now - f.last <= FORGOTTEN_AFTER}
    if not found:
        return
    # One read for all the apps, of which there may be thousands.
    ends = {feed.last.date() for feed in found.values()}
    days = {end - timedelta(back) for end in ends for back in range(HABIT_DAYS + 1)}
    turns = project.open(EXTRACTED_TURNS).scan(days).filter(app.is_in([*found]))
    hours = turns.group_by(app, pl.col("time").dt.truncate("1h")).len().collect()
    for name, hour, count in hours.iter_rows():
        if (found[name].last.date() - hour.date()).days <= HABIT_DAYS:
            found[name].hours[hour] = count
    yield from found.values()


def backlogs(project: Project, now: datetime) -> Iterator[Backlog]:
    waiting = project.open(DAILY_AGGREGATES).scan().filter(pl.col("pending") > 0)
    judge = project.settings.judge
    if judge.batch:  # a batch may rightly take a day
        waiting = waiting.filter(pl.col("day") < now.date() - timedelta(1))
    rows = waiting.select("day", "pending").collect().sort("day")
    if rows.height:
        spend = project.state.read(JUDGE_SPEND.select().filter_by(day=now.date()))
        is_spent = (project.pending_reason() or "").startswith(BUDGET_SPENT)
        grace = timedelta(3 if judge.batch else 1)
        yield Backlog(
            min(now, datetime.combine(rows["day"][-1] + grace, time(), UTC)),
            int(rows["pending"].sum()),
            rows["day"][0],
            sum(row.cost_usd for row in spend),
            judge.daily_budget_usd if is_spent else None,
        )


def latest_suite_runs(project: Project, now: datetime) -> list[Json]:
    """The last run of each suite on each variant. Runs at a desk count only for their MRR."""
    recent = EVAL_RUNS.select().where(EVAL_RUNS.c.time > now - FORGOTTEN_AFTER)
    return [
        *{
            (run.experiment, run.model, run.prompt_version): run._asdict()
            for run in project.state.read(recent.order_by(EVAL_RUNS.c.time))
            if run.started_by in ("schedule", "dagster") or "mrr_change" in run.metrics
        }.values()
    ]


def latest_drift_checks(project: Project, now: datetime) -> list[Json]:
    """Of each scorer, under its present version."""
    newest = DRIFT_CHECKS.select().order_by(DRIFT_CHECKS.c.time.desc()).limit(1)
    return [
        row._asdict()
        for scorer in configured_scorers(project)
        if scorer.may_drift
        for row in project.state.read(
            newest.filter_by(scorer=scorer.name, judge_version=scorer.version)
        )
    ]


def recent_complaints(project: Project, now: datetime) -> list[Complaints]:
    with Queries(project) as queries:
        return complaints(queries, now - timedelta(1), now + timedelta(1))


def complaints(queries: Queries, start: datetime, end: datetime) -> list[Complaints]:
    found = defaultdict(list)
    for row in queries.rows("rules/complaints", since=start, before=end):
        found[row["app"]].append((row["time"], row["turn_id"], row["reason"]))
    return [Complaints(*pair) for pair in found.items()]
