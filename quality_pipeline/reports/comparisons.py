"""Whether B is better than A: every metric, and the topics that moved most."""

from datetime import date
from typing import NamedTuple

import polars as pl

from quality_pipeline.errors import FieldError
from quality_pipeline.insights.comparisons.metrics import Measured, comparable, compare_metrics
from quality_pipeline.insights.comparisons.topics import moved_topics
from quality_pipeline.insights.topics.records import stored_topics
from quality_pipeline.records import Json
from quality_pipeline.reports.browsing import Filters
from quality_pipeline.reports.comparison_examples import side_by_side
from quality_pipeline.reports.comparison_sides import COLUMNS, DAY, Side, Sides, periods
from quality_pipeline.reports.comparison_values import NOT_BY_TOPIC, read_measures, read_turns
from quality_pipeline.reports.comparison_words import NOT_COUNTED, left_out, note, summary
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries

TOPICS = 3  # that lost, and that gained

_MOSTLY = 0.5


class Comparison(NamedTuple):
    a: Json
    b: Json
    summary: str
    warnings: list[str]  # what else differs between the sides
    metrics: list[Json]
    topics: list[Json]


class TopicChoice(NamedTuple):
    size: int = TOPICS
    metric: str | None = None  # with none, each topic is listed by the one that moved most
    examples: int = 0  # pairs for each topic, whose reading is recorded under `actor`
    actor: str = ""


def compare_periods(
    project: Project, filters: Filters, before: list[date], after: list[date]
) -> Comparison:
    """It reads no text."""
    return compare(project, periods(filters, before, after), TopicChoice())


def compare(project: Project, sides: Sides, choice: TopicChoice) -> Comparison:
    with Queries(project, {*sides.a.days, *sides.b.days}) as queries:
        turns = read_turns(queries, sides)
        measures = read_measures(project, turns, sides.a.filters.app)
        a, b = _counted(sides.a, turns, is_b=False), _counted(sides.b, turns, is_b=True)
        metrics = [row | {"note": note(row, a, b)} for row in compare_metrics(turns, measures)]
        topics = _topics(project, queries, turns, measures, choice) if choice.size else []
    warnings = [NOT_COUNTED]
    if a["turns"] and b["turns"]:
        warnings = [*left_out(a, "A's turns", "B"), *left_out(b, "B's turns", "A")]
        warnings += _other_differences(turns, sides.column)
    return Comparison(a, b, summary(metrics, a, b), warnings, metrics, topics)


def _counted(side: Side, both: pl.DataFrame, *, is_b: bool) -> Json:
    is_unmatched = pl.col("is_b").n_unique().over("place", "topic_id") == 1
    turns = both.select("day", "conversation", "is_b", is_unmatched=is_unmatched).filter(is_b=is_b)
    return {
        "label": side.label,
        "first_day": turns["day"].min(),
        "last_day": turns["day"].max(),
        "turns": turns.height,
        "conversations": turns["conversation"].n_unique(),
        "unmatched": int(turns["is_unmatched"].sum()),
    }


def _topics(
    project: Project,
    queries: Queries,
    turns: pl.DataFrame,
    measures: list[Measured],
    choice: TopicChoice,
) -> list[Json]:
    of_turns = {m.metric.name: m for m in measures if m.metric.level == "turn"}
    if choice.metric and choice.metric not in of_turns:
        hint = f"Give: {', '.join(of_turns)}." if of_turns else "There are no replies."
        raise FieldError(f"topics cannot be listed by {choice.metric!r}. {hint}", "metric")
    names = [choice.metric] if choice.metric else [n for n in of_turns if n not in NOT_BY_TOPIC]
    compared = {name: comparable(turns, of_turns[name]) for name in names}
    moved, known_topics = moved_topics(compared.values(), choice.size), stored_topics(project)
    pairs: list[list[Json]] = [[] for _ in moved]
    if moved and choice.examples:
        with_rows = [(row, compared[row["metric"]].rows) for row in moved]
        pairs = side_by_side(queries, with_rows, choice.examples)
        shown = (turn for own in pairs for pair in own for turn in pair.values())
        project.record_access(choice.actor, "compare", {(t["app"], t["turn_id"]) for t in shown})
    return [
        {"topic_id": topic.topic_id, "app": topic.app, "name": topic.name} | row | {"examples": own}
        for row, own in zip(moved, pairs, strict=True)
        for topic in [known_topics[row["topic_id"]]]
    ]


def _other_differences(turns: pl.DataFrame, column: str) -> list[str]:
    """The labels and days that the sides mostly do not share, and that nothing adjusts for."""
    warnings = []
    for other in ("prompt_version", "model", DAY):
        shares = (
            turns.group_by(other)
            .agg(a=(~pl.col("is_b")).sum(), b=pl.sum("is_b"))
            .select(other, pl.col("a", "b") / pl.col("a", "b").sum())
            .sort(other)
        )
        if other == column or shares.select(pl.min_horizontal("a", "b").sum()).item() >= _MOSTLY:
            continue
        if other == DAY:
            warnings.append(
                "A and B mostly ran on different days. Whatever else changed counts too."
            )
        else:
            a, b = (shares[other][shares[side].arg_max() or 0] for side in "ab")
            name = COLUMNS[other].lower()
            warnings.append(f"The {name} differs too: mostly {a} in A, and {b} in B.")
    return warnings
