"""One call to a model, in no provider's dialect."""

import msgspec

from quality_pipeline.records import Context, GenerationFailure, Message, ToolCall, Usage


class ModelCall(msgspec.Struct, kw_only=True, gc=False):
    messages: list[Message] = []  # roles system, user and assistant; tool results are not here
    tool_calls: list[ToolCall] = []  # those of the request and of the reply, each once
    earlier_tool_calls: int = 0  # how many of them belong to earlier turns
    remarks: list[str] = []  # what the assistant said beside this turn's calls
    documents: list[Context] | None = None  # those listed as documents, outside any tool result
    answer: str | None = None  # without reasoning
    asks_for_tools: bool = False
    is_chained: bool = False  # the provider keeps the history, so the request holds only the news
    declined: bool = False  # the provider itself marked the reply as a refusal
    user: str | None = None  # as the request names them
    model: str | None = None
    response_id: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    usage: Usage | None = None
    cost_usd: float | None = None
    failure: GenerationFailure | None = None
    provider_error: str | None = None
