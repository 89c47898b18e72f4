"""Each document's record: how often it is retrieved and useful, and how its answers fare."""

from datetime import date

import polars as pl

from quality_pipeline.insights.excess import TALLIED, app_rates, bad_rate, day_by_day, tally
from quality_pipeline.insights.sources import (
    IS_ANSWER,
    IS_NOISE,
    harmful_sources,
    is_among,
    retrievals,
    retrieved,
)
from quality_pipeline.insights.topics.records import stored_topics
from quality_pipeline.records import Json
from quality_pipeline.reports.browsing import Filters, named_app
from quality_pipeline.reports.replies import Replies, candidates, read_replies
from quality_pipeline.warehouse.project import Project

COLUMNS = (
    *("source", "app", "retrieved", "ranked", "useful", "contradicted", "answers", "bad_answers"),
    *("bad_rate", "bad_rate_low", "bad_rate_high", "app_rate", "excess", "faithfulness"),
    *("is_noise", "is_harmful"),
)
_COUNTS = ("retrieved", "ranked", "useful", "contradicted", "answers", "bad_answers", "excess")
_KEYS = "app", "source"
_EXAMPLES, _TOPICS = 10, 10


def list_sources(project: Project, filters: Filters, days: list[date]) -> list[Json]:
    """A row for each app and document: the harmful first, then noise, then by excess."""
    with read_replies(project, filters, days) as replies:
        return [*map(_row, _figures(replies).iter_rows(named=True))]


def source_detail(
    project: Project, source: str, filters: Filters, days: list[date], actor: str
) -> Json:
    """A document's row, with its days, examples and topics. Zeros if no turn retrieved it.

    If several apps retrieved it, it is that of the app in which it fares worst.
    """
    with read_replies(project, filters, days, actor, "sources") as replies:
        if found := _figures(replies).filter(source=source).to_dicts():
            row = _row(found[0])
        else:
            row = dict.fromkeys(COLUMNS) | dict.fromkeys(_COUNTS, 0)
            row |= {"source": source, "app": named_app(filters.app) or None}
            row |= {"is_noise": False, "is_harmful": False}
        return _detail(project, replies, row)


def source_in_each_app(
    project: Project, source: str, filters: Filters, days: list[date], actor: str
) -> list[Json]:
    """The same for each app that retrieved it, the worst first."""
    with read_replies(project, filters, days, actor, "sources") as replies:
        found = _figures(replies).filter(source=source).to_dicts()
        return [_detail(project, replies, _row(figures)) for figures in found]


def _detail(project: Project, replies: Replies, row: Json) -> Json:
    turns = replies.turns.filter(retrieved(row["source"]), app=row["app"] or "")
    (examples,) = replies.examples([candidates(turns.filter(IS_ANSWER, "is_bad"))], _EXAMPLES)
    known = stored_topics(project)
    topics = tally(turns.drop_nulls("topic_id"), "topic_id").sort(
        "bad_turns", "turns", "topic_id", descending=[True, True, False]
    )
    return row | {
        "days": day_by_day(turns),
        "examples": examples,
        "topics": [
            {"topic_id": key, "name": known[key].name, "turns": count, "bad_turns": bad_turns}
            for key, count, bad_turns, _ in topics.head(_TOPICS).iter_rows()
        ],
    }


def _figures(replies: Replies) -> pl.DataFrame:
    turns = replies.turns.join(replies.queries.frame("reports/faithfulness"), "turn_key", "left")
    uses = retrievals(
        turns.select(
            *TALLIED,
            *("faithfulness", "sources", "useful_sources", "contradicted_sources"),
            is_answer=IS_ANSWER,
        )
    )
    marked = uses.with_columns(
        useful=is_among("useful_sources"),
        contradicted=is_among("contradicted_sources"),
        ranked=pl.col("useful_sources").is_not_null(),
    ).drop("useful_sources", "contradicted_sources")
    counts = marked.group_by(_KEYS).agg(
        pl.sum("ranked", "useful", "contradicted"), pl.mean("faithfulness"), retrieved=pl.len()
    )
    answers = tally(marked.filter("is_answer"), *_KEYS)
    harmful = harmful_sources(turns).select(*_KEYS, is_harmful=True)
    return (
        counts.join(answers, _KEYS, "left")
        .join(app_rates(turns.filter(IS_ANSWER)), "app", "left")
        .join(harmful, _KEYS, "left")
        .with_columns(
            pl.col("is_harmful").fill_null(False),
            answers=pl.col("turns").fill_null(0),
            bad_answers=pl.col("bad_turns").fill_null(0),
            excess=(pl.col("bad_turns") - pl.col("turns") * pl.col("app_rate")).fill_null(0),
            is_noise=IS_NOISE,
        )
        .sort(
            *("is_harmful", "is_noise", "excess", "retrieved", *_KEYS),
            descending=[True] * 4 + [False] * 2,
        )
    )


def _row(figures: Json) -> Json:
    rate = bad_rate(figures["answers"], figures["bad_answers"], figures["clump"] or 1)
    row = figures | rate | {"app": figures["app"] or None}
    return {name: row[name] for name in COLUMNS}
