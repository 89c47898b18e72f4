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
    """The deterministic checks, and those that need a judge or a scorer."""

    faithfulness: Bar | None = None
    """The share of the answer's claims that the evidence supports."""
    context_precision: Bar | None = None
    """How highly the useful contexts were ranked."""
    answer_relevancy: Bar | None = None
    """How far the answer addresses the question. With an LLM judge, this and the two above share
    one call, and each of the others takes its own."""
    context_recall: Bar | None = None
    """The share of the claims of `reference` that the contexts support."""
    correctness: Bar | None = None
    """The share of the claims of `reference` that the answer supports."""
    rubric: Text | None = None
    """A sentence that the answer must meet, which scores 1 or 0. It needs the LLM judge."""
    scorers: dict[str, Bar] | None = None
    """The project's scorers by name, such as `{discreet: true, tone: 1}`. A number is the worst
    value that passes. A gate may use any scorer but a rubric: there `true` demands the best value,
    and a skip is an error. A scorer's filters and sample rate do not apply."""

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
    """What the user says. A turn that is only text is its question."""
    reference: str | None = None
    """A known good reply."""
    contexts: tuple[str | Passage, ...] | None = None
    """This turn's contexts. By default they are the case's."""
    expect: Expect = Expect()
    """The checks on this turn's reply."""


class Case(Section, frozen=True):
    """One question or scripted conversation, and what is expected of the answer."""

    id: Text
    """The case's name, by which runs are compared."""
    question: str | None = None
    """What the user asks."""
    reference: str | None = None
    """A known good answer. In a conversation, it is for the last reply."""
    history: tuple[Said, ...] = ()
    """Earlier messages, each with `role` and `content`."""
    contexts: tuple[str | Passage, ...] | None = None
    """Contexts to give the target in place of retrieval. Each is text, or has `text`, `source` and
    `title`."""
    vars: dict[str, Any] = {}  # noqa: RUF012
    """Your own values, for the target's placeholders."""
    tags: tuple[Text, ...] = ()
    """`--tag` runs the cases that have any of the tags that it names."""
    expect: Expect = Expect()
    """The case's [checks](checks.md). With `turns`, they apply to the whole conversation."""
    turns: tuple[str | Step, ...] = ()
    """What the user says, turn by turn, in place of `question`."""
    turn_key: str | None = None
    """The logged turn that the case was made from, so that `quality erase` can name the case."""

    @property
    def steps(self) -> list[Step]:
        return [Step(turn) if isinstance(turn, str) else turn for turn in self.turns]

    @property
    def expects(self) -> list[Expect]:
        """Its turns', and then its own."""
        return [*(step.expect for step in self.steps), self.expect]
