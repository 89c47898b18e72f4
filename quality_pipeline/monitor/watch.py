"""One pass of the timer: the rules that need no new data, then incidents and their notices."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import reduce

import polars as pl

from quality_pipeline.errors import describe
from quality_pipeline.insights.topics.records import forget_llm_names
from quality_pipeline.llm_state import LlmState
from quality_pipeline.monitor.drift import check_drift_if_due
from quality_pipeline.monitor.evaluation import evaluate_now
from quality_pipeline.monitor.firings import Firing
from quality_pipeline.monitor.incidents import update_incidents
from quality_pipeline.monitor.notifiers import deliver
from quality_pipeline.monitor.warnings import (
    RULE_EVALUATION,
    report_failures,
    store_timed,
    stored_firings,
)
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.backends.providers import Backends
from quality_pipeline.warehouse.catalogue import DAILY_AGGREGATES, TURN_TOPICS, WARNINGS
from quality_pipeline.warehouse.outages import raise_if_outage
from quality_pipeline.warehouse.project import Project

_WAIT_SECONDS = 60
_ACTION_WAIT_SECONDS = 5
_ONLY_BY_TIMER = ("wrong_data_reports",)  # which also sees the ratings that come through the API


def watch(
    project: Project, progress: Progress, now: datetime | None = None, llm: LlmState | None = None
) -> None:
    """Safe to repeat, and to kill: each step starts from what is stored."""
    with project.exclusive("watch", _WAIT_SECONDS) as is_ours:
        if not is_ours:
            return
        now = now or datetime.now(UTC)
        try:
            check_drift_if_due(Backends(project, progress, llm or LlmState()), now)
        except Exception as error:
            raise_if_outage(error)
            progress.notes.append(f"The drift check failed: {describe(error)}")
        timed = evaluate_now(project, now)
        report_failures(timed, progress)
        store_timed(project, timed)
        tables = {table: project.open(table) for table in (WARNINGS, *RULE_EVALUATION.inputs)}
        # While a run is between two stages, a rule's silence on the newest data means nothing.
        marks = {table: stored.marks for table, stored in tables.items()}
        is_behind = RULE_EVALUATION.behind(project, marks, now.timestamp())
        latest = stored_firings(tables[WARNINGS], "latest")
        stored = [firing for firing in latest if firing.rule not in _ONLY_BY_TIMER]
        has_topics = any("topic" in firing.scope for firing in stored)
        firing = _still_firing(
            stored,
            _latest_turns(tables[DAILY_AGGREGATES].scan()),
            _latest_placed(tables[TURN_TOPICS].scan()) if has_topics else {},
            timedelta(minutes=project.settings.rules.resolve_after_minutes),
        )
        current = _traced_back(firing, stored)
        update_incidents(project, [*current, *timed], now, may_resolve=not is_behind)
        deliver(project, progress, now)
    if project.settings.topics.llm_names:  # for which no notice should wait
        from quality_pipeline.insights.topics.llm_names import name_by_llm  # slow to import

        name_by_llm(Backends(project, progress, llm or LlmState()))
    else:
        forget_llm_names(project)


def send_notices(project: Project) -> list[str]:
    """Send what a person's action has queued, without waiting for the timer. Gives any problems."""
    progress = Progress()
    with project.exclusive("watch", _ACTION_WAIT_SECONDS) as is_ours:
        if is_ours:  # else the timer's pass, or its next, sends them
            deliver(project, progress, datetime.now(UTC))
    return progress.notes


def _latest_turns(aggregates: pl.LazyFrame) -> pl.DataFrame:
    """By app and surface, the times of the latest turn and of the latest graded one.

    A further row for each metric has the time of its latest score as `last_graded_time`.
    """
    place = pl.col("app", "surface").fill_null("")
    of_turns = aggregates.group_by(place).agg(pl.max("last_turn_time", "last_graded_time"))
    sums = aggregates.select(place, "metrics").explode("metrics").unnest("metrics")
    of_metrics = (
        sums.drop_nulls("last_time")
        .group_by("app", "surface", "metric")
        .agg(last_graded_time=pl.max("last_time"))
    )
    return pl.concat([of_turns, of_metrics], how="diagonal").collect()


def _latest_placed(turn_topics: pl.LazyFrame) -> dict[str, datetime]:
    """By app, the time of the latest turn that does not wait for its topic."""
    apps = turn_topics.group_by(pl.col("app").fill_null("")).agg(pl.max("time"))
    return dict(apps.collect().iter_rows())


def _still_firing(
    firings: Iterable[Firing], newest: pl.DataFrame, placed: dict[str, datetime], quiet: timedelta
) -> Iterator[Firing]:
    """Only later turns end a trouble. It is no recovery if a feed, judge or grouping stops."""
    rows = newest.to_dicts()
    for firing in firings:
        places = [row for row in rows if row["metric"] == firing.scope.get("metric")]
        column = "last_graded_time" if firing.judge_version else "last_turn_time"
        own = [
            place
            for place in places
            if all(firing.scope.get(key, place[key]) == place[key] for key in ("app", "surface"))
        ]
        # Signal lines can come under a name that has no turns. Then any app's turns tell the time.
        times = (place[column] for place in own or places)
        if not (last := firing.last_seen(quiet)):
            continue
        reached = max(filter(None, times), default=last)
        if "topic" in firing.scope:
            reached = min(reached, placed.get(firing.scope["app"], reached))
        if reached < last + quiet:
            yield firing


def _traced_back(current: Iterable[Firing], stored: Iterable[Firing]) -> Iterator[Firing]:
    """Each firing with its onset, which may lie days before the run that first sees it."""
    by_day = defaultdict(list)
    for firing in stored:
        by_day[firing.rule, firing.day].append(firing)
    for firing in current:
        traced, day = firing, firing.day
        while (traced.onset - traced.window).date() <= day:
            day -= timedelta(1)
            earlier = filter(firing.is_about, by_day[firing.rule, day])
            traced = reduce(Firing.continuing, earlier, traced)
        yield traced
