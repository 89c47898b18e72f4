"""A model call as a turn, whatever its dialect."""

from quality_pipeline.formats.model_call import ModelCall
from quality_pipeline.formats.prompts.splitting import PromptReader
from quality_pipeline.formats.retrieval import merged
from quality_pipeline.records import OWN_CALL_MARK, OWN_CALL_TAG, ToolCall, Turn, Usage


def fill_from_call(turn: Turn, call: ModelCall, prompts: PromptReader) -> None:
    """What the record itself said of model, tokens and cost is kept."""
    turn.model = turn.model or call.model
    if turn.input_tokens is None:
        turn.input_tokens = call.input_tokens
    if turn.output_tokens is None:
        turn.output_tokens = call.output_tokens
    is_as_logged = (turn.input_tokens, turn.output_tokens) == (
        call.input_tokens,
        call.output_tokens,
    )
    if call.usage and is_as_logged:
        turn.usage = [Usage(turn.model, *call.usage[1:])]
    if turn.cost_usd is None:
        turn.cost_usd = call.cost_usd
    turn.earlier_tool_calls = call.tool_calls[: call.earlier_tool_calls]
    turn.tool_calls = call.tool_calls[call.earlier_tool_calls :]
    turn.remarks, turn.failure = call.remarks, call.failure
    turn.provider_error = call.provider_error
    turn.answer = None if call.asks_for_tools else call.answer

    if _is_our_own(call):
        turn.is_synthesis = turn.parse_ok = False
        turn.tags = list(dict.fromkeys([*turn.tags, OWN_CALL_TAG]))
        return
    turn.question, turn.history, contexts, instructions, turn.other_evidence = prompts.read(call)
    turn.instructions = instructions or turn.instructions
    turn.contexts = merged(call.documents, contexts)

    markers = prompts.markers
    # A call that broke off while asking for tools is a failure, not a plan.
    is_plan = call.asks_for_tools and not call.failure
    if is_plan or (markers.synthesis and not _request_has(call, markers.synthesis)):
        turn.is_synthesis = turn.parse_ok = False
    elif markers.context_start and turn.contexts is None and not call.failure:
        turn.parse_ok = False
        closing = f" to context_end {markers.context_end!r}" if markers.context_end else ""
        turn.parse_error = (
            f"the request has no block from context_start {markers.context_start!r}{closing}"
        )
    if call.declined and turn.is_synthesis and not call.failure:
        turn.decision = turn.decision or "abstain"


def unrepeated_tool_calls(turn: Turn, call: ModelCall) -> list[ToolCall] | None:
    """Of an event that gave the user no reply, the tool calls that the next event will not hold.

    The next step of a plan sends them all again, and so does a retry after a failure.
    """
    if turn.is_synthesis and not turn.failure:
        return None
    if turn.failure or not call.is_chained:
        return []
    return [tool for tool in turn.tool_calls if tool.result is not None or tool.error]


def _is_our_own(call: ModelCall) -> bool:
    # Any system message, since a gateway may put one of its own first.
    for role, text in call.messages:
        if role == "system" and text.lstrip().startswith(OWN_CALL_MARK):
            return True
    return call.user == OWN_CALL_TAG


def _request_has(call: ModelCall, marker: str) -> bool:
    for message in call.messages:
        if marker in message.content:
            return True
    if any(marker in document.text for document in call.documents or ()):
        return True
    return any(marker in tool.result for tool in call.tool_calls if tool.result)
