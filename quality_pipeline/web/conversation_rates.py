"""What the overview shows of the metrics that are about whole conversations."""

from collections.abc import Sequence
from textwrap import shorten
from typing import NamedTuple

from quality_pipeline.metric_names import OUTCOME_METRICS, SIGNAL_METRICS
from quality_pipeline.records import NO_VALUE, Json
from quality_pipeline.reports.browsing import Filters
from quality_pipeline.reports.charts import Unit, chart, metric_series
from quality_pipeline.reports.crowding import largest
from quality_pipeline.reports.metrics import MetricFigures, without_unseen_signals
from quality_pipeline.web.links import conversations_by, filtered_link

_MOST_CHARTS = 16
_SLICE = ("app", "model", "prompt_version")
_TITLES = {name: name.replace("_", " ").capitalize() for name in SIGNAL_METRICS} | {
    metric: f"Outcome: {name.replace('_', ' ')}" for name, metric in OUTCOME_METRICS.items()
}


class ConversationRates(NamedTuple):
    totals: list[Json]
    unseen: list[str]  # the signals that no conversation showed
    charts: list[Json]
    slices: list[Json]  # by app, model and prompt version, each with its `figures`


def conversation_rates(
    figures: MetricFigures, filters: Filters, marks: Sequence[Json], first: str | None
) -> ConversationRates:
    """`first` names a metric that must have a chart."""
    own = [row for row in figures.totals if row["level"] == "conversation"]
    totals = [_named(row, filters) for row in without_unseen_signals(own)]
    unseen = {row["metric"] for row in own} - {row["metric"] for row in totals}
    drawn = sorted(filter(_is_worth_a_chart, totals), key=lambda row: row["metric"] != first)
    return ConversationRates(
        totals,
        [name for name in SIGNAL_METRICS if name in unseen],
        [_chart(row, figures.days, filters, marks) for row in drawn[:_MOST_CHARTS]],
        _slices(figures.versions, totals, filters),
    )


def _named(row: Json, filters: Filters) -> Json:
    name = row["metric"]
    shown = {"title": _TITLES.get(name, name), "is_share": name in _TITLES}
    return row | shown | {"url": _listed(name, filters)}


def _listed(metric: str, filters: Filters) -> str:
    # The figure leaves the open ones out, unless it is a score that was posted for them.
    state = "closed" if metric in _TITLES else None
    return filtered_link("/conversations", filters, **conversations_by(metric), state=state)


def _is_worth_a_chart(row: Json) -> bool:
    is_flat = row["is_share"] and not row["mean"] and not row["higher_is_better"]
    return bool(row["n"]) and not is_flat


def _chart(metric: Json, days: Sequence[Json], filters: Filters, marks: Sequence[Json]) -> Json:
    def url(row: Json) -> str:
        return _listed(metric["name"], filters._replace(first=row["day"], last=row["day"]))

    note = shorten(metric["description"], 140, placeholder="…")
    if not metric["is_share"]:
        note += " Of conversations" + ("." if metric["higher_is_better"] else "; lower is better.")
    unit: Unit = "rate" if metric["is_share"] else "score"
    return chart(metric["title"], unit, metric_series(days, metric, url), marks=marks, note=note)


def _slices(rows: Sequence[Json], totals: Sequence[Json], filters: Filters) -> list[Json]:
    """The largest, with their figures under each metric's newest version."""
    of_slice: dict[tuple[str, ...], list[Json]] = {}
    for total in totals:
        for row in rows:
            if row["n"] and (row["metric"], row["version"]) == (total["metric"], total["version"]):
                of_slice.setdefault(tuple(row[name] or NO_VALUE for name in _SLICE), []).append(row)
    slices = []
    for values, own in sorted(of_slice.items()):
        labels: Json = dict(zip(_SLICE, values, strict=True))
        within = filters._replace(**labels)
        slices.append(
            {name: own[0][name] for name in _SLICE}
            | {"n": max(row["n"] for row in own), "url": filtered_link("/conversations", within)}
            | {"figures": [_named(row, within) for row in without_unseen_signals(own)]}
        )
    return largest(slices, "n") if len(slices) > 1 else []
