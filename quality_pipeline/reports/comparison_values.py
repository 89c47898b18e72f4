"""Reads two sides' replies, and every metric's values for them."""

import polars as pl

from quality_pipeline.insights.comparisons.metrics import Measured, Unit
from quality_pipeline.metric_names import (
    GROUNDEDNESS_METRICS,
    ON_TOPIC_CAVEAT,
    OUTCOME_METRICS,
    SIGNAL_METRICS,
    THUMBS_DOWN,
    is_on_topic,
)
from quality_pipeline.records import Level
from quality_pipeline.reports.comparison_sides import DAY, Side, Sides
from quality_pipeline.scoring.metrics import project_metrics
from quality_pipeline.scoring.scorer import Metric
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS
from quality_pipeline.warehouse.delta import TURNS_AT_ONCE
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries

# Each is a column of reports/compared_turns.sql, and lower is better.
LOGGED: dict[str, Unit] = {
    "refusal_rate": "rate",
    "no_context_rate": "rate",
    "failed_generation_rate": "rate",
    "cost_usd": "usd",
    "latency_ms": "ms",
}
# These repeat what faithfulness and refusals tell, or are not about what was answered.
NOT_BY_TOPIC = {*GROUNDEDNESS_METRICS, *LOGGED} - {"faithfulness", "refusal_rate"}
_RATES = (THUMBS_DOWN, *SIGNAL_METRICS, *OUTCOME_METRICS.values())
_SWITCHED_OFF = "Its scorer is no longer switched on, so higher is taken to be better."


def read_turns(queries: Queries, sides: Sides) -> pl.DataFrame:
    """The replies of either side, as `compare_metrics` takes them."""
    filters = sides.a.filters
    labels = filters.labels | ({} if sides.column == DAY else {sides.column: None})

    def is_of(side: Side) -> pl.Expr:
        on_its_days = pl.col("day").is_in(side.days)
        return on_its_days & (sides.column == DAY or pl.col(sides.column) == side.label)

    return (
        queries.frame("reports/compared_turns", **labels, tag=filters.tag)
        .filter(is_of(sides.a) | is_of(sides.b))
        .with_columns(is_b=is_of(sides.b))
        .with_columns(
            place=pl.struct("app", *({"surface"} - {sides.column})).hash(),
            is_split=pl.col("is_b").n_unique().over("conversation") > 1,
            whole_topic_id=pl.col("topic_id").drop_nulls().first().over("conversation"),
        )
        .rechunk()
    )


def read_measures(project: Project, turns: pl.DataFrame, app: str | None) -> list[Measured]:
    """Those that either side has: scores of turns, what the log tells, then conversations'."""
    known, measures = project_metrics(project), []
    places = {name: place for place, name in enumerate(known)}
    for (name, level), values in sorted(_scores(project, turns, app).items()):
        metric = known.get(name) or Metric(name, caveat=_SWITCHED_OFF)
        if name in GROUNDEDNESS_METRICS:  # the caveat goes by who gave the scores
            is_lexical = any(is_on_topic(name, version) for version in values["version"].unique())
            metric = metric._replace(caveat=ON_TOPIC_CAVEAT if is_lexical else None)
        unit: Unit = "rate" if name in _RATES else "score"
        measures.append(Measured(metric._replace(level=level), unit, values))
    measures.sort(key=lambda measured: places.get(measured.metric.name, len(places)))
    for name, unit in LOGGED.items():
        values = turns.select(version=pl.lit(""), value=pl.col(name).cast(pl.Float64))
        values = values.with_row_index("turn").filter(pl.col("value").is_finite())
        measures.append(Measured(Metric(name, higher_is_better=False), unit, values))
    measures.sort(key=lambda measured: measured.metric.level != "turn")
    return [measured for measured in measures if measured.values.height]


def _scores(
    project: Project, turns: pl.DataFrame, app: str | None
) -> dict[tuple[str, Level], pl.DataFrame]:
    """By metric and level. Few days are read at a time, which bounds the memory."""
    numbers = turns.select("key").with_row_index("turn")
    found: dict[tuple[str, Level], list[pl.DataFrame]] = {}
    for days in project.open(EXTRACTED_TURNS).day_groups({*turns["day"].unique()}, TURNS_AT_ONCE):
        with Queries(project, days) as queries:
            stored = queries.frame("reports/compared_scores", app=app).join(numbers, "key")
        stored = stored.cast({"version": pl.Categorical})
        for (names, level), rows in stored.group_by("names", "level"):
            for place, name in enumerate(names.split("\n")):
                value = pl.col("given_values").list.get(place)
                values = rows.select("turn", "version", value=value).drop_nulls("value")
                found.setdefault((name, level), []).append(values)
    return {key: pl.concat(frames).sort("turn") for key, frames in found.items()}
