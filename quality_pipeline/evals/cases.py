"""One question of a suite, and what is expected of its answer."""

from typing import Any, Literal

from quality_pipeline.config import Checks, Section, Share, Text

# True asks for the figure alone; a number is also the least that passes.
Bar = bool | Share

JUDGED_CHECKS = (
    *("faithfulness", "context_precision", "answer_relevancy"),
    *("context_recall", "correctness", "rubric"),
)


class Expect(Checks, frozen=True):
    faithfulness: Bar | None = None
    context_precision: Bar | None = None
    answer_relevancy: Bar | None = None
    context_recall: Bar | None = None
    correctness: Bar | None = None
    rubric: Text | None = None
    scorers: dict[str, Bar] | None = None  # by their names in [scorers]


class Said(Section, frozen=True):
    role: Literal["system", "user", "assistant"]
    content: str


class Passage(Section, frozen=True):
    text: str
    source: str | None = None
    title: str | None = None


class Case(Section, frozen=True):
    id: Text
    question: str | None = None
    reference: str | None = None
    history: tuple[Said, ...] = ()
    contexts: tuple[str | Passage, ...] | None = None  # given to the target, in place of retrieval
    vars: dict[str, Any] = {}  # noqa: RUF012 - for the target's template
    tags: tuple[Text, ...] = ()
    expect: Expect = Expect()
