"""A criterion in words, which the LLM rules on. All of a turn's rubrics share one call."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

from msgspec.structs import replace

from quality_pipeline.config import ScorerSettings, Settings
from quality_pipeline.digests import digest
from quality_pipeline.records import OWN_CALL_MARK, Json
from quality_pipeline.scoring.backends.judges import CostEstimate, Failure, Pending, Skip
from quality_pipeline.scoring.backends.llm import shown_turn
from quality_pipeline.scoring.backends.llm.backend import LlmBackend, Question
from quality_pipeline.scoring.backends.llm.budget import cost_of
from quality_pipeline.scoring.backends.llm.calls import Call, sampling_parameters, too_long
from quality_pipeline.scoring.backends.llm.masking import Mask
from quality_pipeline.scoring.backends.llm.prompt import NOTE
from quality_pipeline.scoring.backends.llm.schema import choice, record
from quality_pipeline.scoring.backends.providers import Backends
from quality_pipeline.scoring.scorer import Outcome, Scorer, Subject
from quality_pipeline.scoring.shortening import shortened
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state import insert_missing
from quality_pipeline.warehouse.state_tables import RUBRIC_SETS

SHOWN_HISTORY = 10  # messages

INSTRUCTIONS = f"""{OWN_CALL_MARK} You check a chatbot's answer against a team's criteria. \
{shown_turn.FENCE}

Rule on "answer" alone; the rest is its background. Take each criterion by itself. Reply with one \
JSON object that has, under each criterion's key, an object with:
- "explanation": one short sentence that points to the words which decide it.
- "verdict": "met" or "not_met". Give "not_applicable" only if the criterion is about a kind of \
turn that this is not. An answer that does not do a forbidden thing has met the criterion.

The criteria:
"""
RULING = record(
    {
        "explanation": {"type": "string"},
        "verdict": choice("string", ["met", "not_met", "not_applicable"]),
    }
)
_PROPERTIES_OF_A_RUBRIC = 1 + len(RULING["properties"])
_USUAL_TOKENS_A_RUBRIC = 45

Criterion = tuple[str, str, str]  # a rubric's name, definition and words
Criteria = tuple[Criterion, ...]


class _Call(NamedTuple):
    question: Question
    criteria: Criteria
    places: list[int]  # of the pairs that it answers
    shown: "Shown"
    failure: Failure | None


class Shown:
    """A subject as the LLM sees it, with the criteria that have no call yet."""

    wording: ClassVar[tuple[object, ...]]  # all in the prompt that is ours
    spare_properties: ClassVar[int] = 0

    def __init__(self, subject: Subject, settings: Settings, mask: Mask) -> None:
        self.subject, self.judge, self.mask = subject, settings.judge, mask
        self.waiting: dict[Criterion, list[int]] = {}

    def call(self, criteria: Criteria) -> Call:
        raise NotImplementedError

    def explanation(self, said: str, call: Call) -> str:
        """The LLM's words, as they are stored."""
        return self.mask.reveal(said)

    def with_note(self, instructions: str) -> str:
        return instructions + (NOTE if self.judge.redact else "")

    def question(self, criteria: Criteria) -> Question:
        key, _, may_pay, retry_failed_before, repeat, _ = self.subject
        salt = digest([definition for _, definition, _ in criteria])
        return Question(self.call(criteria), key, may_pay, retry_failed_before, repeat, salt)

    def take(self, criteria: Criteria) -> _Call:
        """The call for these criteria, which then wait no more."""
        question = self.question(criteria)
        places = [place for criterion in criteria for place in self.waiting.pop(criterion, ())]
        return _Call(question, criteria, places, self, too_long([question.call], self.judge))


class ShownTurn(Shown):
    wording = (INSTRUCTIONS, RULING, SHOWN_HISTORY)

    def __init__(self, subject: Subject, settings: Settings) -> None:
        turn = replace(subject.turn, history=subject.turn.history[-SHOWN_HISTORY:])
        super().__init__(subject, settings, Mask(settings, shown_turn.texts_of(turn)))
        turn = shown_turn.hidden(turn, self.mask)
        data = shown_turn.shown_question(turn)
        data |= shown_turn.shown_answer(turn, settings, with_results=True)
        self._data = shown_turn.as_message({name: part for name, part in data.items() if part})

    def call(self, criteria: Criteria) -> Call:
        listed = shown_turn.as_message({name: words for name, _, words in criteria})
        schema = record({name: RULING for name, *_ in criteria})
        return Call(self.with_note(INSTRUCTIONS + listed), self._data, schema)


