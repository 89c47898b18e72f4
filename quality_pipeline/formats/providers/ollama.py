"""Ollama's own chat and generate endpoints.

Tool calls are read. History that is passed as `context` tokens is not.
"""

from quality_pipeline.formats.bodies.sse import EventStream
from quality_pipeline.formats.providers.conversation import Conversation
from quality_pipeline.formats.providers.messages import tool_calls_in
from quality_pipeline.formats.providers.reply import Dialect, Reply
from quality_pipeline.formats.providers.tokens import Tokens, count
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_object, first_present


def recognises(chunk: Json) -> bool:
    return "done" in chunk and ("message" in chunk or "response" in chunk)


def read(stream: EventStream, conversation: Conversation) -> Reply:
    reply = Reply()
    for chunk in stream.events:
        message = as_object(chunk.get("message")) or chunk
        reply.model = chunk.get("model") or reply.model
        if isinstance(text := first_present(message, ("content", "response")), str):
            reply.text.append(text)
        reply.has_reasoning |= bool(message.get("thinking"))
        if requested := tool_calls_in(message):
            reply.asks_for_tools = True
            conversation.tools.add_calls(requested)
        if chunk.get("done"):
            reply.is_finished = True
            reply.tokens = Tokens(count(chunk, "prompt_eval_count"), count(chunk, "eval_count"))
    return reply


DIALECT = Dialect("Ollama", recognises, read)
