"""The turns that deserve a look."""

from typing import Annotated, get_args
from urllib.parse import parse_qsl

from fastapi import Form, Request, Response

from quality_pipeline.metric_names import SIGNAL_METRICS
from quality_pipeline.records import InboxReason, Json
from quality_pipeline.triage.inbox import dismiss, list_inbox, with_words
from quality_pipeline.triage.turns import Place, find_turn
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS
from quality_pipeline.warehouse.project import Project
from quality_pipeline.web.actions import Done, Undo
from quality_pipeline.web.links import link, own_url, split_url
from quality_pipeline.web.listings import Neighbours, listed, neighbours
from quality_pipeline.web.rendering import render
from quality_pipeline.web.requests import (
    BLANK_IS_NONE,
    Actor,
    CurrentProject,
    FormText,
    Label,
    PageNumber,
)
from quality_pipeline.web.routing import page_router

# A conversation's reasons have a tab only while turns have them.
_OF_CONVERSATIONS = {*SIGNAL_METRICS, "unresolved"}

router = page_router()


@router.get("/inbox")
def show(
    request: Request,
    project: CurrentProject,
    actor: Actor,
    why: Annotated[InboxReason | None, BLANK_IS_NONE] = None,
    app: Label = None,
    dismissed: bool = False,
    page: PageNumber = 1,
) -> Response:
    counts: dict[str, int] = {}

    def fetch(size: int, skip: int) -> tuple[list[Json], int]:
        inbox = list_inbox(project, why=why, app=app, dismissed=dismissed, size=size, skip=skip)
        counts.update(inbox.counts)
        return inbox.items, counts.get(why or "all", 0)

    found = listed(request, page, fetch)
    found = found._replace(rows=with_words(project, found.rows, actor))
    has_turns = bool(counts or project.open(EXTRACTED_TURNS).files())
    return render(
        request,
        "inbox",
        found=found,
        counts=counts,
        tabs=[
            r for r in get_args(InboxReason) if r in (why, *counts) or r not in _OF_CONVERSATIONS
        ],
        why=why,
        dismissed=dismissed,
        has_turns=has_turns,
    )


def inbox_neighbours(
    request: Request, project: Project, place: Place, url: str
) -> Neighbours | None:
    """A turn's place in the inbox at `url`, also for someone who has not opened that list."""
    asked = split_url(url)[1]

    def fetch(size: int, skip: int) -> tuple[list[Json], int]:
        items, counts = list_inbox(
            project,
            why=asked.get("why"),
            app=asked.get("app"),
            dismissed=asked.get("dismissed") == "true",
            size=size,
            skip=skip,
        )
        return items, counts.get(asked.get("why", "all"), 0)

    return neighbours(request, place.turn_key, url, fetch)


@router.post("/actions/dismiss")
def dismiss_turn(
    project: CurrentProject,
    actor: Actor,
    turn_id: FormText,
    app: FormText = "",
    undo: Annotated[bool, Form()] = False,
    view: FormText = "",
    onward: FormText = "",
) -> Response:
    """`onward` is the page to go on to. Without it, the person stays where they are."""
    dismiss(project, find_turn(project, turn_id, app), actor, undo=undo)
    return Done(
        f"Turn {turn_id} is {'back in the inbox' if undo else 'dismissed'}.",
        own_url(onward) or link("/inbox", dict(parse_qsl(view))),
        stay=not onward,
        undo=Undo("/actions/dismiss", {"turn_id": turn_id, "app": app, "undo": not undo}),
    )
