"""Ratings, given and listed."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request
from pydantic import BaseModel, Field

from quality_pipeline.errors import AmbiguousIdError, UsageError
from quality_pipeline.records import Json
from quality_pipeline.triage.ratings import LONGEST_REASON, Rating, rate
from quality_pipeline.warehouse.query import Queries
from quality_pipeline.web.api.models import Page, page_of
from quality_pipeline.web.requests import Actor, CurrentProject, Label, Limit, Offset, media_type

router = APIRouter(prefix="/api/ratings")

Name = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]


class NewRating(BaseModel, coerce_numbers_to_str=True):
    turn_id: Name
    rating: Rating
    reason: str | None = Field(None, max_length=LONGEST_REASON)
    app: Name | None = Field(None, description="Needed when several apps have the turn's id.")
    rater: Name | None = Field(None, description="With one, only its last rating counts.")


class Rated(BaseModel):
    attached: bool = Field(description="False until the turn has arrived.")


class ListedRating(Rated):
    time: datetime
    turn_id: str
    app: str | None
    rating: str
    reason: str | None
    rater: str | None
    source: str


def require_json(request: Request) -> None:
    if media_type(request) != "application/json":
        raise HTTPException(415, "send JSON, with Content-Type: application/json.")


@contextmanager
def naming_apps() -> Iterator[None]:
    """Tells a program, and not a command's user, how to choose among turns that share an id."""
    try:
        yield
    except AmbiguousIdError as error:
        raise UsageError(
            f"these apps have that {error.kind}: {error.apps}. Name one as `app`."
        ) from None


@router.post("", tags=["sending"], dependencies=[Depends(require_json)])
def add_rating(project: CurrentProject, given: NewRating) -> Rated:
    """Rates a turn up or down.

    A rating that comes before its turn is kept, with `attached` false in the answer, and is
    attached when the turn arrives.
    """
    with naming_apps():
        return Rated(attached=rate(project, **given.model_dump(), source="api").is_attached)


@router.get("", tags=["reading"], response_model=Page[ListedRating])
def ratings(
    project: CurrentProject,
    actor: Actor,
    app: Label = None,
    turn_id: Label = None,
    rating: Rating | None = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Json:
    """Ratings, newest first. Reading a reason is recorded in `body_access`."""
    with Queries(project) as queries:
        chosen = {"app": app, "turn_id": turn_id, "rating": rating}
        rows = queries.rows("dashboard/ratings", **chosen, size=limit + 1, skip=offset)
    quoted = {(row["app"], row["turn_id"]) for row in rows[:limit] if row["reason"]}
    project.record_access(actor, "rating list", quoted)
    return page_of(rows, limit)
