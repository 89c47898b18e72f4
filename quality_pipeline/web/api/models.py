"""What the JSON routes return. A figure that was not measured is null, never zero."""

from datetime import date, datetime
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel, Field

from quality_pipeline.monitor.firings import Severity
from quality_pipeline.records import Cause, InboxReason, Json, Level
from quality_pipeline.reports.browsing import Status

Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    has_more: bool


class Traffic(BaseModel):
    turns: int
    answers: int = Field(description="Turns without the planning calls.")
    graded: int
    skipped: int
    errors: int
    pending: int
    coverage: float | None = Field(description="The share of the answers that is graded.")
    refusal_rate: float | None
    no_context_rate: float | None
    cost_usd: float | None
    costed_turns: int
    latency_p50_ms: float | None
    latency_p95_ms: float | None


class Mean(BaseModel):
    """A mean of `n` turns, with its 95% interval."""

    mean: float
    low: float
    high: float
    n: int


class Scores(BaseModel):
    judge_version: str
    faithfulness: Mean | None
    context_precision: Mean | None
    answer_relevancy: Mean | None
    ungrounded_share: float | None


class MetricMean(BaseModel):
    """One metric under one version. With no score, the mean and its 95% interval are null."""

    metric: str
    level: Level = Field(description="What `n` counts: turns or conversations.")
    version: str
    n: int
    mean: float | None
    low: float | None
    high: float | None
    skipped: int
    errors: int


class MetricSummary(MetricMean):
    description: str
    higher_is_better: bool
    caveat: str | None


class Day(Traffic):
    day: date
    scores: list[Scores] = Field(description="One for each judge, since no mean spans two.")
    metrics: list[MetricMean]


class _Diagnosed(BaseModel):
    topic_id: int | None
    topic_name: str | None = Field(description="Its present name.")
    cause: Cause | None = Field(description="What accounts for it; null if none was looked for.")


class Incident(_Diagnosed):
    id: int
    rule: str
    subject: str
    app: str | None
    status: Literal["open", "acknowledged"]
    severity: Severity
    detail: str
    next_step: str
    began_at: datetime = Field(description="When its rule began to fire without a break.")
    opened_at: datetime
    silenced_until: datetime | None


class Summary(BaseModel):
    totals: Traffic | None = Field(description="Null when no day has data.")
    scores: Scores | None = Field(description="Those of the newest judge.")
    metrics: list[MetricSummary] = Field(description="Every metric, under its newest version.")
    days: list[Day]
    incidents: list[Incident]
    hints: list[str] = Field(description="About labels that have too many values.")


class ListedTurn(BaseModel):
    turn_id: str
    conversation_id: str | None
    app: str | None
    surface: str | None
    model: str | None
    prompt_version: str | None
    time: datetime
    question_preview: str | None
    judge_status: Status
    reason: str | None
    faithfulness: float | None
    context_precision: float | None
    answer_relevancy: float | None
    risk: float | None
    claim_risk: float | None
    has_dispute: bool | None
    topic_id: int | None
    cause: Cause | None = Field(description="Null unless it is a bad turn.")
    metric: str | None = Field(description="The one that the list is filtered or sorted by.")
    value: float | None
    explanation: str | None
    latency_ms: float | None
    cost_usd: float | None


class InboxItem(BaseModel):
    turn_id: str
    app: str | None
    conversation_id: str | None
    time: datetime
    why: list[InboxReason] = Field(description="The most pressing first.")
    question_preview: str | None
    faithfulness: float | None
    guard_flags: list[str] | None
    rating_reasons: list[str] | None
    rated_at: datetime | None


class FiredWarning(_Diagnosed):
    day: date
    rule: str
    subject: str
    app: str | None
    severity: Severity
    metric: str | None
    value: float | None
    threshold: float | None
    detail: str
    next_step: str | None
    turn_ids: list[str] | None = Field(description="Examples.")


class EvalRun(BaseModel):
    run_id: str
    time: datetime
    experiment: str
    kind: str
    model: str | None
    prompt_version: str | None
    judge_version: str | None
    status: str
    cases: int
    passed: int
    failed: int
    errors: int
    pass_rate: float | None
    cost_usd: float | None
    latency_p50_ms: float | None
    latency_p95_ms: float | None
    metrics: dict[str, float | None]
    git_commit: str | None


def page_of(rows: list[Json], limit: int) -> Json:
    """Ask for one row more than the limit."""
    return {"items": rows[:limit], "has_more": len(rows) > limit}
