"""The replies of a period with their topics and causes, and the few questions that are needed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date

import polars as pl

from quality_pipeline.insights.excess import VOICE
from quality_pipeline.insights.sources import retrieved
from quality_pipeline.insights.topics.records import present_ids
from quality_pipeline.records import Json
from quality_pipeline.reports.browsing import LABELS, Filters
from quality_pipeline.reports.narrowing import WORDING, questions_of
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries

_CANDIDATES = 50


class Replies:
    """`turns` are chosen rows of reports/replies.sql, with `is_bad` and `voice`. No app is ""."""

    def __init__(self, project: Project, queries: Queries, filters: Filters) -> None:
        self.queries = queries
        self.shown: list[Json] = []
        rows = _chosen_replies(project, queries, filters)
        self.turns = rows.with_columns(is_bad=pl.col("cause").is_not_null(), voice=VOICE).rechunk()

    def with_questions(self, parts: Sequence[pl.DataFrame]) -> list[pl.DataFrame]:
        """Each part of `turns` with its `question`, null if it has expired. They share one read."""
        if not parts:
            return []
        read = questions_of(self.queries, pl.concat(p.select("turn_key", "day") for p in parts))
        return [part.join(read, "turn_key", "left", maintain_order="left") for part in parts]

    def examples(self, lists: Sequence[pl.DataFrame], size: int) -> list[list[Json]]:
        """So many of each list of `candidates`, with different questions where there are any."""
        order = "misfit", ~WORDING.is_first_distinct()
        read = self.with_questions(lists)
        return [self.quote(part.sort(order, maintain_order=True).head(size)) for part in read]

    def quote(self, turns: pl.DataFrame, columns: Sequence[str] = ("cause",)) -> list[Json]:
        """Turns with questions as rows to show, which go to `body_access`."""
        rows = turns.select("turn_id", pl.col("app").replace("", None), "question", *columns)
        self.shown += (quoted := rows.to_dicts())
        return quoted


def _chosen_replies(project: Project, queries: Queries, filters: Filters) -> pl.DataFrame:
    rows = pl.concat(queries.by_day("reports/replies"))
    rows = rows.filter(tests) if (tests := filters.label_tests()) else rows
    topic = pl.col("topic_id").replace_strict(
        present_ids(project), default=None, return_dtype=pl.Int64
    )
    rows = rows.with_columns(topic).select(pl.exclude(*LABELS, "tags"), pl.col("app").fill_null(""))
    tools = (
        pl.concat(queries.by_day("reports/tool_names"))
        .group_by("app")
        .agg(tools=pl.col("name").unique())
    )
    if tools.is_empty():
        return rows
    # A tool's result is filed under the tool's name, in later turns too, and is no document.
    documents = pl.col("sources").list.set_difference(pl.col("tools").fill_null([]))
    return rows.join(tools, "app", "left").with_columns(documents).drop("tools")


@contextmanager
def read_replies(
    project: Project, filters: Filters, days: list[date], actor: str = "", purpose: str = ""
) -> Iterator[Replies]:
    with Queries(project, days) as queries:
        yield (replies := Replies(project, queries, filters))
    shown = {(row["app"], row["turn_id"]) for row in replies.shown if row["question"]}
    project.record_access(actor, purpose, shown)


def candidates(
    turns: pl.DataFrame, cause: str | None = None, source: str | None = None
) -> pl.DataFrame:
    """The best turns to show: with this source and cause, and typical of their topic."""
    misfit = pl.col("is_small_talk").fill_null(False).cast(int)
    if cause:
        misfit += 2 * pl.col("cause").ne_missing(cause)
    if source:
        misfit += 4 * ~retrieved(source)
    ranked = turns.with_columns(misfit=misfit).sort(
        "misfit", "is_follow_up", -pl.col("similarity").fill_null(0), "turn_key"
    )
    # Copies of a question mostly have one similarity, which tells them apart with no text read.
    is_copy = ~pl.col("similarity").is_first_distinct() & pl.col("similarity").is_not_null()
    later = "misfit", is_copy, ~pl.col("person").is_first_distinct()
    return ranked.sort(later, maintain_order=True).head(_CANDIDATES)
