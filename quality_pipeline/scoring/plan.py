"""What each turn still needs, from the difference between the turns and their scores."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import NamedTuple

import polars as pl

from quality_pipeline.extract.readings import is_about_record, reading, reread_at
from quality_pipeline.scoring.conversations import Conversations, needs_conversations
from quality_pipeline.scoring.evidence import earlier_turns, with_earlier_evidence
from quality_pipeline.scoring.scorer import Scorer, hash_read_by, live_skip_reason
from quality_pipeline.scoring.selection import unscored_skip_reason

_REQUESTS = pl.Schema(
    {
        "scorer": pl.String(),
        "day": pl.Date(),
        "errors_only": pl.Boolean(),
        "time": pl.Datetime("us", "UTC"),
    }
)
_NO_LINKS = pl.DataFrame(
    schema={"turn_key": pl.String, "earlier": pl.List(pl.String), "earlier_hash": pl.Int64}
)


class Request(NamedTuple):
    """Asks for a day to be scored again. Errors from before `time` are tried again.

    Unless `errors_only`, so are other versions' scores, those of readings replaced before `time`,
    and turns from before the scorer's first day.
    """

    scorer: str
    day: date
    errors_only: bool
    time: datetime


class Plan(NamedTuple):
    due: pl.DataFrame  # turn_key, day, batch, size, and the columns that `for_turns` adds
    restored: pl.DataFrame  # turn_key, scorer and batch of older rows that hold again
    around: pl.LazyFrame  # the turns among which `earlier` ones are
    conversations: Conversations | None = None
    scorers: Sequence[Scorer] = ()

    def for_turns(self, turns: pl.DataFrame) -> pl.DataFrame:
        """Whole turns, once for each scorer that is due. `skip_reason` is null for one to score.

        A first reply that stands for its conversation has that one's hash, key and `parts`.
        """
        added = self.due.select(
            *("turn_key", "scorer", "skip_reason", "was_skipped", "has_score"),
            *("retry_failed_before", "is_wanted", "earlier", "evidence_hash"),
        )
        planned = turns.drop("evidence_hash").join(
            added, on="turn_key", maintain_order="left_right"
        )
        if self.conversations:
            planned = self.conversations.added_to(planned, self.scorers)
        return with_earlier_evidence(planned, self.around)


def make_plan(
    scorers: Sequence[Scorer],
    turns: pl.LazyFrame,
    scores: pl.LazyFrame,
    requests: Sequence[Request] = (),
    first_days: Mapping[str, date] = {},
    *,
    force: bool = False,
    around: pl.LazyFrame | None = None,
    conversations: Conversations | None = None,
) -> Plan:
    """Scores are only appended, and the plan makes each turn's newest row the right one.

    `around` holds the turns and those that may have come before them in their sessions.
    `conversations` is for the scorers that need them.
    """
    plans, around = [], turns if around is None else around
    for scorer in scorers:
        own = [request for request in requests if request.scorer == scorer.name]
        is_wanted = pl.col("day").is_in([r.day for r in own if not r.errors_only])
        first = first_days.get(scorer.name, date.min)
        ours = turns if first == date.min else turns.filter(is_wanted | (pl.col("day") >= first))
        if conversations:
            ours = conversations.subjects_of(scorer, ours)
        select = scorer.project.settings.select
        links = earlier_turns(around, select) if scorer.reads_evidence else _NO_LINKS
        plans.append(_plan(scorer, ours, links, scores.filter(scorer=scorer.name), own, force))
    due, restored = map(pl.concat, zip(*plans, strict=True))
    return Plan(due, restored, around, conversations, scorers)


def _plan(
    scorer: Scorer,
    turns: pl.LazyFrame,
    links: pl.DataFrame,
    scores: pl.LazyFrame,
    requests: list[Request],
    force: bool,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    asked = (
        pl.DataFrame(requests, _REQUESTS, orient="row")
        .group_by("day")
        .agg(
            retry_failed_before=pl.max("time"),
            rejudged_at=pl.col("time").filter(~pl.col("errors_only")).max(),
        )
    )
    is_wanted = unscored_skip_reason(
        is_enabled=scorer.is_enabled, sample_rate=scorer.options.sample_rate
    ).is_null()
    evidence = pl.col("evidence_hash") + pl.col("earlier_hash").fill_null(0) + pl.col("is_spared")
    follows_evidence = scorer.reads_evidence or needs_conversations(scorer)
    stored = (
        turns.select(
            *("turn_key", "content_hash", "evidence_hash", "day", "batch", "size"),
            is_wanted=is_wanted,
            is_spared=~is_wanted & scorer.unscored_reason().is_null(),
            unscored_reason=scorer.unscored_reason(),
            record_hash=hash_read_by(scorer),
            scorer=pl.lit(scorer.name),
            skip_reason=live_skip_reason(scorer),
        )
        .collect()
        .join(asked, on="day", how="left")
        .join(links, on="turn_key", how="left")
        .with_columns(evidence_hash=pl.when(follows_evidence).then(evidence))
    )
    history = _outcomes(stored, scores)
    is_this_judge = pl.col("judge_version") == scorer.version
    is_this_question = pl.col("judge_version").str.starts_with(scorer.definition)
    judged = (
        history.filter("from_judge", is_this_question)
        .with_columns(holds=_holds(scorer, force), is_score=pl.col("judge_status") == "ok")
        .group_by("turn_key")
        .agg(held_batch=_best_batch("holds"), score_held_batch=_best_batch("is_score"))
    )
    newest = (
        history.filter("is_newest")
        .select("turn_key", "judge_status", "reason", "judge_version", "score_batch")
        .unique("turn_key")
    )
    reason, is_held = pl.col("skip_reason"), pl.col("held_batch").is_not_null()
    unscored_reason = pl.col("unscored_reason")
    wanted = (
        stored.join(judged, on="turn_key", how="left")
        .join(newest, on="turn_key", how="left")
        # A turn that is not to be judged now keeps whatever score it has.
        .with_columns(
            pl.col("held_batch").fill_null(pl.when(~pl.col("is_wanted")).then("score_held_batch"))
        )
        .with_columns(reason.fill_null(pl.when(~is_held).then(unscored_reason)))
    )
    is_skip_stored = (reason.eq_missing(pl.col("reason")) & is_this_judge).fill_null(False)
    due = wanted.filter(pl.when(reason.is_null()).then(~is_held).otherwise(~is_skip_stored))
    restored = wanted.filter(
        reason.is_null(), is_held, pl.col("held_batch").ne_missing(pl.col("score_batch"))
    )
    return (
        due.select(
            *("turn_key", "scorer", "day", "batch", "size", "skip_reason", "retry_failed_before"),
            *("is_wanted", "earlier", "evidence_hash"),
            was_skipped=pl.col("judge_status").eq_missing("skipped"),
            has_score=pl.col("judge_status").eq_missing("ok") & is_this_question,
        ),
        restored.select("turn_key", "scorer", batch="held_batch"),
    )


def _outcomes(turns: pl.DataFrame, scores: pl.LazyFrame) -> pl.DataFrame:
    """The rows of `judged_scores` that are about each turn's record as it stands."""
    rows = scores.select(
        *("turn_key", "judge_status", "reason", "judge_version", "from_judge", "judged_at"),
        judged_reading=reading(),
        judged_record="record_hash",
        judged_evidence="evidence_hash",
        score_batch="batch",
        is_newest=pl.col("batch") == pl.max("batch").over("turn_key"),
    ).collect()
    asked = turns.select(
        "turn_key",
        "content_hash",
        "record_hash",
        "evidence_hash",
        "retry_failed_before",
        "rejudged_at",
    )
    return (
        rows.join(asked, on="turn_key")
        .with_columns(is_present=pl.col("judged_reading") == reading())
        .filter(is_about_record("judged_reading"))
        .filter(
            pl.col("judged_record").is_null() | (pl.col("judged_record") == pl.col("record_hash"))
        )
    )


