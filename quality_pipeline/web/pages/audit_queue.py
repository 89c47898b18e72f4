"""An audit's answers, one at a time, with nothing of the judge's or another reviewer's verdict."""

from functools import partial
from typing import Annotated

from fastapi import Form, Request, Response

from quality_pipeline.insights.audits.queues import queue_of
from quality_pipeline.insights.audits.records import (
    Label,
    find_audit,
    reviewer_name,
    save_labels,
    withdraw_label,
)
from quality_pipeline.insights.audits.texts import read_drawn
from quality_pipeline.web.actions import Done, Undo
from quality_pipeline.web.links import audit_url, link
from quality_pipeline.web.rendering import render
from quality_pipeline.web.requests import BLANK_IS_NONE, Actor, CurrentProject, FormText
from quality_pipeline.web.routing import page_router

router = page_router()

_WORDS = {True: "has an unsupported claim", False: "is supported", None: "has no label of yours"}


def may_choose_name(request: Request) -> bool:
    """With no sign-in, or a token that has no name, nothing else tells two reviewers apart."""
    return getattr(request.state, "actor", None) == getattr(request.state, "role", None)


@router.get("/audits/{audit_id}/queue")
def show(
    request: Request,
    project: CurrentProject,
    actor: Actor,
    audit_id: int,
    reviewer: str = "",
    second: bool = False,
    number: int | None = None,
) -> Response:
    """With no `number`, it opens at the first answer that waits."""
    name = _reviewer(request, actor, reviewer)
    queue = queue_of(project, find_audit(project, audit_id), name, is_second=second)
    number = queue.after(0) if number is None else number
    drawn = [] if number is None else [queue.turn(number)]
    return render(
        request,
        "audit_queue",
        audit_id=audit_id,
        queue=queue,
        number=number,
        turn=next(iter(read_drawn(project, drawn, actor, "audit").values()), None),
        reviewer=name,
        second=second,
        url_of=partial(_queue_url, audit_id, name, second),
    )


@router.post("/actions/label-answer")
def label(
    request: Request,
    project: CurrentProject,
    actor: Actor,
    audit_id: Annotated[int, Form()],
    number: Annotated[int, Form()],
    hallucinated: Annotated[bool | None, BLANK_IS_NONE, Form()] = None,
    reviewer: FormText = "",
    second: Annotated[bool, Form()] = False,
    is_undo: Annotated[bool, Form()] = False,
) -> Response:
    """A blank `hallucinated` withdraws the reviewer's label."""
    name = _reviewer(request, actor, reviewer)
    queue = queue_of(project, find_audit(project, audit_id), name, is_second=second)
    turn = queue.turn(number)
    if hallucinated is None:
        withdraw_label(project, turn, name)
    else:
        save_labels(project, [turn], [Label(number, name, hallucinated)])
    message = f"Answer {number} {_WORDS[hallucinated]}."
    if is_undo:
        return Done(message, _queue_url(audit_id, name, second, number))
    onward = queue.after(number)
    again = {"audit_id": audit_id, "number": number, "reviewer": name, "second": second}
    result = link(audit_url(audit_id), reviewer=name)
    return Done(
        message,
        _queue_url(audit_id, name, second, onward) if onward else result,
        undo=Undo(
            request.url.path, again | {"hallucinated": queue.own.get(number), "is_undo": True}
        ),
    )


def _reviewer(request: Request, actor: str, typed: str) -> str:
    return reviewer_name(typed) if typed.strip() and may_choose_name(request) else actor


def _queue_url(audit_id: int, reviewer: str, second: bool, number: int | None) -> str:
    path = f"{audit_url(audit_id)}/queue"
    return link(path, reviewer=reviewer, second="true" if second else None, number=number)
