"""The report to send, as a download."""

from typing import Annotated, Literal

from fastapi import Query, Response

from quality_pipeline.reports.document.build import WORST_ANSWERS, build_document
from quality_pipeline.reports.document.html import as_html
from quality_pipeline.reports.document.markdown import as_markdown
from quality_pipeline.web.requests import Actor, CurrentFilters, CurrentProject
from quality_pipeline.web.routing import page_router

router = page_router()

_FORMATS = {"html": (as_html, "html"), "markdown": (as_markdown, "md")}


@router.get("/report")
def download(
    project: CurrentProject,
    filters: CurrentFilters,
    actor: Actor,
    form: Annotated[Literal["html", "markdown"], Query(alias="format")] = "html",
    words: Literal["none", "topic_names", "quotes"] = "none",
) -> Response:
    quotes = WORST_ANSWERS if words == "quotes" else 0
    document = build_document(project, filters, actor, quotes=quotes, topic_names=words != "none")
    write, ending = _FORMATS[form]
    attachment = {"Content-Disposition": f'attachment; filename="{document.name}.{ending}"'}
    return Response(write(document), 200, attachment, f"text/{form}")
