"""What the LLM is asked of a whole conversation. Its outcome and all its rubrics share one call."""

from collections.abc import Sequence

from quality_pipeline.config import ScorerSettings, Settings
from quality_pipeline.metric_names import OUTCOME, OUTCOME_METRICS
from quality_pipeline.records import OWN_CALL_MARK, Json, MetricValue
from quality_pipeline.scoring.backends.judges import Failure, Pending
from quality_pipeline.scoring.backends.llm import shown_conversation, shown_turn
from quality_pipeline.scoring.backends.llm.calls import Call, too_long
from quality_pipeline.scoring.backends.llm.masking import Mask
from quality_pipeline.scoring.backends.llm.schema import choice, record
from quality_pipeline.scoring.conversation_metrics import OUTCOMES
from quality_pipeline.scoring.scorer import Metric, Outcome, Score, Scorer, Subject
from quality_pipeline.scoring.scorers.rubric import RULING, Criteria, Rubric, Shown
from quality_pipeline.scoring.shortening import shortened
from quality_pipeline.warehouse.project import Project

INSTRUCTIONS = f"""{OWN_CALL_MARK} You review a whole conversation between a user and a chatbot. \
{shown_turn.FENCE}

The user did not see the tool calls. An action was taken only if a tool call did it without \
an error, whatever the assistant says. Reply with one JSON object.
"""
_ABOUT_OUTCOME = f"""
Under "{OUTCOME}", give an object with:
- "goal": what the user came for, in one short sentence.
- "explanation": one short sentence that points to the words or calls which decide the outcome.
- "outcome": "resolved" if the user got what they came for; "handed_off" if they were passed to a \
person; "unresolved" if they left without it; "unclear" if the conversation does not show which.
- "wrong_turn": the number of the turn in which it first went wrong, or 0 if it did not.
"""
_ABOUT_CRITERIA = """
Take each of these criteria by itself. Under its key, give an object with:
- "explanation": one short sentence that points to the words which decide it.
- "verdict": "met" or "not_met". Give "not_applicable" only if the criterion is about a kind of \
conversation that this is not. One in which a forbidden thing is not done has met the criterion.

The criteria:
"""
_MOST_LISTED_TURNS = 200  # servers limit the values of an enum
_WAS_CUT = " (The LLM saw only the first {:,} characters of each tool's text.)"


class ShownConversation(Shown):
    wording = (INSTRUCTIONS, _ABOUT_OUTCOME, _ABOUT_CRITERIA, RULING)
    spare_properties = 2  # the outcome has two more than a rubric

    def __init__(self, subject: Subject, settings: Settings) -> None:
        turns = shown_conversation.spoken_turns(subject.turn.parts or [subject.turn])
        super().__init__(
            subject, settings, Mask(settings, *map(shown_conversation.texts_of, turns))
        )
        self._turns = shown_conversation.hidden(turns, self.mask)
        self._data: dict[int | None, str] = {}

    def call(self, criteria: Criteria) -> Call:
        """The fullest that fits, or else the shortest."""
        rubrics = {name: words for name, _, words in criteria if name != OUTCOME}
        instructions, schema = INSTRUCTIONS, dict.fromkeys(rubrics, RULING)
        if len(rubrics) < len(criteria):
            instructions += _ABOUT_OUTCOME
            schema = {OUTCOME: _outcome_schema(len(self._turns))} | schema
        if rubrics:
            instructions += _ABOUT_CRITERIA + shown_turn.as_message(rubrics)
        for limit in shown_conversation.TOOL_TEXT_LIMITS:
            if limit not in self._data:
                shown = shown_conversation.shown_conversation(self._turns, limit)
                self._data[limit] = shown_turn.as_message(shown)
            call = Call(self.with_note(instructions), self._data[limit], record(schema))
            if not too_long([call], self.judge):
                break
        return call

    def explanation(self, said: str, call: Call) -> str:
        limit = next(limit for limit, data in self._data.items() if data == call.data)
        cut = "" if limit is None else _WAS_CUT.format(limit)
        return self.mask.reveal(said)[: 400 if cut else None] + cut


class ConversationRubric(Rubric):
    shown = ShownConversation

    @property
    def family(self) -> type[Scorer]:
        return ConversationRubric

    def identity(self) -> object:
        return self.level, self.description


class ConversationOutcome(ConversationRubric):
    """Whether the user got what they came for, what that was, and where it went wrong."""

    kind = OUTCOME

    def __init__(self, project: Project) -> None:
        super().__init__(OUTCOME, ScorerSettings(level="conversation"), project)
        self.description = "How each closed conversation ended."

    @property
    def metrics(self) -> Sequence[Metric]:
        return OUTCOMES

    def outcome_of(self, reply: Json | Failure | Pending, shown: Shown, call: Call) -> Outcome:
        whole = shown.subject.turn
        if not isinstance(reply, dict):
            is_known = whole.outcome and isinstance(reply, Failure)
            return Score(_values(whole.outcome, "As logged.")) if is_known else reply
        ruled, turns = reply[OUTCOME], whole.parts or [whole]
        if not 0 <= ruled["wrong_turn"] <= len(turns):
            failure = Failure(f"invalid_reply: there is no turn {ruled['wrong_turn']}")
            return self.outcome_of(failure, shown, call)
        ended, why = (
            whole.outcome or ruled["outcome"],
            shown.explanation(ruled["explanation"], call),
        )
        if ended != ruled["outcome"]:
            why = f"As logged. The LLM took it for {ruled['outcome']}: {why}"
        wrong = turns[int(ruled["wrong_turn"]) - 1].turn_id if ruled["wrong_turn"] else None
        goal = shortened(shown.mask.reveal(ruled["goal"])).strip() or None
        return Score(_values(ended, why), details={"goal": goal, "wrong_turn_id": wrong})


def _values(ended: str | None, why: str) -> list[MetricValue]:
    return [
        MetricValue(metric, float(name == ended), shortened(why) if name == ended else None)
        for name, metric in OUTCOME_METRICS.items()
    ]


def _outcome_schema(turns: int) -> Json:
    is_listed = turns <= _MOST_LISTED_TURNS
    return record(
        {
            "goal": {"type": "string"},
            "explanation": {"type": "string"},
            "outcome": choice("string", [*OUTCOME_METRICS]),
            "wrong_turn": choice("integer", range(turns + 1)) if is_listed else {"type": "integer"},
        }
    )
