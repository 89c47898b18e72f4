"""Scores as OpenTelemetry's `gen_ai.evaluation.result` events, in OTLP over HTTP."""

import gzip
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from urllib.parse import unquote

import httpx2
from google.protobuf.json_format import Parse, ParseError
from google.protobuf.message import DecodeError, Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsServiceRequest,
    ExportLogsServiceResponse,
)
from opentelemetry.proto.logs.v1.logs_pb2 import SEVERITY_NUMBER_INFO, LogRecord

from quality_pipeline.config.score_exports import ScoreExport
from quality_pipeline.formats.traces.echoes import ID_ATTRIBUTE, SCOPE
from quality_pipeline.formats.traces.log_records import EVALUATION_NAME
from quality_pipeline.monitor.notifiers.message import SENDER, NotSentError, secret
from quality_pipeline.score_export.requests import answer_to, check_status, halving, reason
from quality_pipeline.score_export.scores import Answer, Score, Send

EVENT = "gen_ai.evaluation.result"
PROTOBUF = "application/x-protobuf"

_PATH = "/v1/logs"
_ENDPOINTS = ("OTEL_EXPORTER_OTLP_LOGS_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT")
_HEADERS = ("OTEL_EXPORTER_OTLP_LOGS_HEADERS", "OTEL_EXPORTER_OTLP_HEADERS")
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_ERROR_TYPES = {"error": "scorer_error", "skipped": "score_skipped", "withdrawn": "score_withdrawn"}


@contextmanager
def connect(export: ScoreExport) -> Iterator[Send]:
    url, variable = _url(export), _headers_variable(export)
    given = _headers(variable) if variable else {}
    headers = {"user-agent": SENDER} | given | {"content-type": PROTOBUF}
    headers |= {"content-encoding": "gzip"} if export.gzip else {}
    secrets = [word for value in (*given.values(), *url.params.values()) for word in value.split()]
    with httpx2.Client(headers=headers, timeout=export.timeout_seconds) as http:

        def post(scores: Sequence[Score]) -> Iterator[Answer]:
            body = _request(scores).SerializeToString()
            content = gzip.compress(body, 1) if export.gzip else body
            response = answer_to(lambda: http.post(url, content=content), export.timeout_seconds)
            refusal = _refusal(response, len(scores), variable or "headers_env")
            yield Answer(scores, refusal and reason(*refusal, scores, secrets))

        yield partial(halving, post)


def _url(export: ScoreExport) -> httpx2.URL:
    """As in OpenTelemetry's SDKs, the variable that serves every signal gets the path of logs."""
    variable = export.url_env or ("" if export.url else _first_set(_ENDPOINTS))
    if not (variable or export.url):
        raise NotSentError(f"no endpoint: set url, or the variable {_ENDPOINTS[1]}", "unset")
    with suppress(httpx2.InvalidURL):
        url = httpx2.URL(secret(variable) if variable else export.url)
        if variable == _ENDPOINTS[1] or (url.path == "/" and variable != _ENDPOINTS[0]):
            url = url.copy_with(path=url.path.rstrip("/") + _PATH)
        if url.host and url.scheme in ("http", "https"):
            return url
    raise NotSentError(f"{variable or 'url'} does not hold a URL like https://host:4318", "unset")


def _headers_variable(export: ScoreExport) -> str:
    """The usual headers hold the key to the usual endpoint, and so go to no other."""
    is_usual = not export.url and export.url_env in ("", *_ENDPOINTS)
    return export.headers_env or (_first_set(_HEADERS) if is_usual else "")


def _first_set(variables: Sequence[str]) -> str:
    return next((name for name in variables if os.environ.get(name, "").strip()), "")


def _headers(variable: str) -> dict[str, str]:
    headers = {}
    for pair in filter(str.strip, secret(variable).split(",")):
        name, equals, value = (unquote(part).strip() for part in pair.partition("="))
        if not (
            equals and _HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()
        ):
            raise NotSentError(f"{variable} must look like name=value,name=value", "unset")
        headers[name.lower()] = value
    return headers


def _refusal(response: httpx2.Response, size: int, credentials: str) -> tuple[str, str] | None:
    """What the protocol forbids to send again, and the receiver's words."""
    if response.status_code == 400:
        status = Status()
        _read(response, status)
        return "HTTP 400", status.message
    check_status(response, credentials)
    reply = ExportLogsServiceResponse()
    if not _read(response, reply):
        raise NotSentError("the answer is not OTLP; check the URL", "down", is_unsure=True)
    if not (rejected := reply.partial_success.rejected_log_records):
        return None
    what = f"it rejected {rejected:,} of a batch's {size:,}, and does not say which"
    return what, reply.partial_success.error_message


def _read(response: httpx2.Response, message: Message) -> bool:
    """Some receivers answer in JSON, or with a bare word. A web page is no receiver's answer."""
    kind = response.headers.get("content-type", "")
    with suppress(DecodeError, ParseError):
        if "json" in kind:
            Parse(response.text, message, ignore_unknown_fields=True)
        else:
            message.ParseFromString(response.content)
    return not (response.content and "html" in kind)


def _request(scores: Sequence[Score]) -> ExportLogsServiceRequest:
    request = ExportLogsServiceRequest()
    logs = request.resource_logs.add()
    logs.resource.attributes.add(key="service.name").value.string_value = SENDER
    scope = logs.scope_logs.add()
    scope.scope.name, now = SCOPE, time.time_ns()
    for score in scores:
        _fill(scope.log_records.add(time_unix_nano=now, observed_time_unix_nano=now), score)
    return request


def _fill(record: LogRecord, score: Score) -> None:
    subject = score.subject
    record.event_name, record.severity_number = EVENT, SEVERITY_NUMBER_INFO
    trace_id = _id_bytes(subject.trace_id, 16)
    if not subject.is_of_session:
        record.trace_id = trace_id
        record.span_id = trace_id and _id_bytes(subject.span_id, 8)
    attributes = {
        "event.name": EVENT,  # for a receiver that is older than the field
        EVALUATION_NAME: score.metric,
        "gen_ai.evaluation.explanation": score.explanation,
        "gen_ai.response.id": subject.response_id,
        "gen_ai.conversation.id": subject.session_id,
        "error.type": _ERROR_TYPES.get(score.status),
        "deployment.environment.name": subject.environment,
        ID_ATTRIBUTE: score.id,
        "quality_pipeline.score.scorer": score.scorer,
        "quality_pipeline.score.version": score.version,
        "quality_pipeline.score.caveat": score.caveat,
        "quality_pipeline.subject.app": subject.app,
        "quality_pipeline.subject.level": subject.level,
        "quality_pipeline.subject.id": subject.subject_id,
        "quality_pipeline.subject.time": subject.time.isoformat(timespec="seconds"),
        "quality_pipeline.subject.trace_id": None if trace_id else subject.trace_id,
    }
    for key, text in attributes.items():
        if text:
            record.attributes.add(key=key).value.string_value = text
    if score.value is not None:
        record.attributes.add(key="gen_ai.evaluation.score.value").value.double_value = score.value


def _id_bytes(logged: str | None, size: int) -> bytes:
    """Empty for an id that OpenTelemetry cannot hold. A UUID has the bytes of a trace id."""
    with suppress(ValueError):
        if len(found := bytes.fromhex((logged or "").replace("-", ""))) == size and any(found):
            return found
    return b""
