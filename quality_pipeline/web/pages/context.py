"""Context quality."""

import polars as pl
from fastapi import Request, Response

from quality_pipeline.context.history import pooled, stored_days
from quality_pipeline.records import NO_VALUE, Json
from quality_pipeline.reports.browsing import DEFAULT_DAYS, named_app
from quality_pipeline.reports.charts import chart, series
from quality_pipeline.reports.crowding import MOST_VALUES, largest
from quality_pipeline.warehouse.catalogue import CONTEXT_QUALITY
from quality_pipeline.warehouse.project import Project
from quality_pipeline.web.links import link
from quality_pipeline.web.rendering import render
from quality_pipeline.web.requests import CurrentFilters, CurrentProject
from quality_pipeline.web.routing import page_router

router = page_router()


@router.get("/context")
def show(request: Request, project: CurrentProject, filters: CurrentFilters) -> Response:
    app = named_app(filters.app)
    stored = stored_days(project, filters.first, filters.last, app, DEFAULT_DAYS)
    # An unlabelled day scores 0 by definition, which on a chart would read as a collapse.
    days = [
        d | {"score": d["score"] if d["labelled_samples"] else None} for d in pooled(stored, "day")
    ]

    def url(day: Json) -> str:
        return link("/context", {"from": day["day"], "to": day["day"]}, app=filters.app)

    labelled = {"recall": "evidence_recall", "irrelevant tokens": "irrelevant_token_ratio"}
    charts = [
        chart(
            "Score",
            "score",
            [series("score", days, "score", url, count="samples")],
            note="Of the days that have labelled samples",
        ),
        chart(
            "Evidence",
            "percent",
            [
                series(name, days, key, url, count="labelled_samples")
                for name, key in labelled.items()
            ],
            note="Of the labelled samples",
        ),
    ]
    planners = pooled(stored, "app", "planner_version")
    return render(
        request,
        "context",
        summary=next(iter(pooled(stored)), None),
        planners=largest(planners, "samples"),
        planner_count=len(planners),
        held=_held(project),
        charts=charts,
        field=project.settings.context.field,
    )


def _held(project: Project) -> Json | None:
    """The first and last day with samples, and the largest apps, whatever the filters."""
    apps = (
        project.open(CONTEXT_QUALITY)
        .scan()
        .group_by(pl.col("app").fill_null(NO_VALUE))
        .agg(pl.sum("samples"), first=pl.min("day"), last=pl.max("day"))
        .sort("app")
        .collect()
    )
    if apps.is_empty():
        return None
    names = [row["app"] for row in largest(apps.to_dicts(), "samples", MOST_VALUES)]
    choices = {"app": [] if names == [NO_VALUE] else names}
    return {"first": apps["first"].min(), "last": apps["last"].max(), "choices": choices}
