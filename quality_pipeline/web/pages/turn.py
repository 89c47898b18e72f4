"""One turn, claim by claim, with the forms that rate it and correct its verdicts."""

from typing import Annotated

from fastapi import Form, Query, Request, Response

from quality_pipeline.errors import AmbiguousIdError
from quality_pipeline.insights.causes import cause_of
from quality_pipeline.insights.topics.records import topic_of
from quality_pipeline.records import Verdict
from quality_pipeline.scoring.metrics import project_metrics
from quality_pipeline.triage.closest import with_closest
from quality_pipeline.triage.corrections import correct, corrected_claims
from quality_pipeline.triage.inbox import inbox_item
from quality_pipeline.triage.membership import conversation_of
from quality_pipeline.triage.ratings import (
    Rating,
    own_rating,
    rate,
    rating_version,
    ratings_of,
    take_back_rating,
)
from quality_pipeline.triage.turns import find_turn, has_expired, read_turn
from quality_pipeline.web.actions import Done, Undo
from quality_pipeline.web.links import turn_url
from quality_pipeline.web.listings import neighbours
from quality_pipeline.web.pages.inbox import inbox_neighbours
from quality_pipeline.web.pages.replays import loop_panel
from quality_pipeline.web.rendering import choose_app, render
from quality_pipeline.web.requests import BLANK_IS_NONE, Actor, CurrentProject, FormText
from quality_pipeline.web.routing import page_router

router = page_router()


@router.get("/turns/{turn_id:path}")
def show(
    request: Request,
    project: CurrentProject,
    actor: Actor,
    turn_id: str,
    app: str | None = None,
    listed_in: Annotated[str | None, Query(alias="list")] = None,
) -> Response:
    try:
        place = find_turn(project, request.query_params.get("id", turn_id), app)
    except AmbiguousIdError as error:
        return choose_app(request, error)
    turn, score, others = explanation = read_turn(project, place, actor, "dashboard")
    item, own = inbox_item(project, place), own_rating(project, place, actor)
    if listed_in is None and item and not item["is_dismissed"]:
        listed_in = "/inbox"
    is_in_inbox = (listed_in or "").startswith("/inbox")
    return render(
        request,
        "turn",
        turn=turn,
        member=conversation_of(project, turn),
        topic=topic_of(project, place.turn_key, turn["day"]),
        cause=cause_of(project, place.turn_key, turn["day"]),
        score=score,
        other_scores=others,
        metrics=project_metrics(project) if others else {},
        claims=with_closest(turn, corrected_claims(project, explanation)),
        has_expired=has_expired(turn),
        ratings=ratings_of(project, place, turn),
        actor=actor,
        own_rating=own,
        rating_version=rating_version(own),
        item=item,
        around=inbox_neighbours(request, project, place, listed_in)
        if listed_in and is_in_inbox
        else neighbours(request, place.turn_key, listed_in),
        panel=loop_panel(project, place),
    )


@router.post("/actions/rate")
def rate_turn(
    project: CurrentProject,
    actor: Actor,
    turn_id: FormText,
    rating: Annotated[Rating, Form()],
    app: FormText = "",
    reason: FormText = "",
    version: FormText = "",
) -> Response:
    stored = rate(
        project, turn_id, rating, app=app, reason=reason, rater=actor, source="page", seen=version
    )
    return Done(
        f"Rated {'good' if rating == 'up' else 'bad'}.",
        f"{turn_url(turn_id, app)}#ratings",
        stay=True,
        undo=Undo("/actions/unrate", {"turn_id": turn_id, "app": app, "number": stored.number}),
    )


@router.post("/actions/unrate")
def undo_rating(
    project: CurrentProject,
    actor: Actor,
    turn_id: FormText,
    number: Annotated[int, Form(ge=0, lt=2**31)],
    app: FormText = "",
) -> Response:
    take_back_rating(project, turn_id, number, actor)
    return Done("The rating is taken back.", f"{turn_url(turn_id, app)}#ratings", stay=True)


@router.post("/actions/correct")
def correct_verdict(
    project: CurrentProject,
    actor: Actor,
    turn_id: FormText,
    claim_index: Annotated[int, Form()],
    verdict: Annotated[Verdict | None, BLANK_IS_NONE, Form()] = None,
    app: FormText = "",
    version: FormText = "",
) -> Response:
    place, number = find_turn(project, turn_id, app), claim_index + 1
    earlier = correct(project, place, claim_index, verdict, actor, seen=version)
    again = {"turn_id": turn_id, "app": app, "claim_index": claim_index, "version": version}
    return Done(
        f"You call claim {number} {verdict}."
        if verdict
        else f"Your verdict on claim {number} is withdrawn.",
        f"{turn_url(turn_id, app)}#claim-{number}",
        stay=True,
        undo=Undo("/actions/correct", again | {"verdict": earlier}),
    )
