"""One question or scripted conversation of a suite, and what is expected of its answers."""

from typing import Any, Literal

from msgspec.structs import asdict

from quality_pipeline.config import Checks, Section, Share, Text
from quality_pipeline.records import Json, without_nulls

# True asks for the figure alone; a number is also the least that passes.
Bar = bool | Share

MODEL_WRITTEN = "model-written"  # the tag of a case that an LLM wrote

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

    @property
    def given(self) -> Json:
        """The keys that are set, also to `false`."""
        return without_nulls(asdict(self))

    @property
    def asked(self) -> list[str]:
        """The keys that bring a check."""
        has_scorer = any(bar is not False for bar in (self.scorers or {}).values())
        wanted = self.given | {"scorers": has_scorer}
        return [key for key, value in wanted.items() if value is not False]


class Said(Section, frozen=True):
    role: Literal["system", "user", "assistant"]
    content: str


class Passage(Section, frozen=True):
    text: str
    source: str | None = None
    title: str | None = None


class Step(Section, frozen=True):
    """One thing that the user says, and what is expected of the reply."""

    question: str | None = None
    reference: str | None = None
    contexts: tuple[str | Passage, ...] | None = None
    expect: Expect = Expect()


class Case(Section, frozen=True):
    id: Text
    question: str | None = None
    reference: str | None = None
    history: tuple[Said, ...] = ()
    contexts: tuple[str | Passage, ...] | None = None  # given to the target, in place of retrieval
    vars: dict[str, Any] = {}  # noqa: RUF012 - for the target's template
    tags: tuple[Text, ...] = ()
    expect: Expect = Expect()  # with `turns`, of the whole conversation
    turns: tuple[str | Step, ...] = ()
    turn_key: str | None = None  # of the logged turn that it was made from, for erasure

    @property
    def steps(self) -> list[Step]:
        return [Step(turn) if isinstance(turn, str) else turn for turn in self.turns]

    @property
    def expects(self) -> list[Expect]:
        """Its turns', and then its own."""
        return [*(step.expect for step in self.steps), self.expect]
