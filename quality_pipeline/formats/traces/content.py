"""Where each convention keeps what went into a span and what came out."""

from typing import Any

from quality_pipeline.formats.traces.attributes import indexed
from quality_pipeline.formats.traces.payloads import decoded
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_list, as_name, as_object

_INPUTS = (
    *("gen_ai.input.messages", "gen_ai.tool.call.arguments", "gen_ai.retrieval.query.text"),
    *("ai.prompt.messages", "ai.prompt", "ai.toolCall.args", "ai.toolCall.input"),
    *("langfuse.observation.input", "langfuse.trace.input", "input.value", "llm.prompts"),
    *("traceloop.entity.input", "gen_ai.prompt", "tool_arguments", "mlflow.spanInputs"),
    *("gcp.vertex.agent.llm_request", "gcp.vertex.agent.tool_call_args", "input"),
)
_OUTPUTS = (
    *("final_result", "gen_ai.output.messages", "gen_ai.tool.call.result", "ai.toolCall.result"),
    *("ai.toolCall.output", "langfuse.observation.output", "langfuse.trace.output"),
    *("output.value", "traceloop.entity.output", "gen_ai.completion", "tool_response"),
    *("mlflow.spanOutputs", "gcp.vertex.agent.llm_response", "gcp.vertex.agent.tool_response"),
    "output",
)
CHOICE_EVENT = "gen_ai.choice"
MESSAGE_EVENTS = {
    f"gen_ai.{role}.message": role for role in ("system", "developer", "user", "assistant", "tool")
}


def input_of(attributes: Json, events: list[Json]) -> Any:
    return (
        _indexed_messages(attributes, "llm.input_messages", "user")
        or _indexed_messages(attributes, "gen_ai.prompt", "user")
        or _indexed_text(attributes, "llm.prompts", "prompt.text")
        or _first_logged(attributes, events, _INPUTS)
        or [
            {"role": MESSAGE_EVENTS[name]} | fields
            for name, fields in _named_events(attributes, events)
            if name in MESSAGE_EVENTS
        ]
        or None
    )


def output_of(attributes: Json, events: list[Json]) -> Any:
    found = (
        _indexed_messages(attributes, "llm.output_messages", "assistant")
        or _indexed_messages(attributes, "gen_ai.completion", "assistant")
        or _indexed_text(attributes, "llm.choices", "completion.text")
        or _vercel_reply(attributes)
        or _first_logged(attributes, events, _OUTPUTS)
    )
    if found is not None:
        return found
    choices = (got for name, got in _named_events(attributes, events) if name == CHOICE_EVENT)
    return next(choices, None)


def payloads_of(attributes: Json, events: list[Json]) -> tuple[Any, Any]:
    """The whole input and output, which may hold more than the messages indexed beside them."""
    return _first_logged(attributes, events, _INPUTS), _first_logged(attributes, events, _OUTPUTS)


def _indexed_text(attributes: Json, prefix: str, key: str) -> Any:
    """A text completion's first prompt or choice."""
    return next((item.get(key) for item in indexed(attributes, prefix)), None)


def _first_logged(attributes: Json, events: list[Json], keys: tuple[str, ...]) -> Any:
    for holder in (attributes, *(event["attributes"] for event in events)):
        for key in keys:
            # Google's ADK writes an empty object under the keys that do not apply.
            if (value := holder.get(key)) is not None and not (value == "{}" and "gcp" in key):
                return value
    return None


def _named_events(attributes: Json, events: list[Json]) -> list[tuple[str, Json]]:
    """A span's events, and those that Pydantic AI lists in an attribute."""
    named = [(event.get("name"), event["attributes"]) for event in events]
    listed = map(as_object, as_list(attributes.get("events")))
    named += [(fields.get("event.name"), fields) for fields in listed]
    return [
        (as_name(name) or "", as_object(decoded(fields.get("gen_ai.event.content"))) or fields)
        for name, fields in named
    ]


def _vercel_reply(attributes: Json) -> Json | None:
    get = attributes.get
    text = get("ai.response.text") or get("ai.response.object") or get("ai.result.text")
    calls = get("ai.response.toolCalls") or get("ai.result.toolCalls")
    return {"role": "assistant", "content": text, "tool_calls": calls} if text or calls else None


def _indexed_messages(attributes: Json, prefix: str, role: str) -> list[Json]:
    """Empty unless one has content: some instrumentations index the roles alone."""
    if prefix in attributes and prefix.startswith("gen_ai"):
        return []  # a whole payload, in any dialect
    messages = [
        _message({key.removeprefix("message."): value for key, value in item.items()}, role)
        for item in indexed(attributes, prefix)
    ]
    return messages if any(m["content"] or m["tool_calls"] for m in messages) else []


def _message(fields: Json, role: str) -> Json:
    parts = [_without(part, "message_content.") for part in indexed(fields, "contents")]
    calls = [_without(call, "tool_call.", "function.") for call in indexed(fields, "tool_calls")]
    for legacy in ("function_call.", "function_call_"):
        if name := fields.get(f"{legacy}name"):
            arguments = fields.get(f"{legacy}arguments") or fields.get(f"{legacy}arguments_json")
            calls.append({"name": name, "arguments": arguments})
    content = fields.get("content") or fields.get("user") or parts
    return {"role": role} | fields | {"content": content, "tool_calls": calls}


def _without(fields: Json, *prefixes: str) -> Json:
    for prefix in prefixes:
        fields = {key.removeprefix(prefix): value for key, value in fields.items()}
    return fields
