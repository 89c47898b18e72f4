"""Provider dialects. A new one is a module here and a line in `DIALECTS`.

A request and its reply are recognised apart: either may be missing, and a gateway may log them in
different dialects.
"""

from quality_pipeline.errors import RecordError
from quality_pipeline.formats.bodies.encodings import Bodies, Body
from quality_pipeline.formats.bodies.sse import EventStream
from quality_pipeline.formats.model_call import ModelCall
from quality_pipeline.formats.providers import (
    anthropic,
    bedrock_converse,
    bedrock_knowledge_base,
    cohere,
    gemini,
    ollama,
    openai_chat,
    openai_responses,
    text_completions,
)
from quality_pipeline.formats.providers.conversation import Conversation
from quality_pipeline.formats.providers.envelopes import as_stream, error_in, requested_model
from quality_pipeline.formats.providers.reply import Dialect, Reply
from quality_pipeline.formats.providers.requests import read_request
from quality_pipeline.formats.replies import describe_provider_error
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_amount, as_name, as_object, first_present, show_keys

# The first to recognise a chunk reads the reply. The commonest comes first.
DIALECTS = [
    openai_chat.DIALECT,
    openai_responses.DIALECT,
    anthropic.DIALECT,
    gemini.DIALECT,
    bedrock_converse.DIALECT,
    bedrock_knowledge_base.DIALECT,
    ollama.DIALECT,
    text_completions.DIALECT,
    cohere.DIALECT,
]
_ID_KEYS = ("id", "responseId")


def read_call(bodies: Bodies) -> ModelCall:
    conversation = Conversation()
    knows_request = read_request(bodies.request, conversation)
    conversation.end_request()
    stream = as_stream(bodies.response)
    error = next(filter(None, map(error_in, stream.events)), None)
    if dialect := _dialect_of(stream):
        reply = dialect.read(stream, conversation)
    elif knows_request and _lacks_reply(bodies, stream, error):
        reply = Reply(is_finished=not bodies.response or stream.saw_done)
    else:
        raise _unknown_dialect(bodies)

    call = reply.as_call(conversation, as_name(reply.model) or requested_model(bodies))
    call.remarks = conversation.remarks_from(call.earlier_tool_calls)
    call.remarks += [call.answer] if call.asks_for_tools and call.answer else []
    call.response_id = next(filter(None, map(_response_id, stream.events)), None)
    request = as_object(bodies.request)
    call.user = as_name(request.get("user"))
    call.is_chained = bool(first_present(request, ("previous_response_id", "conversation")))
    error = error or reply.error or (bodies.error if call.failure else None)
    if error or bodies.has_error_status:
        call.failure = "provider_error"
        call.provider_error = describe_provider_error(bodies.status, error or bodies.response)
    return call


def response_time(response: Body) -> str | int | float | None:
    for chunk in as_stream(response).events:
        chunk = as_object(chunk.get("response")) or chunk
        time = first_present(chunk, ("created", "created_at", "createTime", "create_time"))
        # Azure opens a stream with a chunk whose `created` is 0.
        if as_amount(time) or (isinstance(time, str) and time[4:5] == "-"):
            return time  # type: ignore[no-any-return]
    return None


def _response_id(chunk: Json) -> str | None:
    """A stream's first event may wrap the response."""
    for holder in chunk, chunk.get("response"), chunk.get("message"):
        if isinstance(holder, dict) and (found := as_name(first_present(holder, _ID_KEYS))):
            return found
    return None


def _dialect_of(stream: EventStream) -> Dialect | None:
    for chunk in stream.events:
        for dialect in DIALECTS:
            if dialect.recognises(chunk):
                return dialect
    return None


def _lacks_reply(bodies: Bodies, stream: EventStream, error: object) -> bool:
    """Whether the response is a failure, and not a reply in a dialect that we do not know."""
    if (bodies.url or "").partition("?")[0].endswith("/embeddings"):
        return False  # its request looks like one to the Responses API
    is_empty = not bodies.response or (
        isinstance(bodies.response, EventStream) and not stream.events
    )
    return is_empty or bool(error or bodies.error) or bodies.has_error_status


def _unknown_dialect(bodies: Bodies) -> RecordError:
    return RecordError(
        f"the bodies are in no dialect that we read ({', '.join(d.name for d in DIALECTS)}); "
        f"the response is {_outline(bodies.response)}; the request is {_outline(bodies.request)}"
    )


def _outline(body: Body) -> str:
    if not body:
        return "empty"
    if isinstance(body, dict):
        return f"an object with keys {show_keys(body)}"
    if isinstance(body, EventStream):
        return "an event stream"
    return "a list" if isinstance(body, list) else "text that is not JSON"
