"""Gives the new turns of some days their topics."""

import time
from datetime import date

import polars as pl
from msgspec.structs import replace

from quality_pipeline.extract.readings import reading
from quality_pipeline.insights.topics.forgetting import forget, one_grouper
from quality_pipeline.insights.topics.models import fits_in, read_words_again
from quality_pipeline.insights.topics.names import name_topics
from quality_pipeline.insights.topics.placing import days_around, placed_rows
from quality_pipeline.insights.topics.questions import read_questions
from quality_pipeline.insights.topics.records import unread_topics
from quality_pipeline.insights.topics.space_names import space_name
from quality_pipeline.scoring.backends.local.model_files import ModelError
from quality_pipeline.scoring.selection import left_out
from quality_pipeline.warehouse.catalogue import CONVERSATIONS, TURN_TOPICS
from quality_pipeline.warehouse.changing import replace_rows
from quality_pipeline.warehouse.delta import TURNS_AT_ONCE, ConflictError, DayMark
from quality_pipeline.warehouse.stages import Work

_RETRY_SECONDS = 600
_HOLDS_WHILE = ("turn_key", "day", "app", "content_hash", "position", "fit")


def group(work: Work) -> None:
    groups = [*work.input.day_groups(work.targets, TURNS_AT_ONCE)]
    while groups:
        with one_grouper(work.project):
            # An erasure may have come first, whose turns this work would still read.
            if work.project.open(TURN_TOPICS).erasures != work.output.erasures:
                raise ConflictError("an erasure has changed the topics")
            try:
                _group_days(work, groups[-1])
            except ModelError as error:  # the scores and warnings go on without topics
                work.progress.notes.append(f"New turns wait for their topics: {error}")
                retry = int(time.time()) + _RETRY_SECONDS
                marks = {
                    day: replace(work.targets[day], not_before=retry)
                    for days in groups
                    for day in days
                }
                work.output.commit(TURN_TOPICS.empty(), marks)
                return
        groups.pop()


def _group_days(work: Work, days: list[date]) -> None:
    project = work.project
    marks: dict[date, DayMark] = {day: replace(work.targets[day], not_before=None) for day in days}
    fits = fits_in(project, space_name(project.settings.topics))
    replies = _replies(work, days, fits)
    stored = work.output.scan(days).select(*_HOLDS_WHILE, "topic_id").collect()
    new = replies.join(stored, _HOLDS_WHILE, "anti", nulls_equal=True)
    gone = stored.join(replies, "turn_key", "anti")
    work.progress.start("Finding topics", new.height)
    parts = [TURN_TOPICS.empty()]
    if gone.height:
        forget(project, gone)
    revised = stored.join(replies, ["turn_key", "content_hash"], "anti")["topic_id"].drop_nulls()
    known = work.output.marks
    if any(day in known and known[day].fingerprint != marks[day].fingerprint for day in days):
        read_words_again(project, None)  # the redaction may have changed
    elif len(revised):
        read_words_again(project, {*revised})
    if new.height:
        read = read_questions(project, work.input, work.also_read[CONVERSATIONS], new)
        parts += map(TURN_TOPICS.conform, placed_rows(work, read, fits))
    rows = pl.concat(parts)
    earlier = rows.join(new, "turn_key", "anti"), stored.join(new, "turn_key", "semi"), gone
    old = pl.concat(part.select("turn_key", "day") for part in earlier)
    # The marks wait for the names, so that a run that is killed between the two is made good.
    unread = unread_topics(project, {*rows["topic_id"].drop_nulls().unique()})
    replace_rows(work.output, old, rows, {} if unread else marks)
    if unread:
        name_topics(project, unread, days_around(pl.Series(days)))
        work.output.commit(TURN_TOPICS.empty(), marks)


def _replies(work: Work, days: list[date], fits: dict[str, int]) -> pl.DataFrame:
    """The turns that should have a row, each with the values for which that holds."""
    members = work.also_read[CONVERSATIONS].scan(days).drop_nulls("position")
    return (
        work.input.scan(days)
        .filter("is_complete", left_out(work.project.settings.select).is_null())
        .select(
            *("turn_key", "turn_id", "app", "day", "time", "user_id"),
            content_hash=reading(),
            fit=pl.col("app").fill_null("").replace_strict(fits, default=1, return_dtype=pl.Int64),
        )
        .join(members.select("turn_key", "conversation_key", "position"), "turn_key", "left")
        .with_columns(person=pl.coalesce("user_id", "conversation_key", "turn_key"))
        .drop("user_id")
        .collect()
    )
