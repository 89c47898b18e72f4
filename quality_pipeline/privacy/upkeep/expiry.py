"""Takes away old days' text, and later their turns and scores. Each step can be repeated."""

from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial

import polars as pl

from quality_pipeline.context.stage import CONTEXT_SCORING
from quality_pipeline.extract.conversations.stage import JOINING, drop_removed_turns
from quality_pipeline.extract.stage import EXTRACTION
from quality_pipeline.insights.causes.stage import DIAGNOSIS
from quality_pipeline.insights.topics.forgetting import expire_from_topics
from quality_pipeline.insights.topics.stage import GROUPING
from quality_pipeline.metric_names import GROUNDEDNESS
from quality_pipeline.monitor.aggregates import AGGREGATION
from quality_pipeline.monitor.warnings import RULE_EVALUATION
from quality_pipeline.privacy.erasure.examples import remove_examples
from quality_pipeline.privacy.upkeep.pruning import (
    drop_conversation_scores,
    drop_conversation_text,
    drop_exported,
    drop_scores_of,
    drop_text_of,
)
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.rows import WITHOUT_EXPLANATIONS, stamped
from quality_pipeline.scoring.scorers.groundedness import Groundedness
from quality_pipeline.scoring.selection import TEXT_EXPIRED
from quality_pipeline.scoring.stage import SCORING
from quality_pipeline.warehouse.catalogue import (
    CAUSES,
    CONTEXT_QUALITY,
    CONVERSATIONS,
    DAILY_AGGREGATES,
    EXTRACTED_TURNS,
    JUDGED_SCORES,
    RAW_EVENTS,
    TURN_TOPICS,
    WARNINGS,
)
from quality_pipeline.warehouse.changing import make_due, seal, touch
from quality_pipeline.warehouse.delta import StoredTable
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries

TEXT_COLUMNS = {
    RAW_EVENTS: ("body", "size"),
    EXTRACTED_TURNS: (
        *("question", "answer", "reference", "history", "contexts", "context_details"),
        *("tool_calls", "metadata", "rating_reason", "parse_error", "provider_error"),
        *("own_scores", "context_kinds", "instructions", "other_evidence", "planned_calls"),
        *("earlier_tool_calls", "remarks"),
    ),
    JUDGED_SCORES: (
        "question_preview",
        "claims",
        "evidence_kinds",
        "has_dispute",
        "useful_contexts",
        "goal",
    ),
}


def expire(project: Project, today: date, progress: Progress) -> dict[str, int]:
    """A day expires when all of it is older than the age."""
    ages, done = (
        project.settings.retention,
        {"days_of_text_expired": 0, "days_of_scores_expired": 0},
    )
    for days in _due(project, today, ages.text_days or ages.scores_days, has_text=True):
        _expire_text(project, days, progress)
        done["days_of_text_expired"] += len(days)
    for days in _due(project, today, ages.scores_days, has_text=False):
        _expire_scores(project, days, progress)
        done["days_of_scores_expired"] += len(days)
    return done


def _due(project: Project, today: date, age: int | None, *, has_text: bool) -> Iterator[list[date]]:
    """`raw_events` is sealed first and emptied last, so it tells what is left to do."""
    raw = project.open(RAW_EVENTS)
    # A day that was begun is finished, whatever the settings say now.
    begun = raw.marks if has_text else project.open(DAILY_AGGREGATES).marks
    days = {day for day, mark in begun.items() if mark.sealed}
    days |= {day for day in raw.marks if age and day < today - timedelta(age)}
    left = raw.scan(days).filter(pl.col("size").is_not_null() == has_text).select("day").unique()
    return reversed([*raw.day_groups(left.collect()["day"].to_list())])


