"""The documents that retrieval finds, and one of them."""

from fastapi import Request, Response

from quality_pipeline.records import NO_VALUE, Json
from quality_pipeline.reports.browsing import Filters, extent
from quality_pipeline.reports.overview import is_worked_out
from quality_pipeline.reports.sources import list_sources, source_detail
from quality_pipeline.warehouse.project import Project
from quality_pipeline.web.links import source_url
from quality_pipeline.web.paging import Paging
from quality_pipeline.web.rendering import render
from quality_pipeline.web.requests import (
    Actor,
    CurrentFilters,
    CurrentProject,
    Label,
    PageNumber,
    SourceMark,
)
from quality_pipeline.web.routing import page_router
from quality_pipeline.web.volumes import USUAL, Mark, day_charts, volume_chart

PAGE_SIZE = 50

_MARKS = ("harmful", "noise")

router = page_router()


@router.get("/sources")
def show(
    request: Request,
    project: CurrentProject,
    filters: CurrentFilters,
    actor: Actor,
    source: Label = None,
    name: Label = None,
    only: SourceMark = None,
    page: PageNumber = 1,
) -> Response:
    """A source's name is any text, so it stands in the query and not in the path."""
    if source is not None:
        return _show_one(request, project, filters, actor, source)
    span = extent(project, filters)
    scope = filters.on(span.days)

    def mark(row: Json) -> Mark:
        kind = next((kind for kind in _MARKS if row[f"is_{kind}"]), USUAL)
        url = source_url(row["source"], scope._replace(app=row["app"] or NO_VALUE))
        return Mark(row["source"], kind, url)

    rows = list_sources(project, filters, span.days)
    named = [row for row in rows if _is_named(row, name)]
    kinds = {"all": named} | {kind: [row for row in named if row[f"is_{kind}"]] for kind in _MARKS}
    chosen = kinds[only or "all"]
    paging = Paging(page, PAGE_SIZE).of(len(chosen))
    return render(
        request,
        "sources",
        span=span,
        scope=scope,
        counts={kind: len(found) for kind, found in kinds.items()},
        sources=chosen[paging.rows],
        has_apps=len({row["app"] for row in rows}) > 1,
        paging=paging,
        is_worked_out=is_worked_out(project, span.days),
        charts=[volume_chart(named, "answers", "source", mark)],
    )


def _is_named(row: Json, part: str | None) -> bool:
    return (part or "").strip().casefold() in row["source"].casefold()


def _show_one(
    request: Request, project: Project, filters: Filters, actor: str, source: str
) -> Response:
    span = extent(project, filters)
    row = source_detail(project, source, filters, span.days, actor)
    scope = filters.on(span.days)._replace(source=source, app=row["app"] or NO_VALUE)
    charts = day_charts(row["days"], scope._replace(source_was="retrieved"))
    return render(request, "source", span=span, scope=scope, row=row, charts=charts)
