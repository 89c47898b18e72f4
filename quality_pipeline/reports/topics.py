"""Each topic's record: its turns, how many of them are bad, and why."""

from datetime import date, timedelta

import polars as pl

from quality_pipeline.insights.excess import (
    Trend,
    bad_rate,
    cause_counts,
    day_by_day,
    main_cause,
    topic_standings,
    trend,
)
from quality_pipeline.insights.fixes import choose_fixes
from quality_pipeline.insights.gaps import Gap
from quality_pipeline.insights.sources import is_among, retrievals
from quality_pipeline.insights.topics.records import Topic, find_topic, stored_topics
from quality_pipeline.records import Json
from quality_pipeline.reports.advice import next_step
from quality_pipeline.reports.browsing import Filters
from quality_pipeline.reports.gaps import find_gaps, unanswered_questions
from quality_pipeline.reports.replies import candidates, read_replies
from quality_pipeline.warehouse.catalogue import DAILY_AGGREGATES
from quality_pipeline.warehouse.project import Project

_EXAMPLES, _SOURCES = 10, 10
_SETTLING = timedelta(days=3)  # in an app's first days, every topic is seen for the first time
_MISSED = 7  # turns that a new topic would have had before it began, had it been as common then
_NO_TURNS = {"turns": 0, "bad_turns": 0, "clump": 1, "excess": 0.0, "stands_out": False}


class History:
    """The apps' traffic on every stored day, to tell what is new and what grows."""

    def __init__(self, project: Project, days: list[date], replies: pl.DataFrame) -> None:
        rows = project.open(DAILY_AGGREGATES).scan().group_by(pl.col("app").fill_null(""), "day")
        self._traffic, self._days = rows.agg(pl.sum("turns")).collect(), days
        self._replies = replies.group_by("app", "day").agg(turns=pl.len())

    def trend(self, app: str | None, by_day: list[Json], clump: float) -> Trend | None:
        return trend(by_day, self._replies.filter(app=app or "").to_dicts(), self._days, clump)

    def is_new(self, topic: Topic, turns: int) -> bool:
        """For a topic with so many turns in the period."""
        began, own = topic.since.date(), self._traffic.filter(app=topic.app or "")
        if not turns or own.is_empty() or began < max(self._days[0], min(own["day"]) + _SETTLING):
            return False
        before = sum(own.filter(pl.col("day") < began)["turns"])
        since = sum(own.filter(pl.col("day").is_between(began, self._days[-1]))["turns"])
        return bool(turns * before >= _MISSED * since > 0)


def list_topics(project: Project, filters: Filters, days: list[date], actor: str) -> list[Json]:
    """A row for each topic with turns on these days. Those that stand out come first."""
    with read_replies(project, filters, days, actor, "topics") as replies:
        standings = topic_standings(replies.turns)
        parts = replies.turns.drop_nulls("topic_id").partition_by("topic_id", as_dict=True)
        turns = {topic_id: part for (topic_id,), part in parts.items()}
        gaps = find_gaps(replies, turns, {*standings.filter("stands_out")["topic_id"]})
    known, history = stored_topics(project), History(project, days, replies.turns)
    return [
        _row(known[key], standing, turns[key], gaps[key], history)
        for key, standing in zip(standings["topic_id"], standings.to_dicts(), strict=True)
    ]


def topic_coverage(project: Project, filters: Filters, days: list[date]) -> Json:
    """How many replies have a topic, and why the others have none."""
    with read_replies(project, filters, days) as replies:
        counts = replies.turns.select(
            turns=pl.len(),
            placed=pl.count("topic_id"),
            small_talk=(pl.col("is_small_talk") & pl.col("topic_id").is_null()).sum(),
            pending=pl.sum("is_pending"),
        )
    unplaced = pl.col("turns") - pl.sum_horizontal("placed", "small_talk", "pending")
    return counts.with_columns(unplaced=unplaced).row(0, named=True)


def topic_detail(
    project: Project, topic_id: int, filters: Filters, days: list[date], actor: str
) -> Json:
    """A topic's row, with its days, examples, unanswered questions, sources and next step."""
    topic = find_topic(project, topic_id)
    with read_replies(project, filters, days, actor, "topics") as replies:
        of_app = replies.turns.filter(app=topic.app or "")
        turns = of_app.filter(topic_id=topic.topic_id)
        standings = topic_standings(of_app).filter(topic_id=topic.topic_id).to_dicts()
        standing = standings[0] if standings else _NO_TURNS | {"app_rate": of_app["is_bad"].mean()}
        standing_out = [topic.topic_id] if standing["stands_out"] else []
        (gap,) = find_gaps(replies, {topic.topic_id: turns}, standing_out).values()
        row = _row(topic, standing, turns, gap, History(project, days, of_app))
        cause = main_cause(turns, of_app)
        fixes = choose_fixes(of_app, of_app.height) if standing_out else []
        sources = (fix.source for fix in fixes if fix.topic_id == topic.topic_id and fix.source)
        source = next(sources, None)
        bad = candidates(turns.filter("is_bad"), cause, source)
        examples, typical = replies.examples([bad, candidates(turns)], _EXAMPLES)
        return row | {
            "days": day_by_day(turns),
            "examples": examples,
            "typical": typical,
            "unanswered": unanswered_questions(replies, turns, gap),
            "sources": _sources_of(turns),
            "next_step": next_step(row | {"cause": cause, "source": source}),
        }


def _row(topic: Topic, standing: Json, turns: pl.DataFrame, gap: Gap, history: History) -> Json:
    causes = cause_counts(turns)
    return {
        "topic_id": topic.topic_id,
        "app": topic.app,
        "name": topic.name,
        "turns": standing["turns"],
        "people": turns["person"].n_unique(),
        "bad_turns": standing["bad_turns"],
        "bad_people": turns["person"].filter(turns["is_bad"]).n_unique(),
        **bad_rate(standing["turns"], standing["bad_turns"], standing["clump"]),
        **{name: standing[name] for name in ("app_rate", "excess", "stands_out")},
        "cause": next(iter(causes), None),
        "causes": causes,
        "trend": history.trend(topic.app, day_by_day(turns), standing["clump"]),
        "since": topic.since,
        "is_new": history.is_new(topic, turns.height),
        "is_gap": gap.is_gap,
        "answered_by": gap.answered_by,
        "graded": turns["is_graded"].sum(),
    }


def _sources_of(turns: pl.DataFrame) -> list[Json]:
    uses = retrievals(turns.select("sources", "useful_sources")).group_by("source")
    counts = uses.agg(retrieved=pl.len(), useful=is_among("useful_sources").sum())
    return counts.sort("retrieved", "source", descending=[True, False]).head(_SOURCES).to_dicts()
