"""OTLP over HTTP: spans, and the log records that hold their messages."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec
from fastapi import APIRouter, HTTPException, Request, Response
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsServiceRequest,
    ExportLogsServiceResponse,
)
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from quality_pipeline.errors import RecordError, UsageError
from quality_pipeline.formats.containers.json_values import json_entry
from quality_pipeline.formats.traces.exports.otlp_logs import holds_messages
from quality_pipeline.ingest.batches import Rejection
from quality_pipeline.ingest.posted import keep_lines, line_for
from quality_pipeline.records import Json
from quality_pipeline.warehouse.project import Project
from quality_pipeline.web.api.bodies import Body
from quality_pipeline.web.failures import PROTOBUF, otlp_response
from quality_pipeline.web.requests import CurrentProject, media_type

# Each stored span repeats its resource, so a small body could otherwise fill the disk.
MAX_GROWTH = 8

router = APIRouter(tags=["sending"])

_CONTENT = {
    PROTOBUF: {"schema": {"type": "string", "format": "binary"}},
    "application/json": {"schema": {"type": "object"}},
}
_REQUEST = {"requestBody": {"required": True, "content": _CONTENT}}


class _Scope(msgspec.Struct, rename="camel"):
    scope: Json | None = None
    spans: list[Json] | None = None
    log_records: list[Json] | None = None


class _Resource(msgspec.Struct, rename="camel"):
    resource: Json | None = None
    scope_spans: list[_Scope] | None = None
    scope_logs: list[_Scope] | None = None


class _Traces(msgspec.Struct):
    resources: list[_Resource] | None = msgspec.field(name="resourceSpans")


class _Logs(msgspec.Struct):
    resources: list[_Resource] | None = msgspec.field(name="resourceLogs")


class _Piece(NamedTuple):
    """A part of a request that can be refused, or erased, without the others."""

    export: Json
    records: int


@router.post(
    "/v1/traces",
    openapi_extra=_REQUEST,
    responses={200: {"content": _CONTENT, "description": "An ExportTraceServiceResponse."}},
)
def add_traces(request: Request, project: CurrentProject, body: Body) -> Response:
    """Takes OTLP spans, as `application/x-protobuf` or `application/json`.

    Those that are taken are on disk before the answer. Unusable spans are counted in
    `partialSuccess`, and the status is 400 if all are unusable.
    """
    resources = _resources(request, body, ExportTraceServiceRequest, _Traces, "traces")
    pieces, reply = [*_single_spans(resources)], ExportTraceServiceResponse()
    rejected, reason = _keep(request, project, pieces, "span")
    if rejected:
        reply.partial_success.rejected_spans, reply.partial_success.error_message = rejected, reason
    elif resources and not pieces:
        reply.partial_success.error_message = "no spans were found under `scopeSpans`"
    return otlp_response(request, reply)


@router.post(
    "/v1/logs",
    openapi_extra=_REQUEST,
    responses={200: {"content": _CONTENT, "description": "An ExportLogsServiceResponse."}},
)
def add_logs(request: Request, project: CurrentProject, body: Body) -> Response:
    """Takes OTLP logs in the same forms, and keeps only those that hold a model's messages."""
    resources = _resources(request, body, ExportLogsServiceRequest, _Logs, "logs")
    reply = ExportLogsServiceResponse()
    rejected, reason = _keep(request, project, _logs_by_span(resources), "log record")
    if rejected:
        reply.partial_success.rejected_log_records = rejected
        reply.partial_success.error_message = reason
    return otlp_response(request, reply)


def _resources(
    request: Request, body: bytes, message: Any, shape: type[_Traces | _Logs], signal: str
) -> list[_Resource]:
    if (content_type := media_type(request)) not in _CONTENT:
        raise HTTPException(415, f"Content-Type must be {' or '.join(_CONTENT)}.")
    try:
        if content_type == PROTOBUF:
            value = MessageToDict(message.FromString(body))
        elif isinstance(value := json_entry(1, body).value, RecordError):
            raise value
        return [] if value == {} else msgspec.convert(value, shape).resources or []
    except (DecodeError, RecordError, msgspec.ValidationError) as error:
        raise UsageError(f"the body is not OTLP {signal}: {error}") from None


def _keep(
    request: Request, project: Project, pieces: Iterable[_Piece], noun: str
) -> tuple[int, str]:
    """Stores the usable pieces. Gives the number of records in the others, and the last reason."""
    lines, rejected, reason = [], 0, ""
    room = MAX_GROWTH * request.app.state.settings.max_body_bytes
    for export, records in pieces:
        if isinstance(line := line_for(export, project.settings), Rejection):
            rejected, reason = rejected + records, line.reason
            room -= len(msgspec.json.encode(export))
        else:
            lines.append(line)
            room -= len(line)
        if room < 0:
            raise HTTPException(413, f"with its resource on each {noun}, the batch is too large.")
    if lines:
        keep_lines(project, lines)
    elif rejected:
        raise UsageError(f"no {noun} can be used: {reason}")
    return rejected, reason


def _single_spans(resources: list[_Resource]) -> Iterator[_Piece]:
    for resource in resources:
        for scope in resource.scope_spans or ():
            for span in scope.spans or ():
                scopes = [{"scope": scope.scope, "spans": [span]}]
                batch = {"resource": resource.resource, "scopeSpans": scopes}
                yield _Piece({"resourceSpans": [batch]}, 1)


def _logs_by_span(resources: list[_Resource]) -> Iterator[_Piece]:
    """A span's records stay together, since their places may be all that orders them."""
    for resource in resources:
        by_span: dict[str, list[Json]] = defaultdict(list)
        for scope in resource.scope_logs or ():
            for record in scope.log_records or ():
                if holds_messages(record, scope.scope):
                    by_span[f"{record.get('traceId')} {record.get('spanId')}"].append(record)
        for records in by_span.values():
            batch = {"resource": resource.resource, "scopeLogs": [{"logRecords": records}]}
            yield _Piece({"resourceLogs": [batch]}, len(records))
