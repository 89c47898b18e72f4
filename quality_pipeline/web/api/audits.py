"""Audits: started, labelled and read."""

from datetime import date, datetime
from typing import Annotated

from fastapi import APIRouter, Body, Depends
from pydantic import BaseModel, Field

from quality_pipeline.insights.audits.drawing import DEFAULT_SIZE, draw_more, start_audit
from quality_pipeline.insights.audits.label_files import LabelRow
from quality_pipeline.insights.audits.labelling import take_labels
from quality_pipeline.insights.audits.records import drawn_turns, find_audit, list_audits
from quality_pipeline.insights.audits.results import audit_result
from quality_pipeline.records import Json
from quality_pipeline.reports.browsing import extent
from quality_pipeline.web.api.models import Page, page_of
from quality_pipeline.web.api.ratings import Name, require_json
from quality_pipeline.web.requests import Actor, CurrentFilters, CurrentProject, Limit, Offset

router = APIRouter(prefix="/api/audits")

_TAKES_JSON = [Depends(require_json)]


class Reviewer(BaseModel):
    reviewer: str
    labels: int


class Agreement(BaseModel):
    reviewers: list[str]
    answers: int = Field(description="Those that both have labelled.")
    agreed: int
    share: float
    kappa: float | None


class AuditResult(BaseModel):
    audit_id: int
    time: datetime
    first_day: date
    last_day: date
    filters: dict[str, str]
    answers: int = Field(description="All that it was drawn from.")
    drawn: int
    labels: int = Field(description="The drawn answers that people have labelled.")
    estimate: float | None = Field(description="The true rate, from people's labels alone.")
    low: float | None
    high: float | None
    sentence: str | None
    caveat: str | None = Field(description="Set if the labels pass over drawn answers.")
    more_to_halve: int | None
    judge_flag_rate: float | None
    llm_labels: int
    llm_flag_rate: float | None = Field(description="From the LLM's labels. It is no true rate.")
    llm_low: float | None
    llm_high: float | None
    llm_caveat: str | None
    reviewers: list[Reviewer]
    agreement: list[Agreement]
    notes: list[str]


class DrawnTurn(BaseModel):
    number: int
    turn_id: str | None = Field(description="Null once it has expired.")
    app: str | None
    day: date


class Draw(BaseModel):
    size: int = Field(DEFAULT_SIZE, ge=1)


class NewAudit(Draw):
    seed: int | None = Field(None, ge=0, description="Makes the draw repeatable.")


class NewLabel(BaseModel, coerce_numbers_to_str=True):
    turn_id: Name
    hallucinated: bool
    app: Name | None = Field(None, description="Needed when two drawn turns share their id.")
    reviewer: Name | None = Field(None, description="By default, the token's name.")


class Labelled(BaseModel):
    stored: int
    changed: int = Field(description="Those that reverse their reviewer's earlier label.")
    not_drawn: int = Field(description="Those left out, since their turn was not drawn.")


@router.get("", tags=["reading"], response_model=Page[AuditResult])
def audits(
    project: CurrentProject, filters: CurrentFilters, limit: Limit = 20, offset: Offset = 0
) -> Json:
    """The audits that lie within the days and were drawn with these filters, newest first."""
    found = list_audits(project, filters.first, filters.last, **filters.labels)
    return page_of([audit_result(project, one) for one in found[offset:][: limit + 1]], limit)


@router.get("/{audit_id}", tags=["reading"], response_model=AuditResult)
def audit(project: CurrentProject, audit_id: int) -> Json:
    """One audit, with its result."""
    return audit_result(project, find_audit(project, audit_id))


@router.get("/{audit_id}/turns", tags=["reading"], response_model=Page[DrawnTurn])
def turns(project: CurrentProject, audit_id: int, limit: Limit = 1000, offset: Offset = 0) -> Json:
    """The drawn answers, in the order in which to label them."""
    drawn = drawn_turns(project, find_audit(project, audit_id))
    return page_of([turn.listed for turn in drawn[offset:]], limit)


@router.post("", tags=["changing"], response_model=AuditResult, dependencies=_TAKES_JSON)
def start(project: CurrentProject, filters: CurrentFilters, actor: Actor, given: NewAudit) -> Json:
    """Starts an audit, by drawing answers from the turns that the filters choose."""
    days = extent(project, filters).days
    started = start_audit(project, days, filters.labels, given.size, actor, given.seed)
    return audit_result(project, started)


@router.post(
    "/{audit_id}/draw", tags=["changing"], response_model=AuditResult, dependencies=_TAKES_JSON
)
def draw(project: CurrentProject, audit_id: int, given: Draw) -> Json:
    """Draws more answers for an audit."""
    return audit_result(project, draw_more(project, find_audit(project, audit_id), given.size))


@router.post(
    "/{audit_id}/labels", tags=["changing"], response_model=Labelled, dependencies=_TAKES_JSON
)
def label(
    project: CurrentProject, actor: Actor, audit_id: int, given: Annotated[list[NewLabel], Body()]
) -> Json:
    """Takes people's labels: all of them, or none if two contradict each other."""
    rows = [
        LabelRow(
            line, one.turn_id.strip(), str(one.hallucinated), one.app or "", one.reviewer or ""
        )
        for line, one in enumerate(given, 1)
    ]
    return take_labels(project, find_audit(project, audit_id), rows, actor)._asdict()
