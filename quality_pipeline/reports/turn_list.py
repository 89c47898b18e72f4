"""The list of turns: which of them match, and one page of those."""

from collections.abc import Collection, Iterator
from datetime import UTC, date

import polars as pl

from quality_pipeline.errors import FieldError
from quality_pipeline.insights.topics.records import present_ids
from quality_pipeline.records import NO_VALUE, Json
from quality_pipeline.reports.browsing import (
    OTHER_ORDERS,
    Filters,
    Status,
    is_of_conversations,
    shown_metric,
    sorting_metric,
)
from quality_pipeline.reports.metrics import metrics_at
from quality_pipeline.reports.narrowing import asked_alike, has_placement, has_role
from quality_pipeline.reports.replies import Replies
from quality_pipeline.reports.search import decorations_in, keys_holding
from quality_pipeline.scoring.starts import taken_names
from quality_pipeline.triage.inbox_reasons import rated_turns
from quality_pipeline.warehouse.catalogue import (
    CAUSES,
    CONVERSATIONS,
    EXTRACTED_TURNS,
    JUDGED_SCORES,
    TURN_TOPICS,
)
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries

SEARCHED = ("answer", "question", "turn_id", "user_id", "session_id", "trace_id")

_READ = (EXTRACTED_TURNS, CONVERSATIONS, TURN_TOPICS, JUDGED_SCORES, CAUSES)
_DECORATIONS = decorations_in("answer")
_BADNESS = {
    "risk": pl.coalesce("risk", "claim_risk"),
    "claim_risk": pl.col("claim_risk"),
    "faithfulness": 1 - pl.col("faithfulness"),
    "answer_relevancy": 1 - pl.col("answer_relevancy"),
    "context_precision": 1 - pl.col("context_precision"),
    "cost": pl.col("cost_usd"),
    "latency": pl.col("latency_ms"),
    "time": pl.col("time").dt.epoch(),
}
_IS_DESCENDING = {
    "badness": True,
    "faithfulness": False,
    "time": True,
    "turn_id": False,
    "app": False,
}
_OF_A_METRIC = ("metric", "metric_status", "value", "explanation")
_UNLISTED = ("day", "tags", "sources", "tools", "is_diagnosed", "is_refused", "lacks_context")


def list_turns(
    project: Project,
    filters: Filters,
    days: list[date] | None,
    actor: str | None,
    *,
    search: str | None = None,
    status: Status | None = None,
    order: str = "risk",
    size: int = 50,
    skip: int = 0,
    with_text: bool = False,
) -> tuple[list[Json], int]:
    """A page of turns, worst first, and how many match.

    `with_text` adds whole questions, answers and ids. With no `actor`, it is for the caller to
    record the rows that it shows in `body_access`. Each row has the `value` of `shown_metric`.
    """
    metrics = metrics_at(project, "turn")
    for field, name in (("order", order), ("metric", filters.metric)):
        if is_of_conversations(project, name):
            raise FieldError(f"{name} is about conversations; /api/conversations takes it.", field)
    known = {*metrics, *taken_names(project)}
    if order not in known and order not in OTHER_ORDERS:
        choices = ", ".join([*metrics, *OTHER_ORDERS])
        raise FieldError(f"order must be one of {choices}.", "order")
    if filters.metric and filters.metric not in known:
        raise FieldError(
            f"metric must be one of {', '.join(metrics)}.", "metric", "at_least", "at_most"
        )
    topics = present_ids(project)
    if filters.topic is not None and filters.topic not in topics:
        raise FieldError(f"no topic has the id {filters.topic}.", "topic")
    filters = filters._replace(topic=None if filters.topic is None else topics[filters.topic])
    shown, sorting = shown_metric(filters, order), sorting_metric(order)
    with Queries(project, days) as queries:
        queries.snapshots(_READ)  # so that all of its queries see the same turns
        conditions = [
            *_conditions(queries, filters, topics),
            _has_status(queries, filters, status, shown),
        ]
        if filters.placement or filters.source_was or filters.asked_as:
            conditions.append(_is_among(_narrowed(Replies(project, queries, filters), filters)))
        if filters.metric and status not in ("skipped", "error", "pending"):
            conditions.append(pl.col("value").is_not_null())
        turns = _found(queries, search) if search else pl.concat(queries.by_day("dashboard/turns"))
        if shown:
            turns = turns.join(_values(queries, shown), "turn_key", "left")
        else:
            turns = turns.with_columns(**dict.fromkeys(_OF_A_METRIC))
        if sorting:
            value = pl.col("value")
            is_high_bad = sorting in metrics and not metrics[sorting].higher_is_better
            ranks = _values(queries, sorting).select(
                "turn_key", badness=value if is_high_bad else 1 - value
            )
            turns = turns.join(ranks, "turn_key", "left")
        else:
            turns = turns.with_columns(badness=_BADNESS[order])
        page, total = _page(turns, pl.all_horizontal(conditions), size, skip)
        rows = _listed(queries, page, topics, with_text=with_text)
    if actor:
        project.record_access(actor, "turn list", [(row["app"], row["turn_id"]) for row in rows])
    return rows, total


