"""Gemini and Vertex AI.

The Python SDKs' snake_case is read as well as the wire's camelCase. Function calls, grounding
passages and blocked prompts are read. Files, cached content and the text of web grounding are not.
"""

import re
from functools import cache
from typing import Any

from quality_pipeline.formats.bodies.sse import EventStream
from quality_pipeline.formats.providers.conversation import Conversation
from quality_pipeline.formats.providers.reply import Dialect, Reply
from quality_pipeline.formats.providers.tokens import Tokens
from quality_pipeline.records import Context, Json
from quality_pipeline.text.values import (
    as_count,
    as_json_text,
    as_list,
    as_name,
    as_object,
    content_text,
)

_ROLES = {"model": "assistant", "assistant": "assistant", "system": "system"}
_REPLY_KEYS = ("candidates", "promptFeedback", "prompt_feedback", "usageMetadata")
# A function's response must be an object, so SDKs wrap any other value under one of these.
_RESULT_WRAPPERS = ("result", "output", "return_value", "content")
# Some SDKs log an enum as its number.
_NUMBERED_REASONS = {"3": "SAFETY", "4": "RECITATION", "5": "OTHER"}


def read_request(request: Json, conversation: Conversation) -> None:
    settings = as_object(request.get("config")) | request
    instruction = _get(settings, "systemInstruction")
    conversation.say("system", content_text(_get(instruction, "parts") or instruction))
    contents = as_list(request["contents"])
    if not any("parts" in as_object(content) for content in contents):
        contents = [{"parts": contents}]  # the SDKs take one message's parts alone
    for content in contents:
        said = Reply()
        parts = as_list(_get(content, "parts") or content)
        if any(_get(part, "functionCall") for part in parts):
            conversation.take_as_preamble()  # the SDKs keep each chunk of a stream as a message
        first_call = len(conversation.tools.calls)
        _read_parts(parts, conversation, said)
        role = _ROLES.get(str(_get(content, "role")).lower(), "user")
        if said.asks_for_tools:
            conversation.remark("".join(said.text), first_call)
        else:
            conversation.say(role, ("" if role == "assistant" else "\n").join(said.text))


def recognises(chunk: Json) -> bool:
    return not chunk.keys().isdisjoint(_REPLY_KEYS)


def read(stream: EventStream, conversation: Conversation) -> Reply:
    reply = Reply()
    known: set[Context] = set()
    for chunk in stream.events:
        reply.model = _get(chunk, "modelVersion") or reply.model
        if _get(usage := _get(chunk, "usageMetadata"), "promptTokenCount") is not None:
            reply.tokens = _tokens(usage)
        feedback = _get(chunk, "promptFeedback")
        if reason := _get(feedback, "blockReason"):
            message = _get(feedback, "blockReasonMessage") or "the prompt was blocked"
            reply.error, reply.is_finished = {"code": reason, "message": message}, True
        candidates = as_list(chunk.get("candidates"))
        candidate = next((each for each in candidates if not _get(each, "index")), None)
        _read_parts(_get(_get(candidate, "content"), "parts"), conversation, reply)
        if (reason := _get(candidate, "finishReason")) and reason != "FINISH_REASON_UNSPECIFIED":
            reply.stop(_NUMBERED_REASONS.get(str(reason), reason))
        # A later chunk may repeat the passages of an earlier one.
        if passages := [each for each in _grounding(candidate) if each not in known]:
            conversation.add_documents(passages)
            known.update(passages)
    return reply


def _read_parts(parts: object, conversation: Conversation, reply: Reply) -> None:
    for part in as_list(parts):
        if call := _get(part, "functionCall"):
            reply.asks_for_tools = True
            conversation.tools.add_calls([call])
        elif result := _get(part, "functionResponse"):
            call_id, name = as_name(_get(result, "id")), as_name(_get(result, "name"))
            conversation.tools.add_result(call_id, name, _result_text(_get(result, "response")))
        elif _get(part, "thought"):
            reply.has_reasoning = True
        elif isinstance(part, str) or _get(part, "text") is not None:
            reply.text.append(content_text(part))


def _result_text(response: object) -> str | None:
    if isinstance(response, dict) and len(response) == 1:
        [(key, value)] = response.items()
        return as_json_text(value if key in _RESULT_WRAPPERS else response)
    return as_json_text(response)


def _grounding(candidate: object) -> list[Context]:
    """Chunks from the web have only links, and are left out."""
    passages = []
    for chunk in as_list(_get(_get(candidate, "groundingMetadata"), "groundingChunks")):
        found = _get(chunk, "retrievedContext") or _get(chunk, "maps")
        if text := content_text(found) or content_text(_get(found, "ragChunk")):
            source = _get(found, "uri") or _get(found, "documentName")
            passages.append(Context(text, as_name(source), as_name(_get(found, "title"))))
    return passages


def _tokens(usage: Json) -> Tokens:
    thoughts = as_count(_get(usage, "thoughtsTokenCount")) or 0
    return Tokens(
        as_count(_get(usage, "promptTokenCount")),
        as_count(_get(usage, "candidatesTokenCount")),
        cache_read=as_count(_get(usage, "cachedContentTokenCount")) or 0,
        input_holds_cache=True,
        extra_input=as_count(_get(usage, "toolUsePromptTokenCount")) or 0,
        extra_output=thoughts,
        reasoning=thoughts,
    )


def _get(fields: object, name: str) -> Any:
    if not isinstance(fields, dict):
        return None
    return fields[name] if name in fields else fields.get(_snake_case(name))


@cache
def _snake_case(name: str) -> str:
    return re.sub("(?=[A-Z])", "_", name).lower()


DIALECT = Dialect("Gemini", recognises, read)
