"""Open incidents, then each figure over time."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from fastapi import Request, Response

from quality_pipeline.monitor.firings import subject_name
from quality_pipeline.monitor.notifiers import unsent
from quality_pipeline.monitor.troubles import troubles_of
from quality_pipeline.records import Json
from quality_pipeline.reports.browsing import Filters, extent
from quality_pipeline.reports.crowding import crowding_hints, largest
from quality_pipeline.reports.overview import Overview, incidents_in, overview
from quality_pipeline.web.charts import chart, series
from quality_pipeline.web.links import filtered_link
from quality_pipeline.web.rendering import render
from quality_pipeline.web.requests import CurrentFilters, CurrentProject
from quality_pipeline.web.routing import page_router

router = page_router()

_MARKS_A_DAY = 3
_METRICS = {
    "faithfulness": "Claims that the contexts support",
    "answer_relevancy": "How far answers address the question",
    "context_precision": "Whether useful contexts come first",
}
_OUTCOMES = {"graded": "ok", "skipped": "skipped", "errors": "error", "pending": "pending"}
_CHANGES = {"prompt_version": "prompt", "model": "model", "judge_version": "judge"}


@router.get("/")
def show(request: Request, project: CurrentProject, filters: CurrentFilters) -> Response:
    span = extent(project, filters)
    found = overview(project, filters, span.days)
    marks = [*_marks(found.changes, filters)]
    return render(
        request,
        "overview",
        span=span,
        found=found,
        versions=largest(found.versions, "graded"),
        hints=crowding_hints(found.crowded),
        troubles=troubles_of(incidents_in(project, filters.app)),
        notices=unsent(project),
        marks=marks,
        charts=_charts(found, filters, marks),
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


def _charts(found: Overview, filters: Filters, marks: Sequence[Json]) -> list[Json]:
    def turns(**chosen: str) -> Callable[[Json], str]:
        return lambda row: filtered_link(
            "/turns", filters._replace(first=row["day"], last=row["day"]), **chosen
        )

    judges = dict.fromkeys(row["judge_version"] for row in found.scores)
    scores = [
        chart(
            metric.replace("_", " ").capitalize(),
            "score",
            [
                series(
                    judge,
                    [row for row in found.scores if row["judge_version"] == judge],
                    metric,
                    turns(order=metric),
                    count="answer_relevancy_n" if metric == "answer_relevancy" else "graded",
                )
                for judge in judges
            ],
            marks=marks,
            note=f"{note}, with the 95% interval",
        )
        for metric, note in _METRICS.items()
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
