"""The JSON that Jaeger's interface downloads: traces under `data`, or one of them."""

from collections.abc import Iterator

from quality_pipeline.formats.traces.clock import nanoseconds
from quality_pipeline.formats.traces.exports.otlp import key_values
from quality_pipeline.formats.traces.exports.stored import hex_id, objects, span_format
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_count, as_name, as_object

_READ = ("traceID", "spanID", "operationName", "startTime", "tags", "logs")


def _traces(value: Json) -> list[Json]:
    listed = objects(value["data"]) if isinstance(value.get("data"), list) else [value]
    return [trace for trace in listed if "traceID" in trace and "spans" in trace]


def _spans(value: Json) -> Iterator[Json]:
    for trace in _traces(value):
        processes = as_object(trace.get("processes"))
        for span in objects(trace["spans"]):
            process = span.get("process") or processes.get(as_name(span.get("processID")) or "")
            yield _span(span, as_object(process))


def _span(span: Json, process: Json) -> Json:
    tags = key_values(span.get("tags"))
    trace_id = hex_id(span.get("traceID"), 32)
    parents = [
        reference.get("spanID")
        for reference in objects(span.get("references"))
        if hex_id(reference.get("traceID"), 32) in (trace_id, None)
    ]
    start = nanoseconds(span.get("startTime"))
    logs = [(log, key_values(log.get("fields"))) for log in objects(span.get("logs"))]
    return {
        "schema": "otel",
        "trace_id": trace_id,
        "span_id": hex_id(span.get("spanID")),
        "parent_id": hex_id(parents[0] if parents else span.get("parentSpanID")),
        "name": span.get("operationName"),
        "start": span.get("startTime"),
        "end": start and start + 1000 * (as_count(span.get("duration")) or 0),
        "status": {
            "code": "ERROR"
            if tags.get("error") in (True, "true")
            else tags.get("otel.status_code"),
            "message": tags.get("otel.status_description"),
        },
        "attributes": tags,
        "events": [
            {"name": fields.get("event"), "time": log.get("timestamp"), "attributes": fields}
            for log, fields in logs
        ],
        "resource": key_values(process.get("tags")) | {"service.name": process.get("serviceName")},
        "scope": {"name": tags.get("otel.scope.name") or tags.get("otel.library.name")},
        "other": {key: value for key, value in span.items() if key not in _READ},
    }


FORMAT = span_format("Jaeger traces", lambda value: bool(_traces(value)), _spans)
