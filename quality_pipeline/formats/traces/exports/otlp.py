"""OTLP as JSON or decoded protobuf, and Tempo's export of it."""

from collections.abc import Iterator
from typing import Any

from quality_pipeline.formats.traces.exports.stored import hex_id, objects, span_format
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_object, first_present

_BATCHES = ("resourceSpans", "resource_spans", "batches")
_SCOPES = (
    *("scopeSpans", "instrumentationLibrarySpans"),
    *("scope_spans", "instrumentation_library_spans"),
)
_MAX_VALUE_DEPTH = 64


def key_values(logged: object, depth: int = 0) -> Json:
    """A list of `{key, value}` as an object."""
    if isinstance(logged, dict):
        return logged
    return {
        pair["key"]: any_value(pair.get("value"), depth)
        for pair in objects(logged)
        if isinstance(pair.get("key"), str)
    }


def any_value(value: Any, depth: int = 0) -> Any:
    """OTLP's tagged value as the plain one."""
    if not isinstance(value, dict) or depth > _MAX_VALUE_DEPTH:
        return value
    for kind, held in value.items():
        if held is None:
            continue
        if kind in ("arrayValue", "array_value"):
            return [any_value(item, depth + 1) for item in objects(as_object(held).get("values"))]
        if kind in ("kvlistValue", "kvlist_value"):
            return key_values(as_object(held).get("values"), depth + 1)
        if kind in ("intValue", "int_value") and isinstance(held, str):
            return int(held) if len(held) <= 20 and held.removeprefix("-").isdecimal() else held
        return held if kind.endswith(("Value", "_value")) else value
    return None


def _batches(value: Json) -> list[Json] | None:
    # Tempo's second API puts OTLP under `trace`, and Jaeger's third under `result`.
    for holder in (value, value.get("trace"), value.get("result")):
        if isinstance(holder, dict) and isinstance(
            batches := first_present(holder, _BATCHES), list
        ):
            found = objects(batches)
            if "batches" not in holder or any(first_present(batch, _SCOPES) for batch in found):
                return found
    return [value] if isinstance(first_present(value, _SCOPES), list) else None


def _spans(value: Json) -> Iterator[Json]:
    for batch in _batches(value) or ():
        resource = key_values(as_object(batch.get("resource")).get("attributes"))
        for group in objects(first_present(batch, _SCOPES)):
            scope = first_present(group, ("scope", "instrumentationLibrary"))
            for span in objects(group.get("spans")):
                yield _span(dict(span)) | {"resource": resource, "scope": scope}


def _span(rest: Json) -> Json:
    def take(key: str, snake_case: str) -> Any:
        return rest.pop(key, rest.pop(snake_case, None))

    return {
        "schema": "otel",
        "trace_id": hex_id(take("traceId", "trace_id"), 32),
        "span_id": hex_id(take("spanId", "span_id")),
        "parent_id": hex_id(take("parentSpanId", "parent_span_id")),
        "name": rest.pop("name", None),
        "start": take("startTimeUnixNano", "start_time_unix_nano"),
        "end": take("endTimeUnixNano", "end_time_unix_nano"),
        "status": rest.pop("status", None),
        "attributes": key_values(rest.pop("attributes", None)),
        "events": [
            event | {"attributes": key_values(event.get("attributes"))}
            for event in objects(rest.pop("events", None))
        ],
        "other": rest,
    }


FORMAT = span_format("OTLP traces", lambda value: _batches(value) is not None, _spans)
