"""Bedrock's Converse API, and Nova through InvokeModel, which has the same shapes.

Tool calls, search results and exception frames are read. Log the binary stream as
`response_base64`. The bodies hold neither the model nor the time, so log `url` and `time`. An error
type that came only as a header is lost.
"""

from quality_pipeline.formats.bodies.sse import EventStream
from quality_pipeline.formats.providers.content_blocks import read_content
from quality_pipeline.formats.providers.conversation import Conversation
from quality_pipeline.formats.providers.reply import Dialect, Reply
from quality_pipeline.formats.providers.streamed_blocks import StreamedBlocks
from quality_pipeline.formats.providers.tokens import bedrock_tokens, invocation_tokens
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_object, first_present

_EVENTS = ("messageStart", "contentBlockStart", "contentBlockDelta", "messageStop")


def recognises(chunk: Json) -> bool:
    has_key = not chunk.keys().isdisjoint((*_EVENTS, "contentBlockIndex", "stopReason"))
    return has_key or "message" in as_object(chunk.get("output"))


def read(stream: EventStream, conversation: Conversation) -> Reply:
    reply = Reply(tokens=invocation_tokens(stream.events))
    blocks = StreamedBlocks()
    for chunk in stream.events:
        # An event's name is a header of its frame, so a log may have left it out.
        event = chunk | as_object(first_present(chunk, (*_EVENTS, "metadata")))
        index, delta = event.get("contentBlockIndex"), as_object(event.get("delta"))
        if message := as_object(as_object(event.get("output")).get("message")):
            reply.is_finished = True
            read_content(message.get("content"), conversation, reply)
        elif tool := as_object(as_object(event.get("start")).get("toolUse")):
            blocks.start(index, {"type": "tool_use", "input": {}} | tool)
        elif "text" in delta:
            blocks.add_text(index, delta["text"])
        elif "toolUse" in delta:
            blocks.add_input(index, as_object(delta["toolUse"]).get("input"))
        elif "reasoningContent" in delta:
            reply.has_reasoning = True
        reply.stop(event.get("stopReason"))
        if usage := as_object(event.get("usage")):
            reply.tokens = bedrock_tokens(usage)
        router = as_object(as_object(event.get("trace")).get("promptRouter"))
        if isinstance(routed_to := router.get("invokedModelId"), str):
            reply.model = routed_to.rpartition("/")[2]
    read_content(blocks.content(), conversation, reply)
    return reply


DIALECT = Dialect("Bedrock Converse", recognises, read)
