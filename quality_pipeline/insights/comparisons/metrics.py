"""Every metric of two sides, each with its difference, interval and verdict."""

from collections.abc import Iterable
from math import inf
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from quality_pipeline.insights.comparisons import mix
from quality_pipeline.insights.comparisons.differences import (
    Codes,
    Difference,
    Sample,
    difference,
    numbered,
)
from quality_pipeline.insights.comparisons.verdicts import (
    growth_needed,
    interval,
    roughly,
)
from quality_pipeline.records import Json
from quality_pipeline.scoring.scorer import Metric

Unit = Literal["score", "rate", "usd", "ms"]
Reason = Literal["one_side", "versions_differ", "little_overlap", "mix", "too_few", "no_change"]

COLUMNS = (
    *("metric", "difference", "low", "high", "verdict", "reason", "turns_needed"),
    *("a", "b", "n_a", "n_b", "overlap"),
    *("raw_a", "raw_b", "raw_n_a", "raw_n_b", "raw_verdict"),
    *("unit", "level", "higher_is_better", "version", "other_versions", "caveat", "note"),
)

_SHARES = ("score", "rate")
_LEAST_OVERLAP = 0.25
_KEPT_OF_LATENCIES = 0.99


class Measured(NamedTuple):
    """`values` has `turn`, which is a row's number in the frame of turns, `version` and `value`."""

    metric: Metric
    unit: Unit
    values: pl.DataFrame


class Compared(NamedTuple):
    """A metric's values of one version, beside their turns' columns."""

    measured: Measured
    rows: pl.DataFrame

    @property
    def sample(self) -> Sample:
        values = self.rows["value"].to_numpy()
        scale = 1.0 if self.measured.unit in _SHARES else float(np.abs(values).mean())
        conversations = numbered(self.rows["conversation"].to_numpy())
        return Sample(values, self.rows["is_b"].to_numpy(), conversations, scale)

    def strata(self, *columns: str) -> Codes:
        return numbered(self.rows.select(pl.struct(*columns).hash()).to_series().to_numpy())


def compare_metrics(turns: pl.DataFrame, measures: Iterable[Measured]) -> list[Json]:
    """`turns` has `is_b`, `conversation`, `place` (its app and surface), `topic_id`, `similarity`.

    Its `whole_topic_id` is the topic of the conversation, and `is_split` says that it spans sides.
    """
    found = [_estimates(turns, measured) for measured in measures]
    # A metric that has one value throughout can give no verdict, and so costs the others nothing.
    tests = sum(bool(estimates and estimates.varies) for _, estimates in found)
    return [
        row | _judged(estimates, row, tests, turns.height) if estimates else row
        for row, estimates in found
    ]


def comparable(turns: pl.DataFrame, measured: Measured) -> Compared:
    """The values of the version that the sides share most of. None, if they share no version."""
    rows = _beside_turns(turns, measured)
    shared = (
        rows.group_by("version")
        .agg(b=pl.sum("is_b"), a=(~pl.col("is_b")).sum())
        .filter(pl.col("a") > 0, pl.col("b") > 0)
        .sort(1 / pl.col("a") + 1 / pl.col("b"), "version")
    )
    rows = rows.filter(version=shared["version"][0]) if shared.height else rows.clear()
    if measured.unit == "ms":  # one request that hung would hide any change
        cap = pl.col("value").quantile(_KEPT_OF_LATENCIES, "higher").over("is_b").max()
        rows = rows.with_columns(pl.col("value").clip(upper_bound=cap))
    return Compared(measured, rows)


def largest_change(unit: Unit) -> float:
    return 1.0 if unit in _SHARES else inf


class _Estimates(NamedTuple):
    raw: Difference
    by_place: Difference
    by_topic: Difference
    scale: float
    varies: bool
    captured: float
    explained: float


def _beside_turns(turns: pl.DataFrame, measured: Measured) -> pl.DataFrame:
    values = measured.values
    rows = turns[values["turn"]].hstack(values)
    if measured.metric.level == "turn":
        return rows
    return rows.filter(~pl.col("is_split")).with_columns(topic_id="whole_topic_id")


def _estimates(turns: pl.DataFrame, measured: Measured) -> tuple[Json, _Estimates | None]:
    metric, compared = measured.metric, comparable(turns, measured)
    every = _beside_turns(turns.select("is_b", "is_split", "whole_topic_id"), measured)
    rows = compared.rows
    counted = every if rows.is_empty() else rows
    n_b = int(counted["is_b"].sum())
    row = dict.fromkeys(COLUMNS) | {
        "metric": metric.name,
        "verdict": "unclear",
        "n_a": 0,
        "n_b": 0,
        "raw_n_a": counted.height - n_b,
        "raw_n_b": n_b,
        "unit": measured.unit,
        "level": metric.level,
        "higher_is_better": metric.higher_is_better,
        "other_versions": every.height - counted.height,
        "caveat": metric.caveat,
    }
    if rows.is_empty():
        return row | {"reason": "versions_differ" if row["raw_n_a"] and n_b else "one_side"}, None
    sample, places = compared.sample, compared.strata("place")
    topics = compared.strata("place", "topic_id")
    raw, by_topic = difference(sample, places * 0), difference(sample, topics)
    by_place = difference(sample, places) if places.any() else raw
    assert raw
    row |= {
        "raw_a": raw.a,
        "raw_b": raw.a + raw.change,
        "overlap": by_topic.overlap if by_topic else 0.0,
        "version": rows["version"][0] or None,
    }
    if not by_place or not by_topic or by_topic.overlap < _LEAST_OVERLAP:
        return row | {"reason": "little_overlap"}, None
    added = int(topics.max() - places.max())
    explained = mix.imbalance(by_topic.overlap / by_place.overlap, added, sample.conversations)
    return row, _Estimates(
        *(raw, by_place, by_topic, sample.scale),
        varies=bool(np.ptp(sample.values)),
        captured=mix.captured_share(rows["similarity"].to_numpy(), explained),
        explained=explained,
    )


def _judged(estimates: _Estimates, row: Json, tests: int, turns: int) -> Json:
    found, way = estimates.by_topic, row["higher_is_better"]
    plain = interval(found, tests)
    ends = mix.with_allowance(
        plain, found, estimates.by_place, estimates.captured, estimates.explained
    )
    ends = ends.within(largest_change(row["unit"]))
    judged = {
        **found.figures,
        **ends._asdict(),
        "verdict": ends.verdict(way),
        "raw_verdict": interval(estimates.raw, tests).verdict(way),
    }
    if judged["verdict"] != "unclear":
        return judged
    if plain.verdict(way) != "unclear":
        return judged | {"reason": "mix"}
    needed = roughly(turns * growth_needed(found, tests, estimates.scale))
    return judged | {"reason": "too_few" if needed else "no_change", "turns_needed": needed}
