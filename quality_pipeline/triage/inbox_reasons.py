"""Why a turn is in the inbox."""

from datetime import UTC, datetime
from typing import get_args

import polars as pl
import sqlalchemy as sa

from quality_pipeline.metric_names import DOUBTFUL_FROM, SIGNAL_METRICS
from quality_pipeline.records import InboxReason
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries
from quality_pipeline.warehouse.state_tables import DISMISSALS, RATINGS

REASONS = get_args(InboxReason)  # the most pressing first

_LISTED = (
    *("turn_key", "turn_id", "app", "day", "time"),
    *("faithfulness", "claim_risk", "guard_flags", "rating"),
)
_DISMISSED = pl.Schema(
    {
        "turn_key": pl.String(),
        "dismissed_at": pl.Datetime("us", "UTC"),
        "logged_rating": pl.String(),
    }
)


def rated_turns(queries: Queries, turns: pl.DataFrame) -> pl.DataFrame:
    """The rows of dashboard/rated_turns.sql for these turns, without reading any other."""
    with queries.narrowed(EXTRACTED_TURNS, turns) as narrowed:
        return narrowed.frame("dashboard/rated_turns")


def turns_with_reasons(project: Project, queries: Queries) -> pl.DataFrame:
    """The turns that have a reason, with a flag for each of `REASONS`, and `is_dismissed`."""
    turns = pl.concat(queries.by_day("dashboard/inbox_turns"))
    ids = [row.turn_id for row in project.state.read(sa.select(RATINGS.c.turn_id).distinct())]
    is_rated = pl.col("rating").is_not_null() | _among("turn_id", pl.Series(ids, dtype=pl.String))
    now, own = datetime.now(UTC), _of_the_turn(project)
    unresolved = _among("turn_key", _unresolved(turns, now))
    turns = turns.with_columns(**own, unresolved=unresolved, is_rated=is_rated)
    may_have_one = pl.any_horizontal(
        *own, "unresolved", "is_rated", pl.col("signals").is_not_null()
    )
    signals = _signals(turns.filter(pl.col("signals").is_not_null()), turns, now)
    # A rating brings a dismissed turn back: one given later, or one that the log did not hold then.
    is_dismissed = (
        pl.col("dismissed_at").is_not_null()
        & (pl.col("rated_at") <= pl.col("dismissed_at")).fill_null(True)
        & (pl.col("rating") == pl.col("logged_rating")).fill_null(True)
    )
    dismissed = sa.select(DISMISSALS.c.turn_key, DISMISSALS.c.time, DISMISSALS.c.logged_rating)
    dismissals = pl.DataFrame(
        [*map(tuple, project.state.read(dismissed))], _DISMISSED, orient="row"
    )
    return (
        turns.lazy()
        .filter(may_have_one)
        .select(*_LISTED, *own, "unresolved")
        .join(rated_turns(queries, turns.filter("is_rated")).lazy(), "turn_key", "left")
        .join(signals.lazy(), "turn_key", "left")
        .join(dismissals.lazy(), "turn_key", "left")
        .with_columns(pl.col(REASONS).fill_null(False), is_dismissed=is_dismissed)
        .filter(pl.any_horizontal(REASONS))
        .drop("rating", "logged_rating", "dismissed_at")
        .collect()
    )


def _of_the_turn(project: Project) -> dict[str, pl.Expr]:
    return {
        "guard": pl.col("guard_flags").list.len() > 0,
        "disputed": pl.col("has_dispute"),
        "low_score": pl.col("faithfulness") < project.settings.rules.ungrounded_floor,
        "no_evidence": pl.col("risk").is_null() & (pl.col("claim_risk") >= DOUBTFUL_FROM),
    }


def _signals(signalled: pl.DataFrame, turns: pl.DataFrame, now: datetime) -> pl.DataFrame:
    shown = {name: pl.col("signals").list.contains(name) for name in SIGNAL_METRICS}
    still_open = turns["conversation"].filter(turns["closes_at"] > now)
    # A refusal of a lone question is no more than a refusal, and would crowd out the rest.
    shown["ended_unanswered"] &= pl.col("position").ne_missing(1) & ~_among(
        "conversation", still_open
    )
    return signalled.select("turn_key", **shown)


def _unresolved(turns: pl.DataFrame, now: datetime) -> pl.Series:
    """Of each unresolved conversation, the turn where it went wrong, or else the last reply."""
    is_closed, logged = pl.col("closes_at") <= now, pl.col("logged_outcome")
    wholes = (
        turns.lazy()
        .filter((logged == "unresolved").fill_null(is_closed & pl.col("is_ruled_unresolved")))
        .select("conversation", wrong=pl.when(is_closed).then("wrong_turn_id"))
    )
    order = pl.col("turn_id").eq_missing(pl.col("wrong")), "position", "rank"
    return (
        turns.lazy()
        .drop_nulls("rank")
        .join(wholes, "conversation")
        .group_by("conversation")
        .agg(pl.col("turn_key").sort_by(*order, descending=True, nulls_last=True).first())
        .collect()["turn_key"]
    )


def _among(column: str, values: pl.Series) -> pl.Expr:
    return pl.col(column).is_in(values.implode())
