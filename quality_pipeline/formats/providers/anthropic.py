"""Anthropic's Messages API, also as Bedrock and Vertex serve it.

Tool calls, text documents and search results are read. PDFs, uploaded files and the text of a web
search are not. The bodies hold no time, so log one.
"""

from quality_pipeline.formats.bodies.sse import EventStream
from quality_pipeline.formats.providers.content_blocks import read_content
from quality_pipeline.formats.providers.conversation import Conversation
from quality_pipeline.formats.providers.reply import Dialect, Reply
from quality_pipeline.formats.providers.streamed_blocks import StreamedBlocks
from quality_pipeline.formats.providers.tokens import Tokens, count, invocation_tokens
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_list, as_object

_EVENTS = ("message_start", "content_block_start", "content_block_delta", "message_delta")


def recognises(chunk: Json) -> bool:
    return chunk.get("type") in _EVENTS or _is_whole(chunk)


def _is_whole(chunk: Json) -> bool:
    return "content" in chunk and (chunk.get("type") == "message" or "stop_reason" in chunk)


def read(stream: EventStream, conversation: Conversation) -> Reply:
    reply = Reply()
    blocks = StreamedBlocks()
    usage: Json = {}
    for chunk in stream.events:
        kind, index, delta = chunk.get("type"), chunk.get("index"), as_object(chunk.get("delta"))
        message = as_object(chunk.get("message")) or chunk
        reply.model = message.get("model") or reply.model
        # Counts are running totals, and a later event may leave some of them null.
        usage |= {k: v for k, v in as_object(message.get("usage")).items() if v is not None}
        reply.stop(delta.get("stop_reason") or chunk.get("stop_reason"))
        if kind == "content_block_start":
            blocks.start(index, as_object(chunk.get("content_block")))
        elif "text" in delta:
            blocks.add_text(index, delta["text"])
        elif "partial_json" in delta:
            blocks.add_input(index, delta["partial_json"])
        elif kind == "message_stop":
            reply.is_finished = True
        elif _is_whole(chunk):
            reply.is_finished = True
            read_content(as_list(chunk["content"]), conversation, reply)
    read_content(blocks.content(), conversation, reply)
    reply.tokens = _tokens(usage) if usage else invocation_tokens(stream.events)
    return reply


def _tokens(usage: Json) -> Tokens:
    return Tokens(
        count(usage, "input_tokens"),
        count(usage, "output_tokens"),
        count(usage, "cache_read_input_tokens") or 0,
        count(usage, "cache_creation_input_tokens") or 0,
    )


DIALECT = Dialect("Anthropic", recognises, read)