class Rubric(Scorer):
    kind = "rubric"
    caveat = "An LLM's reading, not measured against labels until you run `quality calibrate`."
    reads = (*shown_turn.SHOWN, "context_details")
    hash_column = "background_hash"
    free_versions = None
    may_drift = True
    shown: ClassVar[Any] = ShownTurn  # the class of `Shown` for its level

    def __init__(self, name: str, options: ScorerSettings, project: Project) -> None:
        super().__init__(name, options, project)
        if not project.settings.judge.model:
            raise ValueError("a rubric is asked of an LLM, so a project's [judge] needs `model`")
        self.description = " ".join((options.criterion or "").split())

    @cached_property
    def version(self) -> str:
        return f"{self.definition}-{_backend_version(self)}"

    @property
    def is_enabled(self) -> bool:
        return self.project.settings.judge.enabled

    @property
    def criterion(self) -> Criterion:
        return self.name, self.definition, self.description

    def identity(self) -> object:
        return self.description

    @classmethod
    def score_all(cls, asked: Sequence[tuple[Self, Subject]], backends: Backends) -> list[Outcome]:
        llm, calls = _planned(asked, backends)
        sendable = [call for call in calls if not call.failure]
        _remember(backends.project, {call.criteria for call in sendable})
        replies = iter(
            llm.ask([c.question for c in sendable], lambda: backends.progress.advance(1))
        )
        outcomes: dict[int, Outcome] = {}
        for call in calls:
            reply = call.failure or next(replies)
            for place in call.places:
                outcomes[place] = asked[place][0].outcome_of(reply, call.shown, call.question.call)
        return [outcomes[place] for place in range(len(asked))]

    @classmethod
    def estimate(cls, asked: Sequence[tuple[Self, Subject]], backends: Backends) -> CostEstimate:
        llm, calls = _planned(asked, backends)
        unpaid = [job.call for job in llm.unpaid([c.question for c in calls if not c.failure])]
        rulings = sum(len(call.schema["required"]) for call in unpaid)
        return cost_of(unpaid, rulings * _USUAL_TOKENS_A_RUBRIC, backends.project.settings.judge)

    def outcome_of(self, reply: Json | Failure | Pending, shown: Shown, call: Call) -> Outcome:
        if not isinstance(reply, dict):
            return reply
        ruled = reply[self.name]
        verdict, why = ruled["verdict"], shown.explanation(ruled["explanation"], call)
        if verdict == "not_applicable":
            return Skip(f"not_applicable: {shortened(why)}")
        return self.scored(float(verdict == "met"), why)


def _planned(
    asked: Sequence[tuple[Rubric, Subject]], backends: Backends
) -> tuple[LlmBackend, list[_Call]]:
    """First the calls that were paid for, under any set of rubrics, and then one for the rest."""
    settings, first = backends.project.settings, asked[0][0]
    llm = backends.llm(_backend_version(first))
    turns: dict[int, Shown] = {}
    for place, (rubric, subject) in enumerate(asked):
        if id(subject.turn) not in turns:
            turns[id(subject.turn)] = first.shown(subject, settings)
        turns[id(subject.turn)].waiting.setdefault(rubric.criterion, []).append(place)
    calls = []
    for criteria in _earlier_sets(backends.project):
        wanting = [turn for turn in turns.values() if not turn.waiting.keys().isdisjoint(criteria)]
        were_asked = (
            llm.were_asked([turn.question(criteria) for turn in wanting]) if wanting else []
        )
        calls += [turn.take(criteria) for turn, was in zip(wanting, were_asked, strict=True) if was]
    size = (
        settings.judge.max_schema_properties - first.shown.spare_properties
    ) // _PROPERTIES_OF_A_RUBRIC
    calls += [turn.take(part) for turn in turns.values() for part in _parts(turn, size)]
    return llm, calls


def _parts(turn: Shown, size: int) -> Iterator[Criteria]:
    waiting = tuple(sorted(turn.waiting))
    return (waiting[start : start + size] for start in range(0, len(waiting), size))


def _earlier_sets(project: Project) -> list[Criteria]:
    rows = project.state.read(RUBRIC_SETS.select().order_by(RUBRIC_SETS.c.key))
    return sorted((tuple(map(tuple, row.criteria)) for row in rows), key=len, reverse=True)


def _remember(project: Project, sets: set[Criteria]) -> None:
    with project.state.transaction() as connection:
        rows = [{"key": digest(criteria), "criteria": criteria} for criteria in sorted(sets)]
        insert_missing(connection, RUBRIC_SETS, rows)


def _backend_version(rubric: Rubric) -> str:
    settings = rubric.project.settings.judge
    identity = digest(
        *(*rubric.shown.wording, settings.model, sampling_parameters(settings)),
        *(settings.context_fields, settings.redact),
        *(["send_instructions"] if settings.send_instructions else []),
    )
    return f"{settings.model}-{identity[:8]}"
