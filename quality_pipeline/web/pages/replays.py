"""A replay beside its original, and the preview of a promotion."""

from typing import Annotated, get_args

from fastapi import Form, Request, Response

from quality_pipeline.evals.fixtures import Shelf
from quality_pipeline.evals.suite import Variant
from quality_pipeline.records import Json
from quality_pipeline.text.redaction import CODE_NAME
from quality_pipeline.triage.differences import differences
from quality_pipeline.triage.promotion import promote, review, save_draft, standing_promotion
from quality_pipeline.triage.replay import find_replay, ignored_in, replay, replays_of
from quality_pipeline.triage.saved_drafts import (
    Edited,
    draft_version,
    edit_draft,
    open_draft,
    saved_draft,
)
from quality_pipeline.triage.turns import Place, find_turn, read_turn
from quality_pipeline.warehouse.project import Project
from quality_pipeline.web.actions import Done, Undo
from quality_pipeline.web.links import link
from quality_pipeline.web.rendering import render, see_other
from quality_pipeline.web.requests import Actor, CurrentProject, FormText, Label
from quality_pipeline.web.routing import page_router
from quality_pipeline.web.spelling import plural

router = page_router()


def loop_panel(project: Project, place: Place) -> Json:
    """What `loop_panel.html` shows."""
    settings = project.settings.replay
    target = settings.apps.get(place.app or "", settings.target)
    prompts = (target or {}).get("prompts")
    return {
        "can_replay": target is not None,
        "prompt_versions": [*prompts] if isinstance(prompts, dict) else [],
        "replays": replays_of(project, place),
        "default_version": (target or {}).get("prompt_version"),
        "promotion": standing_promotion(project, place.turn_key),
        "drafted": [
            shelf
            for shelf in get_args(Shelf)
            if (saved_draft(project, place.turn_key, shelf) or {}).get("text") is not None
        ],
    }


@router.post("/actions/replay")
def replay_turn(
    project: CurrentProject,
    actor: Actor,
    turn_id: FormText,
    app: FormText = "",
    model: FormText = "",
    prompt_version: FormText = "",
    temperature: Annotated[float | None, Form()] = None,
    question: FormText = "",
) -> Response:
    variant = Variant(model.strip() or None, prompt_version.strip() or None, temperature)
    place = find_turn(project, turn_id, app)
    row = replay(project, place, actor, variant, question)
    said = " ".join(["Replayed.", *ignored_in(row, variant)])
    return Done(said, link(f"/replays/{row['replay_id']}", turn_id=turn_id, app=app))


@router.get("/replays/{replay_id}")
def show_replay(
    request: Request,
    project: CurrentProject,
    actor: Actor,
    replay_id: str,
    turn_id: str,
    app: str = "",
) -> Response:
    place = find_turn(project, turn_id, app)
    row = find_replay(project, place, replay_id)
    turn, score, others = read_turn(project, place, actor, "replay")
    return render(
        request,
        "replay",
        turn=turn,
        original=turn | (score or {"judge_status": "pending"}),
        original_scores={found["metric"]: found for found in others},
        replay=row,
        marked=differences(turn["answer"] or "", row["answer"]),
        panel=loop_panel(project, place),
    )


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
    place = find_turn(project, turn_id, app)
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
        version=draft_version(saved),
        review=review(edited),
        code_names=[pair for pair in edited.draft.redactor.originals if pair.code_name in used],
        dataset=project.settings.promote.langfuse_dataset,
    )


@router.post("/actions/promote")
def promote_turn(
    project: CurrentProject,
    actor: Actor,
    turn_id: FormText,
    to: Annotated[Shelf, Form()],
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
    place = find_turn(project, turn_id, app)
    opened = open_draft(project, place, to, actor, replay_id or None)
    key = {"turn_id": turn_id, "app": app, "to": to, "replay_id": opened.draft.replay_id}
    if not (write or version or text or hide or keep):
        return see_other(link("/promote", key))
    text = text if text or write else opened.text
    edited = edit_draft(
        project, opened, actor, text, hide=[hide], keep=keep.splitlines(), shown=[shown]
    )
    hidden = f", with {plural(len(names), 'name')} hidden" if (names := edited.draft.hide) else ""
    if write:
        path = promote(project, edited.draft, actor, edited.text, version)["path"]
        said = f"The turn is now {path}{hidden}. {review(edited).warning or ''}"
        return Done(said.strip(), f"/fixtures/{place.turn_key}")
    if not afresh:
        save_draft(project, edited, actor, version)
        return Done(f"Saved the draft{hidden}.", link("/promote", key))
    save_draft(project, Edited(edited.draft, edited.draft.text), actor, version)
    now = draft_version(saved_draft(project, place.turn_key, to))
    undo = Undo("/actions/promote", key | {"text": edited.text, "keep": keep, "version": now})
    return Done("Discarded your edits.", link("/promote", key), undo=undo)
