"""Comparisons of live traffic."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from quality_pipeline.insights.comparisons.metrics import Reason, Unit
from quality_pipeline.insights.comparisons.verdicts import Verdict
from quality_pipeline.records import Json, Level
from quality_pipeline.reports.comparison_sides import choose_sides
from quality_pipeline.reports.comparisons import TopicChoice, compare
from quality_pipeline.web.requests import Actor, CurrentFilters, CurrentProject, Label

router = APIRouter(prefix="/api")


class ComparedSide(BaseModel):
    label: str
    first_day: date | None
    last_day: date | None
    turns: int
    conversations: int
    unmatched: int = Field(description="Its turns of which the other side has no like.")


class Change(BaseModel):
    metric: str
    unit: Unit
    higher_is_better: bool
    version: str | None = Field(description="Of the scorer, on both sides.")
    a: float | None = Field(description="A's mean, at the mix that the sides share.")
    b: float | None
    n_a: int = Field(description="A's values that were compared.")
    n_b: int
    difference: float | None = Field(description="B less A; null if they cannot be compared.")
    low: float | None
    high: float | None
    verdict: Verdict = Field(description="What B is.")


class MetricChange(Change):
    level: Level
    reason: Reason | None = Field(description="Why it is unclear.")
    turns_needed: int | None = Field(description="About how many more it would take to tell.")
    raw_a: float | None = Field(description="A's plain mean.")
    raw_b: float | None
    raw_n_a: int
    raw_n_b: int
    raw_verdict: Verdict | None = Field(description="Without adjusting for the mix.")
    overlap: float | None = Field(description="How alike the mixes are, from 0 to 1.")
    other_versions: int = Field(description="The scores that are left out for their version.")
    caveat: str | None
    note: str | None


class ComparedTurn(BaseModel):
    turn_id: str
    app: str | None
    value: float
    question: str
    answer: str | None


class ComparedPair(BaseModel):
    a: ComparedTurn
    b: ComparedTurn


class TopicChange(Change):
    topic_id: int
    app: str | None
    name: str
    is_gain: bool
    examples: list[ComparedPair]


class TrafficComparison(BaseModel):
    a: ComparedSide
    b: ComparedSide
    summary: str
    warnings: list[str] = Field(description="What else differs between the sides.")
    metrics: list[MetricChange]
    topics: list[TopicChange]


@router.get("/compare", tags=["reading"], response_model=TrafficComparison)
def compare_traffic(
    project: CurrentProject,
    filters: CurrentFilters,
    actor: Actor,
    column: Annotated[str, Query(description="prompt_version, model, surface or day.")],
    a: str,
    b: Label = None,
    tag: Label = None,
    metric: Label = None,
) -> Json:
    """Compares the values `a` and `b` of a `column`, as `quality compare` does.

    The read of the examples is recorded in `body_access`.
    """
    sides = choose_sides(project, filters._replace(tag=tag), column, a, b)
    return compare(project, sides, TopicChoice(metric=metric, examples=1, actor=actor))._asdict()
