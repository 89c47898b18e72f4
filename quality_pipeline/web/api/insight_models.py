"""What the routes on what to fix, topics and sources take and return."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, Field

from quality_pipeline.records import Cause
from quality_pipeline.web.api.models import Page
from quality_pipeline.web.requests import TopicId

Trend = Literal["rising", "falling", "steady"]


class BadDay(BaseModel):
    day: date
    turns: int
    bad_turns: int


class Quoted(BaseModel):
    turn_id: str
    app: str | None
    question: str | None = Field(description="Null once it has expired.")


class Example(Quoted):
    cause: Cause | None


class Unanswered(Quoted):
    turns: int = Field(description="How often it was asked.")


class Trouble(BaseModel):
    app: str | None
    turns: int
    bad_turns: int
    bad_people: int = Field(description="Those who met a bad turn.")
    excess: float = Field(description="The bad turns beyond what the app's rate predicts.")
    cause: Cause | None
    trend: Trend | None = Field(description="Of its bad turns, as a share of the app's turns.")
    since: datetime | None = Field(description="When the topic was first asked about.")
    is_new: bool
    is_gap: bool = Field(description="Retrieval almost never finds an answer.")
    answered_by: str | None = Field(description="The document that like questions find.")


class Fix(Trouble):
    kind: Literal["topic", "source", "cause"]
    title: str
    next_step: str
    topic_id: int | None
    topic: str | None = Field(description="Its name. For a source, that of its main topic.")
    source: str | None = Field(description="The harmful document.")
    days: list[BadDay]
    examples: list[Example]


class BadRate(BaseModel):
    bad_rate: float | None
    bad_rate_low: float | None = Field(description="Of its 95% interval.")
    bad_rate_high: float | None
    app_rate: float | None


class NamedTopic(BaseModel):
    topic_id: int
    app: str | None
    name: str


class Topic(BadRate, Trouble, NamedTopic):
    people: int
    graded: int
    stands_out: bool = Field(description="It has more bad turns than chance explains.")
    causes: dict[Cause, int]


class Coverage(BaseModel):
    turns: int
    placed: int
    small_talk: int
    unplaced: int
    pending: int


class Topics(Page[Topic]):
    coverage: Coverage


class TopicSource(BaseModel):
    source: str
    retrieved: int
    useful: int


class WholeTopic(Topic):
    next_step: str | None
    merged: list[int] = Field(description="The topics that it took in.")
    days: list[BadDay]
    examples: list[Example] = Field(description="Bad turns.")
    typical: list[Example]
    unanswered: list[Unanswered] = Field(description="What a missing document should answer.")
    sources: list[TopicSource]


class NewName(BaseModel):
    name: str = Field(description="A blank one brings the automatic name back.")


class Merge(BaseModel):
    into: TopicId


class Source(BadRate):
    source: str
    app: str | None
    retrieved: int
    ranked: int = Field(description="The turns in which the judge ranked it.")
    useful: int
    contradicted: int
    answers: int = Field(description="Its turns, without refusals and failures.")
    bad_answers: int
    excess: float
    faithfulness: float | None
    is_noise: bool
    is_harmful: bool


class SourceTopic(BaseModel):
    topic_id: int
    name: str
    turns: int
    bad_turns: int


class WholeSource(Source):
    days: list[BadDay]
    examples: list[Example]
    topics: list[SourceTopic]
