"""What to fix and the open incidents, then each figure over time."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from textwrap import shorten

from fastapi import Request, Response

from quality_pipeline.insights.audits import latest_audit
from quality_pipeline.metric_names import (
    GROUNDEDNESS,
    ON_TOPIC_CAVEAT,
    RESERVED,
    is_on_topic,
    shown_name,
)
from quality_pipeline.monitor.firings import subject_name
from quality_pipeline.monitor.notifiers import unsent
from quality_pipeline.monitor.troubles import troubles_of
from quality_pipeline.records import Json
from quality_pipeline.reports.browsing import Filters, extent
from quality_pipeline.reports.charts import Series, chart, metric_series, series
from quality_pipeline.reports.crowding import crowding_hints, largest
from quality_pipeline.reports.overview import Overview, incidents_in, overview
from quality_pipeline.scoring.scorers.groundedness import METRICS
from quality_pipeline.web.conversation_rates import conversation_rates
from quality_pipeline.web.fixes import fixes_of
from quality_pipeline.web.links import filtered_link
from quality_pipeline.web.rendering import render
from quality_pipeline.web.requests import Actor, CurrentFilters, CurrentProject, Label
from quality_pipeline.web.routing import page_router

router = page_router()

_MARKS_A_DAY = 3
_MOST_CHARTS = 16
_HEADLINES = ("faithfulness", "answer_relevancy", "context_precision")
_OUTCOMES = {"graded": "ok", "skipped": "skipped", "errors": "error", "pending": "pending"}
_CHANGES = {"prompt_version": "prompt", "model": "model", "judge_version": "judge"}


@router.get("/")
def show(
    request: Request,
    project: CurrentProject,
    filters: CurrentFilters,
    actor: Actor,
    metric: Label = None,
) -> Response:
    span = extent(project, filters)
    found = overview(project, filters, span.days)
    marks = [*_marks(found.changes, filters)]
    return render(
        request,
        "overview",
        span=span,
        found=found,
        fixes=fixes_of(project, filters, span.days, actor),
        audit=latest_audit(project, filters.app),
        versions=largest(found.versions, "graded"),
        hints=crowding_hints(found.crowded),
        troubles=troubles_of(incidents_in(project, filters.app)),
        notices=unsent(project),
        marks=marks,
        others=[row for row in _of_turns(found) if row["scorer"] != GROUNDEDNESS],
        conversations=conversation_rates(found.metrics, filters, marks, metric),
        charts=_charts(found, filters, marks, metric),
    )


def _marks(changes: Sequence[Json], filters: Filters) -> Iterator[Json]:
    """Each day's largest changes, with where they were made unless the filter says so."""
    for day, rows in groupby(changes, lambda row: row["day"]):
        places = defaultdict(list)
        for row in rows:
            places[f"{_CHANGES[row['kind']]} {row['value']}"].append(row)
        labels = [what + _where(where, filters) for what, where in places.items()]
        if more := labels[_MARKS_A_DAY + 1 :]:
            labels[_MARKS_A_DAY:] = [f"and {len(more) + 1:,} more"]
        yield from ({"x": str(day), "label": label} for label in labels)


def _where(rows: Sequence[Json], filters: Filters) -> str:
    if len(rows) > _MARKS_A_DAY:
        return f" in {len(rows):,} apps"
    if filters.app and not rows[0]["surface"]:
        return ""
    return " in " + " and ".join(subject_name(row["app"], row["surface"]) for row in rows)


def _charts(
    found: Overview, filters: Filters, marks: Sequence[Json], first: str | None
) -> list[Json]:
    def turns(**chosen: str) -> Callable[[Json], str]:
        return lambda row: filtered_link(
            "/turns", filters._replace(first=row["day"], last=row["day"]), **chosen
        )

    def lines(metric: Json) -> list[Series]:
        return metric_series(found.metrics.days, metric, turns(order=metric["name"]))

    scores = [
        chart(_title(metric), "score", lines(metric), marks=marks, note=_note(metric))
        for metric in _charted(found, first)
    ]
    days = found.days
    volume = [series(name, days, name, turns(status=status)) for name, status in _OUTCOMES.items()]
    rates = [
        series("graded", days, "coverage", turns(status="ok"), count="answers"),
        series("refused", days, "refusal_rate", turns(status="refused"), count="answers"),
        series("no context", days, "no_context_rate", turns(status="no_context"), count="answers"),
    ]
    cost = [series("cost", days, "cost_usd", turns(order="cost"), count="costed_turns")]
    latency = [series(p, days, f"latency_{p}_ms", turns(order="latency")) for p in ("p50", "p95")]
    return [
        *scores,
        chart("Volume", "number", volume, bars=True, note="Turns, planning calls included"),
        chart("Coverage", "percent", rates, marks=marks, note="Shares of the answers"),
        chart("Cost", "usd", cost, bars=True, note="Of the turns whose cost is known"),
        chart("Latency", "duration", latency, marks=marks, note="Time to answer"),
    ]


def _of_turns(found: Overview) -> list[Json]:
    return [row for row in found.metrics.totals if row["level"] == "turn"]


def _charted(found: Overview, first: str | None) -> list[Json]:
    """The metrics that have scores: the chosen one, the headlines, the team's, and then risk."""
    scored = [row for row in _of_turns(found) if row["n"]]
    metrics = scored or [metric._asdict() for metric in METRICS if metric.name in _HEADLINES]
    places = {name: place for place, name in enumerate(_HEADLINES[::-1], 1)}
    places |= {"claim_risk": -1, "risk": -2}
    if any(_is_on_topic(metric) for metric in metrics):
        places["answer_relevancy"] = -3
    places[first or ""] = len(_HEADLINES) + 1
    return sorted(metrics, key=lambda metric: -places.get(metric["name"], 0))[:_MOST_CHARTS]


def _title(metric: Json) -> str:
    """A team's names are shown as they are spelt."""
    name: str = metric["name"]
    return shown_name(name, metric.get("version")).capitalize() if name in RESERVED else name


def _is_on_topic(metric: Json) -> bool:
    return is_on_topic(metric["name"], metric.get("version"))


def _note(metric: Json) -> str:
    meaning = shorten(metric["description"], 110, placeholder="…")
    if _is_on_topic(metric):
        meaning = ON_TOPIC_CAVEAT
    direction = "" if metric["higher_is_better"] else " Lower is better."
    return f"{meaning}{direction} The band is the 95% interval."
