"""A trace's spans as one turn."""

from collections.abc import Sequence

from quality_pipeline.formats.call_turn import fill_from_call, unrepeated_tool_calls
from quality_pipeline.formats.model_call import ModelCall
from quality_pipeline.formats.prompts.splitting import PromptReader
from quality_pipeline.formats.replies import describe_provider_error
from quality_pipeline.formats.retrieval import merged
from quality_pipeline.formats.traces.clock import moment
from quality_pipeline.formats.traces.conversation import Asked, Conversation
from quality_pipeline.formats.traces.dialogue import final_text
from quality_pipeline.formats.traces.labels import labelled_turn
from quality_pipeline.formats.traces.log_records import with_log_records
from quality_pipeline.formats.traces.origin import fill_origin
from quality_pipeline.formats.traces.outcomes import bad_ending, finish_reason, provider_documents
from quality_pipeline.formats.traces.retrieved import (
    joined,
    retrieved,
    returned_sources,
    vector_store_results,
    with_documents_listed,
)
from quality_pipeline.formats.traces.span import read_span
from quality_pipeline.formats.traces.tool_calls import read_tool_calls
from quality_pipeline.formats.traces.tree import Tree
from quality_pipeline.formats.traces.usage import fill_usage, output_tokens
from quality_pipeline.records import OWN_CALL_TAG, Context, EarlierEvidence, Json, ToolCall, Turn

NO_CONTENT = (
    "the spans hold no messages; turn on content capture in the instrumentation, and if it sends "
    "them as log records, export the logs too (to /v1/logs, or in a file)"
)
ANSWER_IN_DOUBT = (
    "a later call commented on the reply, and either may be the answer; set [markers] synthesis "
    "to a phrase in the answering call's prompt"
)


def read_trace(spans: Sequence[Json], prompts: PromptReader) -> Turn:
    """The same turn whatever the order of the spans."""
    tree = Tree(map(read_span, with_log_records(spans)))
    conversation = Conversation(tree, prompts)
    answering = conversation.answering_call()
    turn = labelled_turn(tree, answering)
    turn.trace_id = spans[0]["trace_id"]
    fill_origin(turn, spans, tree, answering)

    speakers = [span for span in conversation.speakers if span.request or span.reply]
    earlier, own = read_tool_calls(tree, speakers or conversation.wrappers)
    call = _as_one_call(conversation, earlier, own)
    fill_from_call(turn, call, prompts)
    turn.earlier_tool_calls, turn.tool_calls = earlier, own
    if call.asks_for_tools:
        turn.unrepeated_tool_calls = unrepeated_tool_calls(turn, call)
    fill_usage(turn, tree)
    if OWN_CALL_TAG not in turn.tags:
        turn.question, turn.history = conversation.asked(Asked(turn.question, turn.history))
        _fill_contexts(turn, tree, conversation, call, prompts)

    has_failed = any(root.error for root in tree.roots)
    if not has_failed and _is_answer_hidden(turn, tree, conversation):
        turn.failure, turn.parse_ok, turn.parse_error = None, False, NO_CONTENT
    elif turn.parse_ok and turn.answer and conversation.is_answer_in_doubt:
        turn.parse_ok, turn.parse_error = False, ANSWER_IN_DOUBT
    if not (tree.roots and (turn.answer or has_failed or call.asks_for_tools)):
        turn.open_since = moment(max((span.end for span in tree.spans), default=0))
    return turn


def _is_answer_hidden(turn: Turn, tree: Tree, conversation: Conversation) -> bool:
    """The model replied, but no reply was logged: that is no failed generation."""
    if turn.answer or turn.provider_error:
        return False
    last = conversation.last
    spans = [s for s in tree.lineage(last) if s.kind == "model"] if last else tree.spans
    if any(span.reply or span.output not in (None, "__REDACTED__") for span in spans):
        return False
    metered = tree.lineage(last) if last else spans
    return any(map(output_tokens, metered)) or any(map(finish_reason, spans))


def _as_one_call(
    conversation: Conversation, earlier: list[ToolCall], own: list[ToolCall]
) -> ModelCall:
    answering = conversation.answering_call()
    named = (span.model for span in reversed(conversation.calls or conversation.wrappers))
    call = ModelCall(
        messages=conversation.prompt(answering),
        tool_calls=[*map(with_documents_listed, earlier + own)],
        earlier_tool_calls=len(earlier),
        documents=provider_documents(answering) if answering else None,
        answer=conversation.answer,
        model=(answering and answering.model) or next(filter(None, named), None),
    )
    ending = bad_ending(answering) if answering else None
    if call.answer is None and conversation.is_planning_call() and not ending:
        call.asks_for_tools = True
    elif call.answer is None:
        call.failure = "no_final_answer"
        if answering and (error := answering.error or ending):
            call.failure = "provider_error"
            call.provider_error = describe_provider_error(None, error)
    elif answering and ending and final_text(answering.reply) == call.answer:
        call.failure = "incomplete_answer"
    return call


def _fill_contexts(
    turn: Turn, tree: Tree, conversation: Conversation, call: ModelCall, prompts: PromptReader
) -> None:
    """Listed documents come before those cut from a prompt, unless markers say where to look."""
    if prompts.markers.context_start and turn.contexts is not None:
        return
    found = retrieved(tree)
    documents = joined(found)
    if documents is None and turn.contexts is None:
        documents = returned_sources(conversation.wrappers)
        documents = vector_store_results(tree) if documents is None else documents
    if documents is None or (turn.contexts and not documents):
        return
    searches = {span.tool_name for span in tree.above(found) | found.keys()}
    earlier = call.tool_calls[: call.earlier_tool_calls]
    others = [tool for tool in call.tool_calls[len(earlier) :] if tool.name not in searches]
    turn.contexts = merged(documents, prompts.tool_contexts(others))
    results = _unseen(prompts.tool_contexts(earlier, EarlierEvidence) or [], turn.contexts or [])
    if turn.contexts:  # an earlier turn's results must not hide a search that found nothing
        turn.contexts += results
    turn.other_evidence = [] if turn.contexts else results
    if turn.parse_error:  # the marked block was missing, but its documents are here
        turn.parse_ok, turn.parse_error = True, None


def _unseen(results: list[Context], known: list[Context]) -> list[Context]:
    """The results that say more than the known passages. A search's often joins several of them."""
    seen = {part.strip() for context in known for part in context.text.split("\n\n")}
    unseen = []
    for result in results:
        parts = {part.strip() for part in result.text.split("\n\n")}
        if not parts <= seen:
            unseen.append(result)
            seen |= parts
    return unseen
