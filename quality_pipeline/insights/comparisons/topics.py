"""The topics that gained and lost most between two sides."""

from collections.abc import Iterable

import polars as pl

from quality_pipeline.insights.comparisons.differences import Difference, difference
from quality_pipeline.insights.comparisons.metrics import Compared, largest_change
from quality_pipeline.insights.comparisons.verdicts import SMALLEST, interval
from quality_pipeline.records import Json

TOPIC_COLUMNS = (
    *("topic_id", "app", "name", "metric", "difference", "low", "high", "verdict", "is_gain"),
    *("a", "b", "n_a", "n_b", "unit", "higher_is_better", "version", "examples"),
)
FEWEST_CONVERSATIONS = 5  # on each side


def moved_topics(metrics: Iterable[Compared], size: int) -> list[Json]:
    """So many that lost, then so many that gained, each by the metric that moved most clearly."""
    found = [pair for compared in metrics for pair in _differences(compared)]
    moved: dict[bool, dict[int, Json]] = {False: {}, True: {}}
    for row, change in sorted(found, key=lambda pair: -abs(pair[1].change) / pair[1].error):
        ends = interval(change, len(found)).within(largest_change(row["unit"]))
        way = row["higher_is_better"]
        is_gain = (change.change > 0) == way
        if abs(change.change) >= max(SMALLEST * row.pop("scale"), change.error):
            judged = ends._asdict() | {"verdict": ends.verdict(way), "is_gain": is_gain}
            moved[is_gain].setdefault(row["topic_id"], row | judged)
    return [row for rows in moved.values() for row in [*rows.values()][:size]]


def _differences(compared: Compared) -> Iterable[tuple[Json, Difference]]:
    metric, conversation = compared.measured.metric, pl.col("conversation")
    enough = (
        conversation.filter(pl.col("is_b") == side).n_unique().over("topic_id")
        >= FEWEST_CONVERSATIONS
        for side in (False, True)
    )
    varies = pl.col("value").n_unique().over("topic_id") > 1
    rows = compared.rows.drop_nulls("topic_id").filter(*enough, varies)
    for (topic_id,), of_topic in rows.group_by("topic_id", maintain_order=True):
        own = compared._replace(rows=of_topic)
        sample = own.sample
        if found := difference(sample, of_topic["place"].to_numpy()):
            row = {
                "topic_id": topic_id,
                "metric": metric.name,
                "unit": compared.measured.unit,
                "higher_is_better": metric.higher_is_better,
                "version": of_topic["version"][0] or None,
                **found.figures,
                "scale": sample.scale,
            }
            yield row, found
