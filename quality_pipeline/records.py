"""The plain types that pass between stages."""

from datetime import datetime
from typing import Any, Literal, NamedTuple

import msgspec

Json = dict[str, Any]
Decision = Literal["answer", "abstain", "clarify"]
Verdict = Literal["supported", "unsupported", "contradicted"]
EvidenceKind = Literal["context", "tool_result", "instructions", "earlier_turn", "user"]
ConversationOutcome = Literal["resolved", "unresolved", "handed_off", "unclear"]
Level = Literal["turn", "conversation"]  # what a score is about
SignalName = Literal[
    "pushback",
    "repeated_question",
    "asked_for_human",
    "handed_off",
    "ended_unanswered",
    "tool_loop",
    "unbacked_action",
]
KEY_PREFIX = "conversation-"  # tells a conversation's key from a turn's
NO_VALUE = "(none)"  # as a filter, it selects the turns that lack the label; see macros/fits.sql
# Why a turn is in the inbox, the most pressing first.
InboxReason = Literal[
    "rated_down",
    "unbacked_action",
    "guard",
    "unresolved",
    "tool_loop",
    "disputed",
    "asked_for_human",
    "pushback",
    "repeated_question",
    "low_score",
    "no_evidence",
    "ended_unanswered",
    "handed_off",
    "rated_up",
]
Problem = Literal["failed", "refused", "ungrounded", "rated_down"]  # what makes a turn bad
Cause = Literal["retrieval", "generation", "tool", "provider", "unclear"]
GenerationFailure = Literal["provider_error", "incomplete_answer", "no_final_answer"]

# Opens the system prompt of our own calls, so that they are not judged when a gateway logs them.
OWN_CALL_MARK = "[quality-pipeline]"
OWN_CALL_TAG = "quality-pipeline"
SYSTEM_ROLES = ("system", "developer")


class Context(NamedTuple):
    """One retrieved passage. Its source and title count as part of it."""

    text: str
    source: str | None = None
    title: str | None = None
    score: float | None = None
    fields: Json | None = None  # whatever else was logged with it

    @property
    def kind(self) -> EvidenceKind:
        """A subclass tells it, so that a context stays the same five values."""
        return "context"


class ToolResult(Context):
    __slots__ = ()
    kind = "tool_result"


class Instructions(Context):
    __slots__ = ()
    kind = "instructions"


class EarlierEvidence(Context):
    """A context or a tool's result that an earlier turn was given."""

    __slots__ = ()
    kind = "earlier_turn"


class UserWords(Context):
    __slots__ = ()
    kind = "user"


EVIDENCE_TYPES: dict[str, type[Context]] = {
    of("").kind: of for of in (Context, ToolResult, Instructions, EarlierEvidence, UserWords)
}


class Message(NamedTuple):
    role: str
    content: str


class ToolCall(NamedTuple):
    """Arguments and results that were logged as JSON values are held as JSON text."""

    name: str
    arguments: str | None = None
    result: str | None = None
    error: str | None = None


class Usage(NamedTuple):
    """One model call's tokens as they are billed: the four counts do not overlap."""

    model: str | None
    input_tokens: int = 0
    output_tokens: int = 0  # reasoning included
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


class MetricValue(NamedTuple):
    """One figure from 0 to 1 about a turn. A stored row without a score has no value."""

    metric: str
    value: float | None
    explanation: str | None = None


class Signal(NamedTuple):
    """Something that happened in a conversation. It holds no logged text, only where that is."""

    name: SignalName
    turn: int  # the place, from 0, of the turn that shows it
    start: int | None = None  # of the words that show it: in the question if they are the user's,
    end: int | None = None  # and else in the answer
    tool: str | None = None  # the one that looped, handed off, or failed at the action
    # How often the call was made, or the question asked.
    count: int | None = None  # type: ignore[assignment]


class Turn(msgspec.Struct, kw_only=True, gc=False):
    """One question and its answer, or one planning call."""

    turn_id: str = ""
    time: datetime | None = None
    app: str | None = None
    surface: str | None = None
    model: str | None = None
    prompt_version: str | None = None
    user_id: str | None = None
    session_id: str | None = None
    trace_id: str | None = None
    span_id: str | None = None  # of the call that wrote the answer
    response_id: str | None = None  # as that call's provider gave it
    environment: str | None = None  # of its trace
    session_is_inferred: bool = False  # Langfuse has its trace, but under no such session
    latency_ms: float | None = None
    tags: list[str] = []
    rating: str | None = None
    rating_reason: str | None = None
    guard_flags: list[str] = []
    decision: Decision | None = None
    scores: list[MetricValue] = []  # the team's own
    outcome: ConversationOutcome | None = None  # of its conversation, as logged
    # Of a transcript with no time, which no quiet period can be counted from.
    is_of_undated_transcript: bool = False

    question: str | None = None
    answer: str | None = None
    reference: str | None = None
    history: list[Message] = []
    contexts: list[Context] | None = None  # None: not logged. Empty: retrieval found nothing.
    instructions: str | None = None  # the system prompt, without the contexts in it
    # What else the bot was given: tools' errors, and what earlier turns had that `contexts` lacks.
    other_evidence: list[Context] = []
    contexts_were_listed: bool = False  # beside the prompt, so the model may not have seen ids
    tool_calls: list[ToolCall] = []  # those made since the last reply to the user
    remarks: list[str] = []  # what the bot said beside them
    earlier_tool_calls: list[ToolCall] = []  # of earlier turns: evidence, but not this turn's doing
    # When a later record will repeat some of `tool_calls`: those that it will not.
    unrepeated_tool_calls: list[ToolCall] | None = None
    planned_calls: list[ToolCall] = []  # the others, once they are taken out of `tool_calls`

    is_synthesis: bool = True  # False for a planning call
    parse_ok: bool = True
    parse_error: str | None = None
    failure: GenerationFailure | None = None
    provider_error: str | None = None
    signals: list[str] = []

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    metadata: Json | None = None

    usage: list[Usage] = []  # for pricing; when empty, the model and tokens above are priced
    # Set on a trace whose root or answer has not come: when its last span ended.
    open_since: datetime | None = None

    parts: list["Turn"] = []  # when it stands for a whole conversation: its turns
    # Those that its stored conversation has on this turn. None: it was read without one.
    conversation_signals: list[Signal] | None = None


class Exchange(NamedTuple):
    """All that a judge may see of a turn."""

    question: str | None
    answer: str
    contexts: list[Context]
    history: tuple[Message, ...] = ()
    other_evidence: tuple[Context, ...] = ()  # which, unlike the contexts, is not ranked

    @property
    def evidence(self) -> list[Context]:
        return [*self.contexts, *self.other_evidence]


class ClaimVerdict(NamedTuple):
    claim: str
    verdict: Verdict
    evidence: str | None = None  # the passage of a context that bears most on the claim
    source: str | None = None
    explanation: str | None = None
    disputed: bool = False
    evidence_kind: EvidenceKind | None = None


class Judgement(NamedTuple):
    """What a judge found. Faithfulness and context precision follow from it by formula."""

    claims: list[ClaimVerdict]  # empty when the answer asserts nothing
    useful_contexts: list[bool]  # one for each context, in retrieval order
    answer_relevancy: float | None  # None when there is no question
    risk: float
    claim_risk: float = 0.0  # the mean of the claims' risks


def without_nulls(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value is not None}
