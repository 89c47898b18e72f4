"""Chooses what to fix: the topics, documents and causes with the most bad turns to spare."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import polars as pl

from quality_pipeline.insights.excess import (
    against_app,
    app_rates,
    bad_rate,
    cause_counts,
    is_beyond_luck,
    main_cause,
    tally,
    topic_standings,
)
from quality_pipeline.insights.sources import harmful_sources, retrieved

TOLERATED = 0.05  # the share of an app's turns that one cause may spoil without a line of its own
_FEWEST_CONVERSATIONS = 3


class Fix(NamedTuple):
    kind: Literal["topic", "source", "cause"]
    app: str
    excess: float
    topic_id: int | None = None  # for a source, the topic with most of its bad turns
    source: str | None = None
    cause: str | None = None

    @property
    def covers(self) -> pl.Expr:
        """Its turns, among those of its app."""
        if self.kind == "topic":
            return pl.col("topic_id").eq_missing(self.topic_id)
        return retrieved(self.source) if self.source else pl.repeat(True, pl.len())

    @property
    def is_bad(self) -> pl.Expr:
        return pl.col("cause").eq_missing(self.cause) if self.kind == "cause" else pl.col("is_bad")


def choose_fixes(turns: pl.DataFrame, size: int) -> list[Fix]:
    """The largest excess first."""
    # There may be thousands of tiny apps, none of which could have a line.
    could_have_one = pl.sum("is_bad").over("app") >= _FEWEST_CONVERSATIONS
    apps = turns.filter(could_have_one).partition_by("app", as_dict=True)
    fixes = [fix for (app,), own in apps.items() for fix in _of_app(app, own)]
    fixes.sort(key=lambda fix: (-fix.excess, fix.app, fix.topic_id or 0, fix.source or ""))
    return [
        fix._replace(cause=fix.cause or main_cause(own.filter(fix.covers), own))
        for fix in fixes[:size]
        for own in [apps[fix.app,]]
    ]


def outside(turns: pl.DataFrame, fixes: list[Fix]) -> pl.DataFrame:
    """An app's turns that these topics and sources leave."""
    return turns.filter(*(~fix.covers for fix in fixes if fix.kind != "cause"), True)


def _of_app(app: str, turns: pl.DataFrame) -> list[Fix]:
    standings = topic_standings(turns)
    topics = {
        row["topic_id"]: Fix("topic", app, row["excess"], row["topic_id"])
        for row in standings.filter("stands_out").iter_rows(named=True)
    }
    sources = []
    for _, source, excess in harmful_sources(turns).iter_rows():
        topic_id, share = _main_topic(turns.filter("is_bad").filter(retrieved(source)))
        if share > 0.5 and topic_id in topics and not topics[topic_id].source:
            topics[topic_id] = topics[topic_id]._replace(source=source)
        else:
            sources.append(Fix("source", app, excess, topic_id, source))
    kept = [*topics.values()]
    if sources and topics:
        rest = outside(turns, sources).drop_nulls("topic_id")
        again = against_app(tally(rest, "app", "topic_id"), app_rates(outside(turns, sources)))
        remaining = {*again.filter(is_beyond_luck(pl.lit(standings.height)))["topic_id"]}
        kept = [fix for fix in kept if fix.source or fix.topic_id in remaining]
    return [*kept, *sources, *_high_everywhere(app, outside(turns, kept + sources))]


def _main_topic(bad: pl.DataFrame) -> tuple[int | None, float]:
    """The topic with most of these turns, and its share of them."""
    counts = bad["topic_id"].drop_nulls().value_counts()
    ranked = counts.sort("count", "topic_id", descending=[True, False])
    return (ranked["topic_id"][0], ranked["count"][0] / bad.height) if counts.height else (None, 0)


def _high_everywhere(app: str, turns: pl.DataFrame) -> Iterator[Fix]:
    for cause, count in cause_counts(turns).items():
        if (excess := count - TOLERATED * turns.height) <= 0:
            continue
        fix = Fix("cause", app, excess, cause=cause)
        clump = tally(turns.select("app", "conversation", is_bad=fix.is_bad), "app")["clump"][0]
        # One conversation, or two, is not everywhere, however small the app.
        is_spread = turns.filter(fix.is_bad)["conversation"].n_unique() >= _FEWEST_CONVERSATIONS
        if is_spread and bad_rate(turns.height, count, clump)["bad_rate_low"] > TOLERATED:
            yield fix
