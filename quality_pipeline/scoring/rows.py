"""`extracted_turns` rows to `judged_scores` rows."""

from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

import polars as pl

from quality_pipeline.extract.rows import exchanges
from quality_pipeline.progress import Progress
from quality_pipeline.records import Json
from quality_pipeline.scoring.backends.judges import Case, Failure, Judge, Outcome, Pending
from quality_pipeline.scoring.scorers import groundedness
from quality_pipeline.scoring.selection import NO_CLAIMS
from quality_pipeline.warehouse.catalogue import JUDGED_SCORES

PREVIEW_CHARACTERS = 200
UNATTENDED_BACKLOG = timedelta(days=7)

_OUTCOME_COLUMNS = (
    *("judge_status", "reason", "claims", "has_dispute", "useful_contexts"),
    *("faithfulness", "context_precision", "answer_relevancy", "risk"),
)


class Scored(NamedTuple):
    rows: pl.DataFrame
    not_before: dict[date, int]  # for the days on which turns are left pending


def cases_of(planned: pl.DataFrame, *, unattended: bool = False) -> list[Case]:
    due = planned.filter(pl.col("skip_reason").is_null())
    oldest = datetime.now(UTC).date() - UNATTENDED_BACKLOG if unattended else date.min
    keys = due.select("turn_key", "day", "retry_failed_before").iter_rows()
    return [
        Case(key, exchange, day >= oldest, retry)
        for (key, day, retry), exchange in zip(keys, exchanges(due), strict=True)
    ]


def score_rows(planned: pl.DataFrame, judge: Judge, progress: Progress) -> Scored:
    """Judge the turns whose `skip_reason` is null, and give the others that reason."""
    skipped = planned.filter(pl.col("skip_reason").is_not_null())
    progress.advance(skipped.height)
    due = planned.filter(pl.col("skip_reason").is_null())
    outcomes = judge.judge_all(cases_of(due, unattended=progress.unattended))
    not_before: dict[date, int] = {}
    for day, outcome in zip(due["day"], outcomes, strict=True):
        if isinstance(outcome, Pending):
            progress.deferred[outcome.reason] += 1
            not_before[day] = min(outcome.not_before, not_before.get(day, outcome.not_before))
    found = [*map(outcome_values, outcomes)]
    values = {name: [outcome.get(name) for outcome in found] for name in _OUTCOME_COLUMNS}
    is_heard = pl.col("judge_status") != "pending"
    judged = due.hstack(JUDGED_SCORES.frame(values))
    would_lose_score = pl.col("has_score") & (pl.col("judge_status") == "error")
    if kept := judged.filter(would_lose_score)["reason"].to_list():
        progress.notes.append(
            f"{len(kept):,} turns keep their old score, since judging failed: {kept[0]}"
        )
    parts = [
        # A pending turn gets a row, which the view hides, only to withdraw an earlier skip.
        judged.filter(is_heard | pl.col("was_skipped"), ~would_lose_score).with_columns(
            from_judge=is_heard
        ),
        skipped.with_columns(
            judge_status=pl.lit("skipped"), reason="skip_reason", from_judge=False
        ),
    ]
    common = {
        "judge_version": pl.lit(judge.version),
        "judged_at": pl.lit(datetime.now(UTC)),
        "question_preview": pl.col("question").str.slice(0, PREVIEW_CHARACTERS),
    }
    rows = pl.concat(JUDGED_SCORES.conform(part.with_columns(**common)) for part in parts)
    progress.counts.update(rows["judge_status"].filter(rows["judge_status"] != "pending"))
    return Scored(rows, not_before)


def outcome_values(outcome: Outcome) -> Json:
    if isinstance(outcome, Pending):
        return {"judge_status": "pending"}
    if isinstance(outcome, Failure):
        return {"judge_status": "error", "reason": outcome.reason}
    if not outcome.claims:
        return {"judge_status": "skipped", "reason": NO_CLAIMS}
    return {
        "judge_status": "ok",
        "faithfulness": groundedness.faithfulness(outcome.claims),
        "context_precision": groundedness.context_precision(outcome.useful_contexts),
        "answer_relevancy": outcome.answer_relevancy,
        "risk": outcome.risk,
        "claims": outcome.claims,
        "has_dispute": any(claim.disputed for claim in outcome.claims),
        "useful_contexts": outcome.useful_contexts,
    }
