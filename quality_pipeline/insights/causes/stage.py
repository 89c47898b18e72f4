"""`judged_scores` to `causes`."""

from datetime import date
from functools import partial

import polars as pl
from msgspec.structs import replace

from quality_pipeline.digests import digest
from quality_pipeline.insights.causes.reasons import CAUSE_BY_REASON
from quality_pipeline.insights.causes.sources import with_sources, with_verdicts
from quality_pipeline.metric_names import DOUBTFUL_FROM
from quality_pipeline.process_pool import spread
from quality_pipeline.scoring.evidence import earlier_turns, with_days_before
from quality_pipeline.scoring.selection import left_out
from quality_pipeline.warehouse.catalogue import CAUSES, EXTRACTED_TURNS, JUDGED_SCORES
from quality_pipeline.warehouse.changing import replace_rows
from quality_pipeline.warehouse.delta import TURNS_AT_ONCE, DayMark, StoredTable
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries
from quality_pipeline.warehouse.stages import Stage, Work

_REVISION = 3  # raise it when the same turns give other causes
_BASIS = ("turn_key", "day", "turn_batch", "score_batch", "earlier_hash", "problem")
_READ = (
    *("turn_key", "question", "answer", "history", "failure", "tool_calls"),
    *("contexts", "context_details", "context_kinds", "instructions", "provider_error"),
)


def _diagnose(work: Work) -> None:
    for days in work.input.day_groups(work.targets, TURNS_AT_ONCE):
        marks = {day: _final_mark(work, day) for day in days}
        current = [
            day
            for day, mark in work.output.marks.items()
            if day in marks and mark.fingerprint == marks[day].fingerprint and not work.force
        ]
        replies, turns, scores = _replies(work.project, days)
        stored = work.output.scan(days).select(_BASIS).collect()
        same = stored.filter(pl.col("day").is_in(current))
        same = same.join(replies, _BASIS, "semi", nulls_equal=True)
        old, new = (rows.join(same, "turn_key", "anti") for rows in (stored, replies))
        if new.height:
            new = with_sources(with_verdicts(new, scores), turns)
            new = new.join(_findings(work, new.drop_nulls("problem"), turns), "turn_key", "left")
        replace_rows(work.output, old, new, marks)


def _final_mark(work: Work, day: date) -> DayMark:
    """Once a day's scores are sealed its text goes, so this is the last look at it."""
    mark = replace(work.targets[day], not_before=None)
    if not work.input.marks[day].sealed:
        return mark
    return replace(mark, sealed=True, batch=max(work.output.version, 0) + 1)  # no commit stamps it


def _replies(project: Project, days: list[date]) -> tuple[pl.DataFrame, StoredTable, StoredTable]:
    """Each reply with its problem, and the turns and scores as they stood when that was read."""
    settings = project.settings
    with Queries(project, days, as_written=True) as queries:
        floor = settings.rules.ungrounded_floor
        found = queries.frame(
            "causes/problems", ungrounded_floor=floor, doubtful_from=DOUBTFUL_FROM
        )
        turns, scores = queries.snapshots([EXTRACTED_TURNS, JUDGED_SCORES]).values()
    replies = (
        turns.scan(days)
        .filter("is_complete", left_out(settings.select).is_null())
        .select("turn_key", "turn_id", "app", "day", "session_id", "sources", "size", "batch")
        .collect()
        .join(found, "turn_key")
    )
    sessions = replies.drop_nulls("problem")["session_id"].drop_nulls().unique()
    around = turns.scan(with_days_before(days) if sessions.len() else ())
    around = around.filter(pl.col("session_id").is_in(sessions.implode()))
    earlier = earlier_turns(around, settings.select)
    earlier = earlier.join(replies.drop_nulls("problem"), "turn_key", "semi")
    replies = replies.join(earlier, "turn_key", "left").with_columns(turn_batch="batch")
    return replies, turns, scores


def _findings(work: Work, bad: pl.DataFrame, turns: StoredTable) -> pl.DataFrame:
    # It loads the built-in judge, which is slow to import.
    from quality_pipeline.insights.causes.diagnosis import Finding, bad_turn, diagnose_all

    settings, keys, found = work.project.settings, list[str](), list[Finding]()
    work.progress.start("Finding causes", bad.height)
    asked = _questions(turns, bad)
    known = bad.select(
        *("turn_key", "turn_id", "app", "problem", "earlier"),
        *("judge_version", "useful_contexts", "contradicted"),
    )
    for fetched in turns.fetch(bad, _READ):
        rows = fetched.join(known, "turn_key")
        read = rows.drop_nulls("history").select("app", "turn_id").iter_rows()
        work.project.record_access("causes", "finding causes", read)
        cases = [bad_turn(row, asked) for row in rows.iter_rows(named=True)]
        find = partial(diagnose_all, settings.judge.context_fields)
        for part in spread(find, cases, settings.workers.processes):
            found += part
            work.progress.advance(len(part))
        keys += rows["turn_key"].to_list()
    columns = {name: [f[place] for f in found] for place, name in enumerate(Finding._fields)}
    causes = [CAUSE_BY_REASON[finding.reason] for finding in found]
    return CAUSES.frame(columns | {"turn_key": keys, "cause": causes})


def _questions(turns: StoredTable, bad: pl.DataFrame) -> dict[str, str]:
    """By key, those that came before the bad turns in their sessions."""
    keys = bad["earlier"].drop_nulls().explode().unique()
    around = turns.scan(with_days_before(bad["day"].unique().to_list()) if keys.len() else ())
    rows = around.filter(pl.col("turn_key").is_in(keys.implode())).select("turn_key", "question")
    return dict(rows.drop_nulls().collect().iter_rows())


def _fingerprint(project: Project) -> str:
    settings = project.settings
    shaping = settings.rules.ungrounded_floor, settings.select, settings.judge.context_fields
    return digest(_REVISION, *shaping)


DIAGNOSIS = Stage(JUDGED_SCORES, CAUSES, _fingerprint, _diagnose)