def _expire_text(project: Project, days: list[date], progress: Progress) -> None:
    seal(project, RAW_EVENTS, days)
    for stage in (EXTRACTION, CONTEXT_SCORING, JOINING, GROUPING):
        stage.advance(project, days, progress)
    seal(project, CONTEXT_QUALITY, days)
    seal(project, CONVERSATIONS, days)
    expire_from_topics(project, days)
    seal(project, JUDGED_SCORES, days)
    marks = {table: project.open(table).marks for table in (*SCORING.inputs, JUDGED_SCORES)}
    changed = {d for d in days if marks[JUDGED_SCORES][d].reached != SCORING.reached(marks, d)}
    make_due(project, CAUSES, changed)
    DIAGNOSIS.advance(project, days, progress)
    seal(project, CAUSES, days)
    seal(project, EXTRACTED_TURNS, days, partial(_without_text, days=days))
    seal(project, JUDGED_SCORES, days, lambda _: _final_scores(project, days))
    scores = project.open(JUDGED_SCORES)
    skipped = scores.scan(days).filter(reason=TEXT_EXPIRED).select("day").collect()["day"]
    touch(project, JUDGED_SCORES, changed | {*skipped})
    for stage in (AGGREGATION, RULE_EVALUATION):
        stage.advance(project, days, progress)
    drop_text_of(project, _turns(project, days))
    drop_conversation_text(project, _conversations(project, days))
    seal(project, RAW_EVENTS, days, partial(_without_text, days=days))


def _expire_scores(project: Project, days: list[date], progress: Progress) -> None:
    for stage in (AGGREGATION, RULE_EVALUATION):
        stage.advance(project, days, progress)
    seal(project, DAILY_AGGREGATES, days)
    seal(project, WARNINGS, days)
    remove_examples(project, lambda *_: True, days)
    drop_exported(project, days)
    drop_scores_of(project, _turns(project, days))
    drop_conversation_scores(project, _conversations(project, days))
    for table in (CAUSES, JUDGED_SCORES, TURN_TOPICS, EXTRACTED_TURNS):
        seal(project, table, days, lambda stored: stored.table.empty())
    drop_removed_turns(project, pl.col("day").is_in(days), have_expired=True)
    seal(project, RAW_EVENTS, days, lambda stored: stored.table.empty())


def _without_text(stored: StoredTable, days: list[date]) -> pl.DataFrame:
    return stored.scan(days).drop(TEXT_COLUMNS[stored.table]).collect()


def _turns(project: Project, days: list[date]) -> pl.DataFrame:
    turns = project.open(EXTRACTED_TURNS).scan(days)
    return turns.select("turn_key", "turn_id", "app", "day", "content_hash").collect()


def _conversations(project: Project, days: list[date]) -> pl.DataFrame:
    """Those that have a turn on these days."""
    rows = project.open(CONVERSATIONS).scan(days).drop_nulls("conversation_key")
    return rows.select("conversation_key", "conversation_id", "app").unique().collect()


def _last_scores(project: Project, days: list[date]) -> pl.DataFrame:
    """The rows that the views show, with no text."""
    with Queries(project, days) as queries:
        shown = queries.frame("reports/current_score_keys")
    rows = _without_text(project.open(JUDGED_SCORES), days).join(shown, shown.columns, "semi")
    # A reason keeps its code, since its detail can quote a reply.
    return rows.with_columns(
        pl.col("reason").str.split(":").list.first(), metrics=WITHOUT_EXPLANATIONS
    )


def _final_scores(project: Project, days: list[date]) -> pl.DataFrame:
    """Turns that still wait for the judge of groundedness are skipped."""
    scores = _last_scores(project, days)
    unjudged = _turns(project, days).join(scores.filter(scorer=GROUNDEDNESS), "turn_key", "anti")
    skipped = unjudged.with_columns(
        scorer=pl.lit(GROUNDEDNESS),
        judge_status=pl.lit("skipped"),
        reason=pl.lit(TEXT_EXPIRED),
        from_judge=False,
    )
    skipped = stamped(JUDGED_SCORES.conform(skipped), [Groundedness(project)])
    return pl.concat([JUDGED_SCORES.conform(scores), skipped])
