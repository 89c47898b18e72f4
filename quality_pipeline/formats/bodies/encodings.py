"""An event record's request and response, out of their encodings."""

import base64
from typing import Any, NamedTuple

import zstandard

from quality_pipeline.errors import RecordError
from quality_pipeline.formats.bodies.aws_stream import is_aws_stream, read_aws_stream
from quality_pipeline.formats.bodies.sse import (
    EventStream,
    is_event_stream,
    read_event_stream,
    read_json_stream,
)
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_count, as_name, parse_json

MAX_BODY_BYTES = 64 * 2**20
MAX_STRING_NESTING = 3
# zstd expands up to 32,768 times, so one step can overshoot the cap by no more than 32 MB.
ZSTD_STEP_BYTES = 1024

Body = Json | list[Any] | EventStream | str


class Bodies(NamedTuple):
    """One HTTP exchange, as a dialect sees it."""

    request: Body
    response: Body
    status: int | None = None
    url: str | None = None
    error: object = None  # what the record says went wrong, beside the bodies

    @property
    def has_error_status(self) -> bool:
        return self.status is not None and self.status >= 400


def read_bodies(fields: Json) -> Bodies:
    request = _read_body(fields, ("request", "request_zstd"))
    status, url = as_count(fields.get("status")), as_name(fields.get("url"))
    return Bodies(request, read_response(fields), status, url, fields.get("error"))


def reports_failure(fields: Json) -> bool:
    """Whether the record itself says that the call failed, so that it may have no response."""
    return bool(fields.get("error")) or (as_count(fields.get("status")) or 0) >= 400


def read_response(fields: Json) -> Body:
    body = _read_body(fields, ("response", "response_zstd", "response_base64"))
    return (read_json_stream(body) or body) if isinstance(body, str) else body


def _read_body(fields: Json, keys: tuple[str, ...]) -> Body:
    # A table with a column for each encoding leaves the unused ones empty.
    for key in keys:
        if body := fields.get(key):
            return _parsed(body if key == keys[0] else _decoded(key, body))
    return ""


def _decoded(key: str, encoded: str) -> Body:
    try:
        # Takes both alphabets, and the extra padding stands in for any that was stripped.
        data = base64.urlsafe_b64decode(encoded + "==")
    except ValueError:
        raise RecordError(f"`{key}` is not base64") from None
    if key.endswith("_zstd"):
        data = _decompressed(key, data)
    if is_aws_stream(data):
        return read_aws_stream(data)
    return data.decode(errors="replace")  # a stream can be cut inside a character


def _decompressed(key: str, data: bytes) -> bytes:
    """Every frame, whether or not it declares its size."""
    decompressor = zstandard.ZstdDecompressor()
    frame = decompressor.decompressobj()
    output = bytearray()
    position = 0
    try:
        while position < len(data):
            if frame.eof:
                frame = decompressor.decompressobj()
            step = data[position : position + ZSTD_STEP_BYTES]
            output += frame.decompress(step)
            position += len(step) - len(frame.unused_data)
            if len(output) > MAX_BODY_BYTES:
                raise RecordError(f"`{key}` is over {MAX_BODY_BYTES >> 20} MB when decompressed")
    except zstandard.ZstdError:
        raise RecordError(f"`{key}` is not valid zstd") from None
    if not frame.eof:
        raise RecordError(f"`{key}` is not valid zstd: it is cut short")
    return bytes(output)


def _parsed(body: Body) -> Body:
    for _ in range(MAX_STRING_NESTING):
        if not isinstance(body, str):
            break
        body = body.removeprefix("\ufeff")
        if is_event_stream(body):
            return read_event_stream(body)
        parsed = parse_json(body)
        if parsed is None:
            break
        body = parsed
    return body
