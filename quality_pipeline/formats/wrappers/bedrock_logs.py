"""Bedrock's model invocation logs, as S3 holds them or inside CloudWatch's envelopes.

They need text delivery turned on, and may come from `aws logs filter-log-events`. `errorCode` and
`requestMetadata` are read. Large bodies that Bedrock stores apart are not.
"""

from typing import Any

from quality_pipeline.formats.records.record import CheckedRecord, LogFormat
from quality_pipeline.formats.wrappers.calls import (
    call_record,
    other_fields,
    unpacked,
    unpacked_object,
)
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_count, as_name, as_object, first_present

NAME = "Bedrock invocation logs"

_SCHEMA = "ModelInvocationLog"
_MESSAGE_KEYS = ("message", "@message")  # Logs Insights writes the second
_LIST_KEYS = ("logEvents", "events")  # of a subscription, and of `aws logs filter-log-events`
_OTHER_MODELS = ("embed", "rerank", "image", "canvas", "reel", "stability.")
_INPUT_COUNTS = ("inputTokenCount", "cacheReadInputTokenCount", "cacheWriteInputTokenCount")
_USED = frozenset({"schemaType", "requestId", "timestamp", "input", "output", "requestMetadata"})


def recognises(value: Json) -> bool:
    if value.get("schemaType") == _SCHEMA:
        return True
    return any(isinstance(message, str) and _SCHEMA in message for message in _messages(value))


def records(value: Json) -> list[CheckedRecord]:
    """CloudWatch's other messages, such as Bedrock's check of its permissions, are no calls."""
    logs = [value] if "schemaType" in value else map(unpacked_object, _messages(value))
    return [_record(log) for log in logs if log.get("schemaType") == _SCHEMA]


def _messages(envelope: Json) -> list[Any]:
    events = first_present(envelope, _LIST_KEYS)
    if not isinstance(events, list):
        return [first_present(envelope, _MESSAGE_KEYS)]
    return [as_object(event).get("message") for event in events]


def _record(log: Json) -> CheckedRecord:
    sent, received = unpacked_object(log.get("input")), unpacked_object(log.get("output"))
    response = unpacked(received.get("outputBodyJson")) or None
    if error := as_name(log.get("errorCode")):
        failure = {"error": {"message": error}}
        response = [*response, failure] if isinstance(response, list) else failure
    model = as_name(log.get("modelId")) or ""
    counts = [as_count(sent.get(key)) for key in _INPUT_COUNTS]
    given = unpacked_object(log.get("requestMetadata"))
    fields = {
        "id": log.get("requestId"),
        "time": log.get("timestamp"),
        "request": unpacked(sent.get("inputBodyJson")) or None,
        "response": response,
        "model": as_object(response).get("model") or model.rpartition("/")[2],  # may be an ARN
        "input_tokens": None if counts[0] is None else sum(filter(None, counts)),
        "output_tokens": received.get("outputTokenCount"),
        "latency_ms": as_object(as_object(response).get("metrics")).get("latencyMs"),
        "missing_body": _missing_body(sent, received, has_response=bool(response)),
    }
    others = other_fields(sent | received, ("inputBodyJson", "outputBodyJson"))
    record = call_record(NAME, fields, given | others | other_fields(log, _USED))
    return record._replace(makes_turn=not any(word in model.lower() for word in _OTHER_MODELS))


def _missing_body(sent: Json, received: Json, *, has_response: bool) -> str | None:
    if path := received.get("outputBodyS3Path") or sent.get("inputBodyS3Path"):
        return f"Bedrock put a large body in S3, which we do not fetch: {path}"
    return None if has_response else "Bedrock did not log the response: turn on text delivery"


FORMAT = LogFormat(NAME, recognises, records)
