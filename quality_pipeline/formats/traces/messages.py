"""One message, as any framework or provider serialises it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from quality_pipeline.formats.traces.attributes import first_name
from quality_pipeline.formats.traces.payloads import decoded
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_list, as_name, as_object, as_text, first_present

MAX_DEPTH = 12

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "chatbot", "agent", "bot"), "assistant"),
    **dict.fromkeys(("tool", "function", "toolresponse"), "tool"),
}
_BODIES = ("content", "parts", "blocks", "contents", "text", "message", "refusal")
_CALL_IDS = ("call_id", "tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "callId", "id")
_TOOL_NAMES = ("name", "toolName", "tool_name")
_ARGUMENTS = ("arguments", "args", "input", "tool_kwargs", "parameters")
_RESULTS = ("response", "result", "output", "content")
# Part types, without case, hyphens or underscores.
_CALL_PARTS = ("toolcall", "tooluse", "functioncall", "customtoolcall", "mcptooluse")
_RESULT_PARTS = (
    *("toolcallresponse", "toolresult", "toolreturn", "functionresult", "functionresponse"),
    *("functioncalloutput", "functioncallresult", "customtoolcalloutput", "mcptoolresult"),
)
_TEXT_PARTS = ("text", "inputtext", "outputtext", "refusal", "userprompt")
_REASONING_PARTS = ("reasoning", "thinking", "redactedthinking")
_KEYED_CALLS = ("function_call", "functionCall", "toolUse")
_KEYED_RESULTS = ("function_response", "functionResponse", "toolResult")


class Called(NamedTuple):
    id: str | None
    name: str | None
    arguments: Any


class Returned(NamedTuple):
    id: str | None
    name: str | None
    result: Any
    failed: bool


@dataclass
class Said:
    role: str
    text: str = ""
    calls: list[Called] = field(default_factory=list)
    results: list[Returned] = field(default_factory=list)


def role_named(name: object) -> str | None:
    """Also from a class name such as `AIMessageChunk`, or `MessageRole.USER`."""
    if not isinstance(name, str):
        return None
    word = name.rpartition(".")[2].lower().replace("-", "").replace("_", "")
    return _ROLES.get(word.removesuffix("chunk").removesuffix("message"))


def read_message(fields: Json, usual_role: str) -> Said | None:
    """None when the object is neither a message nor a part of one."""
    if "lc" in fields and (path := as_list(fields.get("id"))):
        fields = {"type": path[-1]} | as_object(fields.get("kwargs"))
    elif role_named(fields.get("type")) and isinstance(fields.get("data"), dict):
        fields = {"type": fields["type"]} | fields["data"]
    role = role_named(fields.get("role"))
    if role is None and "content" in fields:
        role = role_named(fields.get("type")) or role_named(fields.get("source"))
    if role is None and (fields.get("tool_calls") or fields.get("toolCalls")):
        role = "assistant"
    if role is None and as_name(fields.get("role")) and "content" in fields:
        # LangChain's callback for Langfuse may put a tool's name where the role belongs.
        role, fields = "tool", {"name": fields["role"]} | fields
    if role is None:
        return _lone_part(fields, usual_role)
    said = Said(role)
    body = next(filter(None, map(fields.get, _BODIES)), None)
    _add_parts(said, body, 0)
    if role == "tool" and not said.results and not said.calls:
        if "function" in as_object(body):
            return Said(role)  # a tool's definition, which the same callback lists as a message
        extra = as_object(fields.get("additional_kwargs"))
        return Said(role, results=[_returned(extra | fields | {"content": body})])
    said.calls = said.calls or _listed_calls(fields)
    return said


def _lone_part(part: Json, role: str) -> Said | None:
    part_type = _part_type(part)
    if part_type in _REASONING_PARTS or part.get("thought") is True:
        return Said(role)
    if part_type in (*_TEXT_PARTS, *_CALL_PARTS, *_RESULT_PARTS) or _is_tool_part(part):
        said = Said(role)
        _add_part(said, part, 0)
        return Said("assistant", calls=said.calls) if said.calls else said
    return None


def _listed_calls(fields: Json) -> list[Called]:
    for holder in (fields, as_object(fields.get("additional_kwargs"))):
        listed = holder.get("tool_calls") or holder.get("toolCalls") or holder.get("function_call")
        if calls := [_called(call) for call in map(decoded, as_list(listed)) if as_object(call)]:
            return calls
    return []


def _add_parts(said: Said, body: Any, depth: int) -> None:
    if isinstance(body, str) and body.startswith(("[{", "[\n")):
        # Indexed attributes hold a list of parts as JSON. Any other JSON is the speaker's text.
        parts = decoded(body)
        if isinstance(parts, list) and parts and all(map(_is_part, parts)):
            body = parts
    parts = body if isinstance(body, list) else [body]
    joint = "" if any(map(_is_cited, parts)) else "\n"  # citations split sentences
    for part in parts:
        piece = Said(said.role, calls=said.calls, results=said.results)
        if isinstance(part, dict):
            _add_part(piece, part, depth)
        else:
            piece.text = as_text(part) or ""
        said.text = joint.join(filter(None, (said.text, piece.text)))


def _is_cited(part: object) -> bool:
    fields = as_object(part)
    return "citationsContent" in fields or bool(fields.get("text") and fields.get("citations"))


def _add_part(said: Said, part: Json, depth: int) -> None:
    part_type = _part_type(part)
    if called := as_object(first_present(part, _KEYED_CALLS)):
        said.calls.append(_called(called))
    elif returned := as_object(first_present(part, _KEYED_RESULTS)):
        said.results.append(_returned(returned))
    elif part_type in _CALL_PARTS or "arguments" in as_object(part.get("function")):
        said.calls.append(_called(part))
    elif part_type in _RESULT_PARTS:
        said.results.append(_returned(part))
    elif part_type in ("", *_TEXT_PARTS) and not part.get("thought") and depth < MAX_DEPTH:
        _add_parts(said, first_present(part, (*_BODIES, "value", "citationsContent")), depth + 1)


def _part_type(part: Json) -> str:
    name = first_name(part, ("type", "block_type", "part_kind", "$type")) or ""
    return name.lower().replace("_", "").replace("-", "")


def _is_part(part: object) -> bool:
    fields = as_object(part)
    known = (*_TEXT_PARTS, *_CALL_PARTS, *_RESULT_PARTS, *_REASONING_PARTS, "image", "imageurl")
    return _part_type(fields) in known or _is_tool_part(fields) or fields.keys() == {"text"}


def _is_tool_part(part: Json) -> bool:
    keyed = first_present(part, (*_KEYED_CALLS, *_KEYED_RESULTS))
    return isinstance(keyed, dict) or "arguments" in as_object(part.get("function"))


def _called(logged: Json) -> Called:
    function = as_object(logged.get("function")) or logged
    name, arguments = first_name(function, _TOOL_NAMES), first_present(function, _ARGUMENTS)
    return Called(first_name(logged, _CALL_IDS), name, arguments)


def _returned(logged: Json) -> Returned:
    failed = logged.get("is_error") is True or as_name(logged.get("status")) == "error"
    call_id, name = first_name(logged, _CALL_IDS), first_name(logged, _TOOL_NAMES)
    return Returned(call_id, name, first_present(logged, _RESULTS), failed)
