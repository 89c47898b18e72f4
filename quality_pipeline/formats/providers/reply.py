"""What a dialect found in a response, and the model call that follows from it."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from quality_pipeline.formats.bodies.sse import EventStream
from quality_pipeline.formats.model_call import ModelCall
from quality_pipeline.formats.providers.conversation import Conversation
from quality_pipeline.formats.providers.tokens import Tokens
from quality_pipeline.records import Json
from quality_pipeline.text.reasoning import without_reasoning
from quality_pipeline.text.values import as_name

# Reasons for stopping, in every dialect's words and in lower case.
BROKEN = frozenset(
    {"error", "error_toxic", "error_limit", "timeout", "other", "unexpected_tool_call"}
    | {"malformed_function_call", "malformed_model_output", "malformed_tool_use"}
    | {"insufficient_system_resource"}
)
FILTERED = frozenset(
    {"content_filter", "content_filtered", "guardrail_intervened", "refusal", "safety"}
    | {"recitation", "blocklist", "prohibited_content", "spii", "image_safety", "language"}
    | {"model_armor"}
)
DECLINED = frozenset({"refusal", "guardrail_intervened"})
INTERRUPTED = frozenset({"abort", "cancelled", "user_cancel"})


class Reply(msgspec.Struct, kw_only=True, gc=False):
    text: list[str] = []
    refusal: list[str] = []
    has_reasoning: bool = False
    asks_for_tools: bool = False
    is_finished: bool = False
    stop_reason: str | None = None
    error: object = None
    model: object = None
    tokens: Tokens | None = None
    cost_usd: float | None = None

    def stop(self, reason: object) -> None:
        """Any reason at all shows that the stream reached its end."""
        if reason and (name := as_name(reason)):
            self.is_finished = True
            self.stop_reason = name.lower()
            if self.stop_reason in BROKEN:
                self.error = self.error or {"code": name}

    def as_call(self, conversation: Conversation, model: str | None) -> ModelCall:
        text = "".join(self.text).strip()
        answer = without_reasoning(text)
        call = ModelCall(
            messages=conversation.messages,
            tool_calls=conversation.tools.calls,
            earlier_tool_calls=conversation.earlier_tool_calls,
            documents=conversation.documents,
            answer=answer or "".join(self.refusal) or None,
            asks_for_tools=self.asks_for_tools,
            declined=(bool(self.refusal) and not answer) or self.stop_reason in DECLINED,
            model=model,
            cost_usd=self.cost_usd,
        )
        # The counts of a stream that broke off are those of its beginning.
        if self.tokens and self.is_finished:
            call.input_tokens, call.output_tokens = self.tokens.input, self.tokens.output
            call.usage = self.tokens.billed(model)

        if not self.is_finished or self.stop_reason in INTERRUPTED:
            call.failure = "incomplete_answer"
        elif self.stop_reason in FILTERED and not call.answer:
            call.failure, call.provider_error = "provider_error", self.stop_reason
        elif self.stop_reason == "pause_turn":
            call.failure = "no_final_answer"
        elif self.stop_reason in FILTERED and not call.declined:
            call.failure = "incomplete_answer"
        elif call.answer is None and not call.asks_for_tools:
            has_reasoning = self.has_reasoning or text or (self.tokens and self.tokens.reasoning)
            if has_reasoning or not self.text:
                call.failure = "no_final_answer"
            else:
                call.answer = ""
        return call


class Dialect(NamedTuple):
    name: str
    recognises: Callable[[Json], bool]  # a whole response, or one chunk of a stream
    read: Callable[[EventStream, Conversation], Reply]
