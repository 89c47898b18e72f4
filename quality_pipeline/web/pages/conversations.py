"""The list of conversations, and one of them as a chat."""

from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Query, Request, Response

from quality_pipeline.errors import AmbiguousIdError
from quality_pipeline.extract.conversations.stored import find_conversation
from quality_pipeline.metric_names import OUTCOME_METRICS, SIGNAL_METRICS
from quality_pipeline.records import Json
from quality_pipeline.reports.browsing import extent, named_app, searched_days
from quality_pipeline.reports.conversations import WORST_MEANS, list_conversations, record_listing
from quality_pipeline.reports.dialogue import dialogue_length, rank_of, read_dialogue
from quality_pipeline.reports.metrics import metrics_at
from quality_pipeline.scoring.metrics import project_metrics
from quality_pipeline.web.links import conversation_url
from quality_pipeline.web.listings import listed, neighbours
from quality_pipeline.web.paging import Paging
from quality_pipeline.web.rendering import choose_app, render
from quality_pipeline.web.requests import (
    Actor,
    ConversationChoice,
    CurrentProject,
    Label,
    ListFilters,
    PageNumber,
)
from quality_pipeline.web.routing import page_router

TURNS_A_PAGE = 100

_HAVE_A_FIELD = (*SIGNAL_METRICS, *OUTCOME_METRICS.values())

router = page_router()


@router.get("/conversations")
def show_list(
    request: Request,
    project: CurrentProject,
    filters: ListFilters,
    choice: ConversationChoice,
    actor: Actor,
    page: PageNumber = 1,
) -> Response:
    span = extent(project, filters)
    days = searched_days(span, filters, choice.search)

    def fetch(size: int, skip: int) -> tuple[list[Json], int]:
        return list_conversations(project, filters, days, choice, None, size=size, skip=skip)

    found = listed(request, page, fetch)
    record_listing(project, actor, found.rows)
    metrics = metrics_at(project, "conversation").items()
    return render(
        request,
        "conversations",
        span=span,
        found=found,
        every_day=days is None,
        shown=choice.shown_metric(filters),
        metrics={
            name: m for name, m in metrics if name == choice.order or name not in _HAVE_A_FIELD
        },
        outcomes=OUTCOME_METRICS,
        worst_means=WORST_MEANS if choice.order == "worst" else None,
    )


@router.get("/conversations/{conversation_id:path}")
def show(
    request: Request,
    project: CurrentProject,
    actor: Actor,
    conversation_id: str,
    app: str | None = None,
    listed_in: Annotated[str | None, Query(alias="list")] = None,
    turn: Label = None,
    page: PageNumber = 1,
) -> Response:
    """With the key of a `turn`, it shows the page that holds it."""
    name = request.query_params.get("id", conversation_id)
    try:
        members = find_conversation(project, name, named_app(app))
    except AmbiguousIdError as error:
        return choose_app(request, error)
    if turn and (rank := rank_of(members, turn)) is not None:
        page = rank // TURNS_A_PAGE + 1
    paging = Paging(page, TURNS_A_PAGE).of(dialogue_length(members))
    whole = read_dialogue(project, members, actor, "dashboard", size=paging.size, skip=paging.skip)
    on_page = {row["turn_key"] for row in whole["dialogue"]}

    def url(**where: Any) -> str:
        return conversation_url(name, whole["app"] or "", listed_in, **where)

    return render(
        request,
        "conversation",
        whole=whole,
        paging=paging,
        page_url=lambda number: url(page=number),
        jump_to=lambda key: f"#turn-{key}" if key in on_page else url(turn=key),
        asks_for_outcomes=project.settings.conversations.outcomes,
        promote_url="/conversations/promote?" + urlencode({"id": name, "app": whole["app"] or ""}),
        metrics=project_metrics(project) if whole["scores"] else {},
        around=neighbours(request, whole["conversation_key"], listed_in),
    )
