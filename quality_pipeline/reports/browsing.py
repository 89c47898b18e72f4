"""Filters, and the days and labels that they choose among."""

from datetime import UTC, date, datetime
from typing import Literal, NamedTuple

import polars as pl

from quality_pipeline.metric_names import GROUNDEDNESS_METRICS
from quality_pipeline.records import NO_VALUE, Json, without_nulls
from quality_pipeline.reports.metrics import metrics_at
from quality_pipeline.reports.narrowing import (
    Placement,
    SourceRole,
)
from quality_pipeline.warehouse.catalogue import DAILY_AGGREGATES
from quality_pipeline.warehouse.project import Project

DEFAULT_DAYS = 14
LABELS = ("app", "surface", "model", "prompt_version")
MOST_CHOICES = 100

Status = Literal["ok", "skipped", "error", "pending", "refused", "no_context", "tool_error"]
OTHER_ORDERS = ("cost", "latency", "time")  # besides the metrics


class Filters(NamedTuple):
    first: date | None = None
    last: date | None = None
    app: str | None = None
    surface: str | None = None
    model: str | None = None
    prompt_version: str | None = None
    source: str | None = None  # of one of the turn's contexts
    tool: str | None = None
    tag: str | None = None
    since: datetime | None = None
    until: datetime | None = None  # this moment is left out
    metric: str | None = None  # the turns that have a value for it, within these bounds
    at_least: float | None = None
    at_most: float | None = None
    topic: int | None = None  # a merged one stands for the one that took it in
    cause: str | None = None  # of a bad turn, or "any"; "none" for the good ones
    placement: Placement | None = None  # of a reply among the topics
    source_was: SourceRole | None = None  # what `source` was to the reply
    asked_as: str | None = None  # the id of a listed turn that has the same question

    def on(self, days: list[date]) -> "Filters":
        """Held to these days, which a narrower filter could otherwise move."""
        return self._replace(first=days[0], last=days[-1]) if days else self

    @property
    def labels(self) -> Json:
        return {name: getattr(self, name) for name in LABELS}

    def label_tests(self) -> list[pl.Expr]:
        """What the labels and the tag ask of a turn, as macros/fits.sql does in a query."""
        wanted = without_nulls(self.labels)
        tests = [pl.col(name).fill_null(NO_VALUE) == wanted[name] for name in wanted]
        return (
            tests if self.tag is None else [*tests, pl.col("tags").list.contains(pl.lit(self.tag))]
        )


class Extent(NamedTuple):
    days: list[date]  # with no first day, the latest that have data
    choices: dict[str, list[str]]  # each label's commonest values


def extent(project: Project, filters: Filters) -> Extent:
    rows = project.open(DAILY_AGGREGATES).scan().select("day", "turns", *LABELS).collect()
    rows = rows.with_columns(pl.col(LABELS).fill_null(NO_VALUE))
    chosen = without_nulls(filters.labels)
    stored = (rows.filter(**chosen) if chosen else rows)["day"].unique().sort()
    first = max(filter(None, (filters.first, _day_of(filters.since))), default=None)
    last = min(filter(None, (filters.last, _day_of(filters.until))), default=None)
    days = [day for day in stored if (first or day) <= day <= (last or day)]
    choices = {name: _commonest(rows, name) for name in LABELS}
    return Extent(days if first else days[-DEFAULT_DAYS:], choices)


def named_app(app: str | None) -> str | None:
    """A filter's app as lookups by id take it, for which no app is an empty name."""
    return "" if app == NO_VALUE else app


def searched_days(span: Extent, filters: Filters, search: str | None) -> list[date] | None:
    """A search with no dates looks at every day, which is None."""
    has_dates = filters.first or filters.last or filters.since or filters.until
    return None if search and not has_dates else span.days


def _day_of(time: datetime | None) -> date | None:
    return time and time.astimezone(UTC).date()


def _commonest(rows: pl.DataFrame, label: str) -> list[str]:
    counted = rows.group_by(label).agg(pl.sum("turns"))
    values = counted.top_k(MOST_CHOICES, by=["turns", label], reverse=[False, True])[label]
    return [] if values.to_list() == [NO_VALUE] else values.sort().to_list()


def shown_metric(filters: Filters, order: str) -> str | None:
    """The metric that a list is about, unless it is only sorted by one of groundedness."""
    return filters.metric or sorting_metric(order)


def sorting_metric(order: str) -> str | None:
    """The order, if it is a metric that the list has no column of its own for."""
    return None if order in (*OTHER_ORDERS, *GROUNDEDNESS_METRICS) else order


def is_of_conversations(project: Project, metric: str | None) -> bool:
    """Whether conversations have this metric, and turns do not."""
    if metric is None or metric in (*OTHER_ORDERS, *GROUNDEDNESS_METRICS):
        return False
    return metric in metrics_at(project, "conversation").keys() - metrics_at(project, "turn")
