"""OpenAI's Responses API.

Function calls, MCP calls and file search results are read. The text of a file search is there only
if the request names it in `include`. The bodies lack the text of a web search, and the history
behind `previous_response_id`.
"""

from collections import defaultdict

from quality_pipeline.formats.bodies.sse import EventStream
from quality_pipeline.formats.providers.content_blocks import read_content, result_text
from quality_pipeline.formats.providers.conversation import Conversation
from quality_pipeline.formats.providers.messages import read_messages
from quality_pipeline.formats.providers.reply import Dialect, Reply
from quality_pipeline.formats.providers.tokens import openai_tokens
from quality_pipeline.records import Context, Json
from quality_pipeline.text.values import (
    as_amount,
    as_count,
    as_list,
    as_name,
    as_number,
    as_object,
    content_text,
    first_present,
)

_CLOSING_EVENTS = ("response.completed", "response.incomplete", "response.failed", "response.done")
_UNFINISHED = ("queued", "in_progress", "cancelled")
# The caller runs these, and then calls the model again.
_CALLS = (
    "function_call",
    "custom_tool_call",
    "computer_call",
    "local_shell_call",
    "shell_call",
    "apply_patch_call",
    "mcp_approval_request",
)


def read_input(items: object, conversation: Conversation) -> None:
    for item in items if isinstance(items, list) else [items]:
        if isinstance(item, dict) and "role" not in item:
            if item.get("type") in _CALLS:
                conversation.take_as_preamble()  # one response's text and calls are separate items
            _read_tool_item(item, conversation)
        elif as_object(item).get("phase") != "commentary":
            read_messages([item], conversation)


def recognises(chunk: Json) -> bool:
    if chunk.get("object") == "response" or str(chunk.get("type")).startswith("response."):
        return True
    output = chunk.get("output")
    return isinstance(output, list) and any("type" in as_object(item) for item in output)


def read(stream: EventStream, conversation: Conversation) -> Reply:
    reply = Reply()
    response: Json = {}
    for chunk in stream.events:
        if "output" in chunk or chunk.get("object") == "response":
            response, reply.is_finished = chunk, chunk.get("status") not in _UNFINISHED
        elif isinstance(chunk.get("response"), dict):
            response, reply.is_finished = chunk["response"], chunk.get("type") in _CLOSING_EVENTS
    items = as_list(response.get("output")) or _streamed_items(stream.events)
    for item in map(as_object, items):
        _read_output_item(item, conversation, reply)
    reply.model = response.get("model")
    reply.error = response.get("error") or (
        "failed" if response.get("status") == "failed" else None
    )
    if reply.is_finished:
        reply.stop(as_object(response.get("incomplete_details")).get("reason"))
    if usage := as_object(response.get("usage")):
        reply.tokens, reply.cost_usd = openai_tokens(usage), as_amount(usage.get("cost"))
    return reply


def _streamed_items(events: list[Json]) -> list[Json]:
    """The output so far, for a stream whose last event does not repeat it."""
    items: dict[int | None, Json] = {}
    deltas: dict[int | None, list[str]] = defaultdict(list)
    for event in events:
        kind, index = event.get("type"), as_count(event.get("output_index"))
        if kind in ("response.output_item.added", "response.output_item.done"):
            items[index] = as_object(event.get("item"))
        elif kind in ("response.output_text.delta", "response.function_call_arguments.delta"):
            items.setdefault(index, {"type": "message" if "text" in kind else "function_call"})
            deltas[index].append(content_text(event.get("delta")))
    for index, pieces in deltas.items():
        key = "content" if items[index].get("type") == "message" else "arguments"
        items[index] = items[index] | {key: items[index].get(key) or "".join(pieces)}
    return list(items.values())


def _read_output_item(item: Json, conversation: Conversation, reply: Reply) -> None:
    kind = item.get("type")
    if kind == "reasoning" or item.get("phase") == "commentary":
        reply.has_reasoning = True
    elif kind == "message":
        if reply.text:
            reply.text.append("\n\n")
        read_content(item.get("content"), conversation, reply)
    else:
        _read_tool_item(item, conversation)
        if kind in _CALLS or str(kind).endswith("_call_output"):
            reply.asks_for_tools = kind in _CALLS  # unless the provider ran it too


def _read_tool_item(item: Json, conversation: Conversation) -> None:
    kind = str(item.get("type"))
    call_id = as_name(first_present(item, ("call_id", "id")))
    if kind in _CALLS or kind == "mcp_call":
        name = item.get("name") or kind.removesuffix("_call")
        arguments = first_present(item, ("arguments", "input", "action", "operation"))
        conversation.tools.add_calls([item | {"id": call_id, "name": name, "arguments": arguments}])
    elif kind.endswith("_call_output") and kind != "computer_call_output":  # a screenshot
        conversation.tools.add_result(call_id, None, result_text(item.get("output")))
    # Results are null unless the request asked to `include` them.
    elif kind == "file_search_call" and isinstance(results := item.get("results"), list):
        conversation.add_documents([_passage(as_object(result)) for result in results])


def _passage(result: Json) -> Context:
    source = as_name(result.get("filename") or result.get("file_id"))
    return Context(content_text(result), source, score=as_number(result.get("score")))


DIALECT = Dialect("OpenAI Responses", recognises, read)
