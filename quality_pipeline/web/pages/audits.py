"""Audits: their results, and the forms that start one or draw more."""

from datetime import date
from typing import Annotated, Literal

from fastapi import Form, Request, Response

from quality_pipeline.insights.audits import words
from quality_pipeline.insights.audits.drawing import DEFAULT_SIZE, draw_more, start_audit
from quality_pipeline.insights.audits.records import drawn_turns, find_audit, list_audits
from quality_pipeline.insights.audits.results import audit_result
from quality_pipeline.insights.audits.sheets import sheet_of
from quality_pipeline.reports.browsing import Filters, extent
from quality_pipeline.web.actions import Done
from quality_pipeline.web.links import audit_url
from quality_pipeline.web.pages.audit_queue import may_choose_name
from quality_pipeline.web.paging import Paging
from quality_pipeline.web.rendering import render
from quality_pipeline.web.requests import (
    BLANK_IS_NONE,
    Actor,
    CurrentFilters,
    CurrentProject,
    FormText,
    PageNumber,
)
from quality_pipeline.web.routing import page_router

FormDay = Annotated[date | None, BLANK_IS_NONE]
FormSize = Annotated[int, Form(ge=1)]

router = page_router()

_PAGE_SIZE = 20
_SHEET_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


@router.get("/audits")
def show_all(
    request: Request, project: CurrentProject, filters: CurrentFilters, page: PageNumber = 1
) -> Response:
    """The filters fill in the form for a new audit."""
    audits = list_audits(project)
    paging = Paging(page, _PAGE_SIZE).of(len(audits))
    return render(
        request,
        "audits",
        results=[audit_result(project, audit) for audit in audits[paging.rows]],
        paging=paging,
        span=extent(project, filters),
        size=DEFAULT_SIZE,
    )


@router.get("/audits/{audit_id}")
def show(request: Request, project: CurrentProject, actor: Actor, audit_id: int) -> Response:
    result = audit_result(project, find_audit(project, audit_id))
    return render(
        request,
        "audit",
        audit=result,
        halving=words.halving(result),
        actor=actor,
        may_choose_name=may_choose_name(request),
    )


@router.get("/audits/{audit_id}/sheet.{kind}")
def download(
    project: CurrentProject, actor: Actor, audit_id: int, kind: Literal["csv", "xlsx"]
) -> Response:
    sheet = sheet_of(project, drawn_turns(project, find_audit(project, audit_id)), kind, actor)
    named = {"Content-Disposition": f'attachment; filename="audit-{audit_id}.{kind}"'}
    return Response(sheet, media_type=_SHEET_TYPES[kind], headers=named)


@router.post("/actions/start-audit")
def start(
    project: CurrentProject,
    actor: Actor,
    size: FormSize,
    first: Annotated[FormDay, Form(alias="from")] = None,
    last: Annotated[FormDay, Form(alias="to")] = None,
    app: FormText = "",
    surface: FormText = "",
    model: FormText = "",
    prompt_version: FormText = "",
) -> Response:
    filters = Filters(
        first, last, app or None, surface or None, model or None, prompt_version or None
    )
    audit = start_audit(project, extent(project, filters).days, filters.labels, size, actor)
    return Done(f"Drew {audit.size:,} of {words.scope(audit)}.", audit_url(audit.audit_id))


@router.post("/actions/draw-more")
def more(project: CurrentProject, audit_id: Annotated[int, Form()], size: FormSize) -> Response:
    before = find_audit(project, audit_id)
    added = draw_more(project, before, size).size - before.size
    return Done(f"Drew {added:,} more.", audit_url(audit_id))
