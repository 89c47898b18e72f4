"""A team's own scores, sent after their turns."""

from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field

from quality_pipeline.triage.posted_scores import post_score
from quality_pipeline.triage.ratings import LONGEST_REASON
from quality_pipeline.web.api.ratings import Name, Rated, naming_apps, require_json
from quality_pipeline.web.requests import CurrentProject

router = APIRouter(prefix="/api/scores", tags=["sending"], dependencies=[Depends(require_json)])


class NewScore(BaseModel, coerce_numbers_to_str=True):
    turn_id: Name
    name: Name
    value: float = Field(ge=0, le=1, description="From 0 to 1, or true or false.")
    explanation: str | None = Field(None, max_length=LONGEST_REASON)
    app: Name | None = Field(None, description="Needed when several apps have the turn's id.")


@router.post("")
def add_score(project: CurrentProject, given: NewScore) -> Rated:
    """It replaces the turn's earlier score of that name. One that comes before its turn is kept."""
    with naming_apps():
        return Rated(attached=post_score(project, **given.model_dump()))
