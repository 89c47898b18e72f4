"""OTLP logs, and the console exporter's. Only a model's messages and evaluations are kept."""

from collections import Counter
from collections.abc import Iterator

from quality_pipeline.formats.traces.clock import nanoseconds
from quality_pipeline.formats.traces.echoes import ID_ATTRIBUTE, is_our_scope, without_echoes
from quality_pipeline.formats.traces.exports.otlp import any_value, key_values
from quality_pipeline.formats.traces.exports.stored import hex_id, objects, span_format
from quality_pipeline.formats.traces.log_records import LOG_SCHEMA, is_about_messages
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_name, as_object, first_present

_BATCHES = ("resourceLogs", "resource_logs")
_CONSOLE_KEYS = {"body", "severity_number", "attributes", "trace_id", "span_id"}
_TIMES = ("timeUnixNano", "time_unix_nano", "timestamp")
_OBSERVED_TIMES = ("observedTimeUnixNano", "observed_time_unix_nano", "observed_timestamp")


def holds_messages(record: Json, scope: Json | None = None) -> bool:
    """Whether one of OTLP's log records is worth keeping."""
    stored = _stored(record | {"body": any_value(record.get("body")), "scope": scope})
    return is_about_messages(stored) and without_echoes(stored) is not None


def _recognises(value: Json) -> bool:
    return isinstance(first_present(value, _BATCHES), list) or value.keys() >= _CONSOLE_KEYS


def _logged(value: Json) -> Iterator[Json]:
    """Each record, with its body and resource as plain values."""
    if value.keys() >= _CONSOLE_KEYS:
        yield value | {"resource": as_object(as_object(value.get("resource")).get("attributes"))}
    for batch in objects(first_present(value, _BATCHES)):
        resource = key_values(as_object(batch.get("resource")).get("attributes"))
        for group in objects(first_present(batch, ("scopeLogs", "scope_logs"))):
            for logged in objects(first_present(group, ("logRecords", "log_records"))):
                body, scope = any_value(logged.get("body")), group.get("scope")
                yield logged | {"body": body, "resource": resource, "scope": scope}


def _records(value: Json) -> Iterator[Json]:
    # A coarse clock gives a call's messages one time, and then only their places order them.
    at_once: Counter[tuple[str | None, int | None, int | None]] = Counter()
    for record in filter(is_about_messages, map(_stored, _logged(value))):
        moment = record["span_id"], record["start"], record["observed"]
        yield record | {"rank": at_once[moment]}
        at_once[moment] += 1


def _stored(logged: Json) -> Json:
    attributes = key_values(logged.get("attributes"))
    name = as_name(first_present(logged, ("eventName", "event_name")))
    observed = nanoseconds(first_present(logged, _OBSERVED_TIMES))
    if is_our_scope(logged.get("scope")):
        attributes.setdefault(ID_ATTRIBUTE, None)  # a stored record has no scope to be known by
    return {
        "schema": LOG_SCHEMA,
        "trace_id": hex_id(first_present(logged, ("traceId", "trace_id")), 32),
        "span_id": hex_id(first_present(logged, ("spanId", "span_id"))),
        "name": name or as_name(attributes.get("event.name")),
        "start": nanoseconds(first_present(logged, _TIMES)) or observed,
        "observed": observed,
        "body": logged["body"],
        "attributes": attributes,
        "resource": logged.get("resource", {}),
    }


FORMAT = span_format("OTLP logs", _recognises, _records)
