"""The list of turns, as a page and as CSV."""

import io
from typing import Annotated

from fastapi import Request, Response

from quality_pipeline.insights.topics.records import find_topic, stored_topics
from quality_pipeline.records import Json
from quality_pipeline.reports.browsing import (
    Status,
    extent,
    is_of_conversations,
    searched_days,
    shown_metric,
)
from quality_pipeline.reports.metrics import metrics_at
from quality_pipeline.reports.search import Snippet, snippet
from quality_pipeline.reports.turn_list import SEARCHED, list_turns
from quality_pipeline.spreadsheets import write_csv
from quality_pipeline.web.links import link
from quality_pipeline.web.listings import listed
from quality_pipeline.web.rendering import render, see_other
from quality_pipeline.web.requests import (
    BLANK_IS_NONE,
    Actor,
    CurrentProject,
    Label,
    PageNumber,
    TurnFilters,
)
from quality_pipeline.web.routing import page_router

EXPORTED_TURNS = 10_000

_EXPORTED = (
    *("turn_id", "app", "surface", "model", "prompt_version", "time", "rating", "latency_ms"),
    *("cost_usd", "reason", "faithfulness", "answer_relevancy", "context_precision", "risk"),
    *("has_dispute", "judge_status", "question_preview", "question", "answer", "claim_risk"),
)

ChosenStatus = Annotated[Status | None, BLANK_IS_NONE]

router = page_router()


@router.get("/turns")
def show(
    request: Request,
    project: CurrentProject,
    filters: TurnFilters,
    actor: Actor,
    q: Label = None,
    status: ChosenStatus = None,
    order: str = "risk",
    page: PageNumber = 1,
) -> Response:
    if is_of_conversations(project, shown_metric(filters, order)):
        return see_other(link("/conversations", request.query_params))
    span, search = extent(project, filters), (q or "").strip() or None
    days = searched_days(span, filters, search)

    def fetch(size: int, skip: int) -> tuple[list[Json], int]:
        return list_turns(
            project,
            filters,
            days,
            None,
            search=search,
            status=status,
            order=order,
            size=size,
            skip=skip,
            with_text=search is not None,
        )

    found = listed(request, page, fetch)
    project.record_access(actor, "turn list", [(row["app"], row["turn_id"]) for row in found.rows])
    return render(
        request,
        "turns",
        span=span,
        found=found,
        snippets=[_snippet(search, row) for row in found.rows],
        order=order,
        shown=shown_metric(filters, order),
        metrics=metrics_at(project, "turn"),
        every_day=days is None,
        exported=EXPORTED_TURNS,
        chips={} if filters.topic is None else {"topic": find_topic(project, filters.topic).name},
    )


@router.get("/turns.csv")
def export(
    project: CurrentProject,
    filters: TurnFilters,
    actor: Actor,
    q: Label = None,
    status: ChosenStatus = None,
    order: str = "risk",
) -> Response:
    search = (q or "").strip() or None
    rows, _ = list_turns(
        project,
        filters,
        searched_days(extent(project, filters), filters, search),
        actor,
        search=search,
        status=status,
        order=order,
        size=EXPORTED_TURNS,
        with_text=True,
    )
    chosen = ("metric", "value", "explanation") if shown_metric(filters, order) else ()
    names = {topic_id: topic.name for topic_id, topic in stored_topics(project).items()}
    rows = [row | {"topic": names.get(row["topic_id"])} for row in rows]
    columns = (*_EXPORTED, *chosen, "topic_id", "topic", "cause")
    write_csv(file := io.StringIO(newline=""), rows, columns)
    attachment = {"Content-Disposition": 'attachment; filename="turns.csv"'}
    return Response(file.getvalue().encode("utf-8-sig"), 200, attachment, "text/csv")


def _snippet(search: str | None, row: Json) -> Snippet | None:
    return snippet(search, {name: row[name] for name in SEARCHED}) if search else None
