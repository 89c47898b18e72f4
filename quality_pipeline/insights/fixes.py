"""Chooses what to fix: the topics, documents and causes with the most bad turns to spare."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import polars as pl

from quality_pipeline.insights.excess import (
    TALLIED,
    against_app,
    app_rates,
    bad_rate,
    cause_counts,
    is_beyond_luck,
    main_cause,
    tally,
    topic_standings,
)
from quality_pipeline.insights.sources import FOUND_NOTHING, IS_ANSWER, harmful_sources, retrieved

TOLERATED = 0.05  # the share of an app's turns that one cause may spoil without a line of its own
_FEWEST_PEOPLE = 3
_NEARLY_ALL = 0.9


class Fix(NamedTuple):
    kind: Literal["topic", "source", "cause"]
    app: str
    excess: float
    topic_id: int | None = None  # for a source, the topic with most of its bad answers
    source: str | None = None
    cause: str | None = None

    @property
    def covers(self) -> pl.Expr:
        """Its turns, among those of its app. A source has its answers alone."""
        if self.kind == "topic":
            return pl.col("topic_id").eq_missing(self.topic_id)
        return retrieved(self.source) & IS_ANSWER if self.source else pl.repeat(True, pl.len())

    @property
    def is_bad(self) -> pl.Expr:
        return pl.col("cause").eq_missing(self.cause) if self.kind == "cause" else pl.col("is_bad")


def choose_fixes(turns: pl.DataFrame, size: int) -> list[Fix]:
    """The largest excess first."""
    # There may be thousands of tiny apps, none of which could have a line.
    could_have_one = pl.sum("is_bad").over("app") >= _FEWEST_PEOPLE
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
    # A document is not why nothing answered a question.
    of_sources = (~fix.covers | FOUND_NOTHING for fix in fixes if fix.kind == "source")
    return turns.filter(*(~fix.covers for fix in fixes if fix.kind == "topic"), *of_sources, True)


def _of_app(app: str, turns: pl.DataFrame) -> list[Fix]:
    standings = topic_standings(turns)
    standing_out = standings.filter("stands_out").select("excess", "topic_id")
    topics = {key: Fix("topic", app, excess, key) for excess, key in standing_out.iter_rows()}
    sources = [_of_source(app, source, turns) for source in harmful_sources(turns)["source"]]
    explained: dict[int | None, Fix] = {}
    if sources and topics:
        rest = outside(turns, sources)
        again = against_app(tally(rest.drop_nulls("topic_id"), "app", "topic_id"), app_rates(rest))
        remaining = {*again.filter(is_beyond_luck(pl.lit(standings.height)))["topic_id"]}
        explained = {key: topics.pop(key) for key in {*topics} - remaining}
    fixes = [*topics.values()]
    for fix in sources:
        # Where a topic and a document are the same trouble, the topic's line names both.
        topic = explained.pop(fix.topic_id, None)
        excess = _excess(turns.filter(fix.covers), turns)
        is_same = topic is not None and topic.excess >= _NEARLY_ALL * excess
        fixes.append(topic._replace(source=fix.source) if topic and is_same else fix)
    return [*fixes, *_high_everywhere(app, outside(turns, fixes + sources))]


def _of_source(app: str, source: str, turns: pl.DataFrame) -> Fix:
    answers = turns.filter(IS_ANSWER)
    own = answers.filter(retrieved(source))
    counts = own.filter("is_bad")["topic_id"].drop_nulls().value_counts()
    ranked = counts.sort("count", "topic_id", descending=[True, False])
    return Fix("source", app, _excess(own, answers), next(iter(ranked["topic_id"]), None), source)


def _excess(turns: pl.DataFrame, among: pl.DataFrame) -> float:
    bad, bad_among = (int(part["is_bad"].sum()) for part in (turns, among))
    return bad - turns.height * bad_among / among.height


def _high_everywhere(app: str, turns: pl.DataFrame) -> Iterator[Fix]:
    for cause, count in cause_counts(turns).items():
        if (excess := count - TOLERATED * turns.height) <= 0:
            continue
        fix = Fix("cause", app, excess, cause=cause)
        clump = tally(turns.with_columns(is_bad=fix.is_bad).select(TALLIED), "app")["clump"][0]
        # One person, or two, is not everywhere, however small the app.
        is_spread = turns.filter(fix.is_bad)["voice"].n_unique() >= _FEWEST_PEOPLE
        if is_spread and bad_rate(turns.height, count, clump)["bad_rate_low"] > TOLERATED:
            yield fix
