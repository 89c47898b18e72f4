"""What to fix: a short list, each line with its topic, cause, count, trend and examples."""

from datetime import date

import polars as pl

from quality_pipeline.insights.excess import day_by_day, tally
from quality_pipeline.insights.fixes import Fix, choose_fixes, outside
from quality_pipeline.insights.gaps import Gap
from quality_pipeline.insights.topics.records import stored_topics
from quality_pipeline.records import Json
from quality_pipeline.reports.advice import next_step, title
from quality_pipeline.reports.browsing import Filters
from quality_pipeline.reports.gaps import find_gaps
from quality_pipeline.reports.replies import candidates, read_replies
from quality_pipeline.reports.topics import History
from quality_pipeline.warehouse.project import Project

EXAMPLES = 3


def what_to_fix(
    project: Project,
    filters: Filters,
    days: list[date],
    actor: str,
    size: int = 5,
    *,
    examples: int = EXAMPLES,
) -> list[Json]:
    """The largest excess first. Empty if nothing stands out."""
    with read_replies(project, filters, days, actor, "what to fix") as replies:
        if not (fixes := choose_fixes(replies.turns, size)):
            return []
        parts = [
            replies.turns.filter(fix.covers, app=fix.app).with_columns(is_bad=fix.is_bad)
            for fix in fixes
        ]
        listed = [*zip(fixes, parts, strict=True)]
        topics = {fix.topic_id or 0: turns for fix, turns in listed if fix.kind == "topic"}
        gaps = find_gaps(replies, topics, topics)
        quoted = replies.examples([_candidates(*pair, fixes) for pair in listed], examples)
    known, history, lines = stored_topics(project), History(project, days, replies.turns), []
    for (fix, turns), shown in zip(listed, quoted, strict=True):
        topic = None if fix.topic_id is None else known[fix.topic_id]
        own = topic if fix.kind == "topic" else None
        gap = gaps[own.topic_id] if own else Gap()
        counts, by_day = tally(turns, "app").row(0, named=True), day_by_day(turns)
        line = {
            "kind": fix.kind,
            "app": fix.app or None,
            "topic_id": fix.topic_id,
            "topic": topic and topic.name,
            "source": fix.source,
            "answered_by": gap.answered_by,
            "cause": fix.cause,
            "is_gap": gap.is_gap,
            "is_new": own is not None and history.is_new(own, turns.height),
            "since": own and own.since,
            "turns": turns.height,
            "bad_turns": counts["bad_turns"],
            "bad_people": turns["person"].filter(turns["is_bad"]).n_unique(),
            "excess": fix.excess,
            "trend": history.trend(fix.app, by_day, counts["clump"]),
            "days": by_day,
            "examples": shown,
        }
        lines.append({"title": title(line), **line, "next_step": next_step(line)})
    return lines


def _candidates(fix: Fix, turns: pl.DataFrame, fixes: list[Fix]) -> pl.DataFrame:
    """A cause's examples are those that no other line could show."""
    others = [other for other in fixes if fix.kind == "cause" and other.app == fix.app]
    return candidates(outside(turns.filter("is_bad"), others), fix.cause, fix.source)
