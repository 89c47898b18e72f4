"""The binary frames in which Bedrock streams, as the events that its SDKs would yield."""

import base64
import struct

from quality_pipeline.errors import RecordError
from quality_pipeline.formats.bodies.sse import EventStream
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_object, parse_json

# botocore copies what it holds after each frame, so it is given a little at a time.
STEP_BYTES = 2**16


def is_aws_stream(data: bytes) -> bool:
    """A frame opens with its length in four bytes, and no text opens with a zero."""
    return data.startswith(b"\0")


def read_aws_stream(data: bytes) -> EventStream:
    """A frame that was cut short is dropped."""
    from botocore.eventstream import EventStreamBuffer, ParserError

    frames = EventStreamBuffer()
    events: list[Json] = []
    bytes_read = 0
    try:
        for start in range(0, len(data), STEP_BYTES):
            frames.add_data(data[start : start + STEP_BYTES])
            for frame in frames:
                bytes_read += frame.prelude.total_length
                events.append(_event(frame.headers, frame.payload))
    except (ParserError, struct.error, KeyError, ValueError):
        raise RecordError("the response is an AWS event stream with a damaged frame") from None
    return EventStream(events, ends_inside_event=bytes_read < len(data))


def unwrapped(event: Json) -> Json:
    """InvokeModel wraps each of the vendor's events again, as base64 under `bytes`."""
    wrapped = (as_object(event.get("chunk")) or event).get("bytes")
    if not isinstance(wrapped, str):
        return event
    try:
        text = base64.b64decode(wrapped, validate=True).decode(errors="replace")
    except ValueError:
        text = wrapped  # an SDK has decoded it
    return as_object(parse_json(text)) or event


def _event(headers: Json, payload: bytes) -> Json:
    body = as_object(parse_json(payload.decode(errors="replace")))
    if headers.get(":message-type") in ("exception", "error"):
        code = str(headers.get(":exception-type") or headers.get(":error-code") or "")
        details = {"message": headers.get(":error-message")} | body
        return {"error": details | {"code": code[:1].upper() + code[1:]}}
    return unwrapped({str(headers.get(":event-type")): body})
