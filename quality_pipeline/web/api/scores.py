"""A team's own scores, sent after their turns."""

from typing import Self

from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field, model_validator

from quality_pipeline.records import Level
from quality_pipeline.triage.posted_scores import post_score
from quality_pipeline.triage.ratings import LONGEST_REASON
from quality_pipeline.web.api.ratings import Name, Rated, naming_apps, require_json
from quality_pipeline.web.requests import CurrentProject

router = APIRouter(prefix="/api/scores", tags=["sending"], dependencies=[Depends(require_json)])


class NewScore(BaseModel, coerce_numbers_to_str=True):
    turn_id: Name | None = None
    conversation_id: Name | None = Field(None, description="In place of turn_id.")
    name: Name
    value: float = Field(ge=0, le=1, description="From 0 to 1, or true or false.")
    explanation: str | None = Field(None, max_length=LONGEST_REASON)
    app: Name | None = Field(None, description="Needed when several apps have that id.")

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        if (self.turn_id is None) == (self.conversation_id is None):
            raise ValueError("give either turn_id or conversation_id")
        return self


@router.post("")
def add_score(project: CurrentProject, given: NewScore) -> Rated:
    """Stores your own score of a turn or a conversation.

    It replaces an earlier score of that name. One that comes before its subject is kept.
    """
    level: Level = "turn" if given.conversation_id is None else "conversation"
    fields = given.model_dump(exclude={"turn_id", "conversation_id"})
    with naming_apps():
        name = given.turn_id or given.conversation_id or ""
        return Rated(attached=post_score(project, name, level=level, **fields))
