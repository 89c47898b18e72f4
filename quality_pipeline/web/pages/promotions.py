"""The draft of a turn's or a conversation's fixture, and its promotion."""

from typing import Annotated, get_args
from urllib.parse import urlencode

from fastapi import Form, Query, Request, Response

from quality_pipeline.evals.fixtures import Shelf
from quality_pipeline.evals.suite import Variant
from quality_pipeline.records import Json
from quality_pipeline.reports.spelling import plural
from quality_pipeline.text.redaction import CODE_NAME
from quality_pipeline.triage.conversation_drafts import usual_shelf
from quality_pipeline.triage.conversations import conversation_place, replay_conversation
from quality_pipeline.triage.promotion import promote, review, save_draft, standing_promotion
from quality_pipeline.triage.replay import ignored_in
from quality_pipeline.triage.saved_drafts import (
    Edited,
    draft_version,
    edit_draft,
    open_draft,
    saved_draft,
)
from quality_pipeline.triage.turns import Place, find_turn
from quality_pipeline.warehouse.project import Project
from quality_pipeline.web.actions import Done, Undo
from quality_pipeline.web.links import link
from quality_pipeline.web.pages.replays import loop_panel
from quality_pipeline.web.rendering import render, see_other
from quality_pipeline.web.requests import Actor, CurrentProject, FormText, Label
from quality_pipeline.web.routing import page_router

router = page_router()


@router.get("/promote")
def show_draft(
    request: Request,
    project: CurrentProject,
    actor: Actor,
    turn_id: str,
    to: Shelf,
    app: str = "",
    replay_id: Label = None,
) -> Response:
    """The names to hide come from the saved draft, so that they are in no URL."""
    return _draft_page(request, project, actor, find_turn(project, turn_id, app), to, replay_id)


@router.get("/conversations/promote")
def show_conversations_draft(
    request: Request,
    project: CurrentProject,
    actor: Actor,
    name: Annotated[str, Query(alias="id")],
    app: str | None = None,
    to: Shelf | None = None,
    replay_id: Label = None,
) -> Response:
    place = conversation_place(project, name, app)
    drafted = loop_panel(project, place)["drafted"]
    shelf = to or next(iter(drafted), None) or usual_shelf(project, place, actor)
    return _draft_page(request, project, actor, place, shelf, replay_id)


@router.post("/actions/replay-conversation")
def replay_whole(
    project: CurrentProject,
    actor: Actor,
    conversation_id: FormText,
    to: Annotated[Shelf, Form()],
    app: FormText = "",
    model: FormText = "",
    prompt_version: FormText = "",
) -> Response:
    variant = Variant(model.strip() or None, prompt_version.strip() or None)
    place = conversation_place(project, conversation_id, app)
    row = replay_conversation(project, place, actor, variant)
    said = " ".join(["Replayed.", *ignored_in(row, variant)])
    return Done(said, _draft_url(place, to, row["replay_id"]))


def _draft_url(place: Place, to: Shelf, replay_id: str) -> str:
    if place.level == "turn":
        return link("/promote", _draft_key(place, to, replay_id))
    url = link("/conversations/promote", id=place.turn_id, to=to, replay_id=replay_id)
    return f"{url}&{urlencode({'app': place.app or ''})}"  # a blank one says that it has none


def _draft_key(place: Place, to: Shelf, replay_id: str) -> Json:
    """The fields by which a form names its draft."""
    named = {f"{place.level}_id": place.turn_id, "app": place.app or ""}
    return named | {"to": to, "replay_id": replay_id}


def _draft_page(
    request: Request, project: Project, actor: str, place: Place, to: Shelf, replay_id: str | None
) -> Response:
    if promotion := standing_promotion(project, place.turn_key):
        return render(request, "promote", place=place, promotion=promotion)
    saved = saved_draft(project, place.turn_key, to)
    edited = open_draft(project, place, to, actor, replay_id)
    used = {*CODE_NAME.findall(edited.text)}
    return render(
        request,
        "promote",
        place=place,
        edited=edited,
        saved=saved,
        key=_draft_key(place, to, edited.draft.replay_id) | {"version": draft_version(saved)},
        other_shelves={
            s: _draft_url(place, s, edited.draft.replay_id) for s in get_args(Shelf) if s != to
        },
        panel=loop_panel(project, place),
        review=review(edited),
        code_names=[pair for pair in edited.draft.redactor.originals if pair.code_name in used],
        dataset=project.settings.promote.langfuse_dataset,
    )


@router.post("/actions/promote")
def promote_turn(
    project: CurrentProject,
    actor: Actor,
    to: Annotated[Shelf, Form()],
    turn_id: FormText = "",
    conversation_id: FormText = "",
    app: FormText = "",
    replay_id: FormText = "",
    hide: FormText = "",
    keep: FormText = "",
    write: Annotated[bool, Form()] = False,
    text: FormText = "",
    shown: FormText = "",
    afresh: Annotated[bool, Form()] = False,
    version: FormText = "",
) -> Response:
    """Hides the names in the text, and then writes the fixture or saves the draft."""
    find = conversation_place if conversation_id else find_turn
    place = find(project, conversation_id or turn_id, app)
    opened = open_draft(project, place, to, actor, replay_id or None)
    key = _draft_key(place, to, opened.draft.replay_id)
    url = _draft_url(place, to, opened.draft.replay_id)
    if not (write or version or text or hide or keep):
        return see_other(url)
    text = text if text or write else opened.text
    edited = edit_draft(
        project, opened, actor, text, hide=[hide], keep=keep.splitlines(), shown=[shown]
    )
    hidden = f", with {plural(len(names), 'name')} hidden" if (names := edited.draft.hide) else ""
    if write:
        path = promote(project, edited.draft, actor, edited.text, version)["path"]
        said = f"The {place.level} is now {path}{hidden}. {review(edited).warning or ''}"
        return Done(said.strip(), f"/fixtures/{place.turn_key}")
    if not afresh:
        save_draft(project, edited, actor, version)
        return Done(f"Saved the draft{hidden}.", url)
    save_draft(project, Edited(edited.draft, edited.draft.text), actor, version)
    now = draft_version(saved_draft(project, place.turn_key, to))
    undo = Undo("/actions/promote", key | {"text": edited.text, "keep": keep, "version": now})
    return Done("Discarded your edits.", url, undo=undo)
