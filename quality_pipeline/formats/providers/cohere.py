"""Cohere chat: version 1, which Bedrock also serves, and version 2.

Tool calls and documents are read. The model is known only if the request names it.
"""

from quality_pipeline.formats.bodies.sse import EventStream
from quality_pipeline.formats.documents import read_contexts
from quality_pipeline.formats.providers.content_blocks import read_content
from quality_pipeline.formats.providers.conversation import Conversation
from quality_pipeline.formats.providers.messages import tool_calls_in
from quality_pipeline.formats.providers.reply import Dialect, Reply
from quality_pipeline.formats.providers.tokens import Tokens, count, invocation_tokens
from quality_pipeline.formats.providers.tool_fragments import ToolFragments
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_json_text, as_list, as_name, as_object, content_text

_ROLES = {"USER": "user", "CHATBOT": "assistant", "SYSTEM": "system"}
_EVENTS = ("message-start", "content-delta", "tool-call-start", "message-end")


def read_request(request: Json, conversation: Conversation) -> None:
    """Of version 1; version 2 takes ordinary messages."""
    for message in [*map(as_object, as_list(request.get("chat_history"))), request]:
        role = _ROLES.get(str(message.get("role", "USER")).upper())
        if requested := tool_calls_in(message):
            conversation.tools.add_calls(requested)
        elif role:
            conversation.say(role, content_text(message.get("message")))
        for result in map(as_object, as_list(message.get("tool_results"))):
            name = as_name(as_object(result.get("call")).get("name"))
            conversation.tools.add_result(None, name, as_json_text(result.get("outputs")))


def read_documents(documents: object, conversation: Conversation) -> None:
    flattened = []
    for document in as_list(documents):
        if data := as_object(document).get("data"):
            document = {"id": document.get("id")} | (as_object(data) or {"text": data})
        flattened.append(document)
    conversation.add_documents(read_contexts(flattened))


def recognises(chunk: Json) -> bool:
    if chunk.get("type") in _EVENTS or "is_finished" in chunk or "generation_id" in chunk:
        return True
    return "finish_reason" in chunk and ("text" in chunk or "message" in chunk)


def read(stream: EventStream, conversation: Conversation) -> Reply:
    reply = Reply(tokens=invocation_tokens(stream.events))
    fragments = ToolFragments()
    for chunk in stream.events:
        if whole := as_object(chunk.get("response")):  # closes a stream of version 1
            reply.text.clear()
        body = chunk | whole | as_object(chunk.get("delta"))
        message = as_object(body.get("message"))
        read_content(message.get("content"), conversation, reply)
        is_whole = bool(whole) or "event_type" not in chunk
        is_text = is_whole or chunk["event_type"] == "text-generation"
        if is_text and isinstance(text := body.get("text"), str) and text != "<EOS_TOKEN>":
            reply.text.append(text)
        for call in map(as_object, tool_calls_in(message or body) if is_whole else ()):
            fragments.add(call | {"index": chunk.get("index")}, is_whole="delta" not in chunk)
        # A reply repeats the request's documents, and adds those that a connector found.
        if is_whole and body.get("documents") and conversation.documents is None:
            read_documents(body["documents"], conversation)
        reply.error = body.get("error") or reply.error
        reply.stop(body.get("finish_reason"))
        usage = as_object(body.get("usage") or body.get("meta"))
        if billed := as_object(usage.get("billed_units") or usage.get("tokens")):
            reply.tokens = Tokens(count(billed, "input_tokens"), count(billed, "output_tokens"))
    if requested := fragments.calls():
        reply.asks_for_tools = True
        conversation.tools.add_calls(requested)
    return reply


DIALECT = Dialect("Cohere", recognises, read)