def _conditions(queries: Queries, filters: Filters, topics: dict[int, int]) -> Iterator[pl.Expr]:
    yield from filters.label_tests()
    if filters.at_least is not None:
        yield pl.col("value") >= filters.at_least
    if filters.at_most is not None:
        yield pl.col("value") <= filters.at_most
    if filters.since:
        yield pl.col("time") >= filters.since.astimezone(UTC)
    if filters.until:
        yield pl.col("time") < filters.until.astimezone(UTC)
    if filters.source is not None:
        yield pl.col("sources").list.contains(pl.lit(filters.source))
    if filters.tool is not None:
        calling = _is_among(_calling(queries, filters.tool))
        yield calling | pl.col("tools").list.contains(pl.lit(filters.tool))
    if filters.topic is not None:
        yield pl.col("topic_id").is_in(
            [given for given in topics if topics[given] == filters.topic]
        )
    if filters.cause == "any":
        yield pl.col("cause").is_not_null()
    elif filters.cause == "none":
        yield pl.col("is_diagnosed") & pl.col("cause").is_null()
    elif filters.cause is not None:
        yield pl.col("cause").fill_null(NO_VALUE) == filters.cause


def _has_status(
    queries: Queries, filters: Filters, status: Status | None, metric: str | None
) -> pl.Expr:
    match status:
        case None:
            return pl.repeat(True, pl.len())
        case "tool_error":
            return _is_among(_calling(queries, filters.tool).filter("has_failed"))
        case "refused":
            return pl.col("is_refused")
        case "no_context":
            return pl.col("lacks_context")
    return pl.col("metric_status" if metric else "judge_status").fill_null("pending") == status


def _narrowed(replies: Replies, filters: Filters) -> pl.DataFrame:
    """The replies that pass the filters which come from the pages of topics and sources."""
    chosen = replies.turns.filter(has_placement(filters.placement or "any"))
    if filters.topic is not None:
        chosen = chosen.filter(topic_id=filters.topic)
    if filters.source and filters.source_was:
        chosen = chosen.filter(has_role(filters.source, filters.source_was))
    return asked_alike(replies.queries, chosen, filters.asked_as) if filters.asked_as else chosen


def _calling(queries: Queries, tool: str | None) -> pl.DataFrame:
    return pl.concat(queries.by_day("dashboard/calling_turns", tool=tool))


def _values(queries: Queries, metric: str) -> pl.DataFrame:
    return pl.concat(queries.by_day("dashboard/metric_of_turns", metric=metric)).drop("day")


def _is_among(turns: pl.DataFrame) -> pl.Expr:
    return pl.col("turn_key").is_in(turns["turn_key"].implode())


def _found(queries: Queries, search: str) -> pl.DataFrame:
    """The turns that hold the phrase. It reads a few days at a time, to bound the memory."""
    found = {}
    for texts in _texts(queries, None):
        if len(keys := keys_holding(texts, search, "answer", SEARCHED[1:])):
            found[texts["day"][0]] = keys.to_frame()
    days = queries.by_day("dashboard/turns", found)
    return pl.concat(
        rows.filter(_is_among(found[rows["day"][0]])) if rows.height else rows for rows in days
    )


def _texts(queries: Queries, days: Collection[date] | None) -> Iterator[pl.DataFrame]:
    return queries.columns_by_day(("turn_key", *SEARCHED), days, decorations=_DECORATIONS)


def _page(turns: pl.DataFrame, matches: pl.Expr, size: int, skip: int) -> tuple[pl.DataFrame, int]:
    """Only those that are as bad as the page's last turn have to be sorted."""
    turns = turns.with_columns(matches=matches)
    badness = turns["badness"].filter(turns["matches"])
    worst = badness.drop_nulls().top_k(min(skip + size, len(badness)))
    kept = pl.col("matches")
    if len(worst) == skip + size:
        kept &= pl.col("badness") >= worst.min()
    ordered = (
        turns.lazy()
        .filter(kept)
        .sort(*_IS_DESCENDING, descending=[*_IS_DESCENDING.values()], nulls_last=True)
    )
    return ordered.slice(min(skip, len(badness)), size).drop("badness", "matches").collect(), len(
        badness
    )


def _listed(
    queries: Queries, page: pl.DataFrame, topics: dict[int, int], *, with_text: bool
) -> list[Json]:
    rating = pl.when("rated_down").then(pl.lit("down")).otherwise(pl.lit("up"))
    rated = rated_turns(queries, page.select("turn_key", "turn_id", "app", "day", "time", "rating"))
    page = page.drop("rating").join(
        rated.select("turn_key", rating=rating), "turn_key", "left", maintain_order="left"
    )
    if with_text and page.height:
        texts = pl.concat(rows.filter(_is_among(page)) for rows in _texts(queries, {*page["day"]}))
        page = page.join(
            texts.drop("day", "turn_id", "decorations"), "turn_key", "left", maintain_order="left"
        )
    topic = pl.col("topic_id").replace_strict(topics, default=None, return_dtype=pl.Int64)
    return page.drop(_UNLISTED).with_columns(topic).to_dicts()
