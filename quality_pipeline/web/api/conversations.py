"""Conversations and tools."""

from typing import Annotated

from fastapi import APIRouter, Query

from quality_pipeline.extract.conversations.stored import find_conversation
from quality_pipeline.records import Json
from quality_pipeline.reports.browsing import extent, named_app, searched_days
from quality_pipeline.reports.conversations import list_conversations
from quality_pipeline.reports.dialogue import read_dialogue
from quality_pipeline.reports.tools import list_tools
from quality_pipeline.web.api.conversation_models import ListedConversation, Tool, WholeConversation
from quality_pipeline.web.api.models import Page, page_of
from quality_pipeline.web.api.ratings import naming_apps
from quality_pipeline.web.requests import (
    Actor,
    ConversationChoice,
    CurrentProject,
    Limit,
    ListFilters,
    Offset,
    ToolFilters,
)

router = APIRouter(prefix="/api", tags=["reading"])


@router.get("/conversations", response_model=Page[ListedConversation])
def conversations(
    project: CurrentProject,
    filters: ListFilters,
    choice: ConversationChoice,
    actor: Actor,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Json:
    """Conversations, worst first.

    The read is recorded in `body_access`.
    """
    days = searched_days(extent(project, filters), filters, choice.search)
    rows, total = list_conversations(project, filters, days, choice, actor, size=limit, skip=offset)
    return {"items": rows, "has_more": total > offset + limit}


@router.get("/conversations/{conversation_id:path}", response_model=WholeConversation)
def conversation(
    project: CurrentProject,
    actor: Actor,
    conversation_id: str,
    app: Annotated[str | None, Query(description="Blank for the one with no app.")] = None,
    odd_id: Annotated[
        str | None, Query(alias="id", description="For an id that a path cannot hold.")
    ] = None,
    limit: Annotated[int | None, Query(ge=1, le=100_000_000)] = None,
    offset: Offset = 0,
) -> Json:
    """One conversation, with its outcome and scores.

    Its `dialogue` holds all of its turns, unless there is a `limit`. The read is recorded in
    `body_access`.
    """
    with naming_apps():
        members = find_conversation(project, odd_id or conversation_id, named_app(app))
    return read_dialogue(project, members, actor, "conversation", size=limit, skip=offset)


@router.get("/tools", response_model=Page[Tool])
def tools(
    project: CurrentProject,
    filters: ToolFilters,
    actor: Actor,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Json:
    """Each tool's calls, errors and loops, with the most errors first.

    The read is recorded in `body_access`.
    """
    rows = list_tools(project, filters, extent(project, filters).days, actor)
    return page_of(rows[offset:], limit)