def _holds(scorer: Scorer, force: bool) -> pl.Expr:
    """Over `_outcomes`, whether the judge's outcome need not be asked for again."""
    version, free = scorer.version, scorer.free_versions
    status, rejudged_at = pl.col("judge_status"), pl.col("rejudged_at")
    is_retried = (status == "error") & (pl.col("judged_at") < pl.col("retry_failed_before"))
    # A score holds whichever judge gave it. Any other outcome holds only for its own judge.
    is_final = ~is_retried.fill_null(False)
    is_own = (pl.col("judge_version") == version) & is_final
    # An upgrade does not pay again for an error, either.
    is_former = pl.col("judge_version").eq_missing(scorer.former_version) & (status == "error")
    holds = is_own | (is_former & is_final) | ((status == "ok") & rejudged_at.is_null())
    # That of an earlier reading goes if it is free to replace, or someone has asked for it since.
    is_free = pl.lit(False)
    if free is not None and version.startswith(free):
        is_free = pl.col("judge_version").str.starts_with(free)
    # So does a free outcome when the turn has gained or lost evidence. A skip is always free.
    has_other_evidence = (pl.col("judged_evidence") != pl.col("evidence_hash")).fill_null(False)
    holds &= ~(has_other_evidence & (is_free | (status == "skipped")))
    if force:
        holds &= ~(is_free & is_own)
    is_replaced = is_free | (reread_at() <= rejudged_at).fill_null(False)
    return holds & (pl.col("is_present") | ~is_replaced)


def _best_batch(condition: str) -> pl.Expr:
    """The newest row that meets the condition, of the present reading if there is one."""
    batch = pl.col("score_batch")
    return pl.coalesce(
        batch.filter(pl.col(condition), pl.col("is_present")).max(),
        batch.filter(pl.col(condition)).max(),
    )
