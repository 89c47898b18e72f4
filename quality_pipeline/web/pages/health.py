"""Sources, records set aside, the backlog, notices and spend."""

from fastapi import Request, Response

from quality_pipeline.reports.status import (
    build_status,
    count_rejections,
    rejections,
    sources_and_spend,
)
from quality_pipeline.web.paging import Paging
from quality_pipeline.web.rendering import render
from quality_pipeline.web.requests import CurrentProject, Label, PageNumber
from quality_pipeline.web.routing import page_router

PAGE_SIZE = 100

router = page_router()


@router.get("/health")
def show(request: Request, project: CurrentProject) -> Response:
    sections = build_status(project) | sources_and_spend(project)
    return render(request, "health", **sections | {"summary": sections["summary"][0]})


@router.get("/health/set-aside")
def show_set_aside(
    request: Request, project: CurrentProject, source: Label = None, page: PageNumber = 1
) -> Response:
    paging = Paging(page, PAGE_SIZE).of(count_rejections(project, source))
    rows = rejections(project, source, paging.size, paging.skip)
    return render(request, "set_aside", rejected=rows, paging=paging, source=source)
