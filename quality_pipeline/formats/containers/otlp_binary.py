"""OTLP traces or logs as protobuf, and the collector's files, where a batch follows its length."""

import re
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedIOBase
from itertools import count

import zstandard

from quality_pipeline.errors import RecordError
from quality_pipeline.formats.containers import entries
from quality_pipeline.formats.containers.entries import CHUNK_BYTES, Entry, oversized
from quality_pipeline.formats.containers.json_values import json_entry

_ZSTD = b"\x28\xb5\x2f\xfd"
_FRAMED = re.compile(rb"[\x00-\x07].{3}(?:\n|\{|" + re.escape(_ZSTD) + rb")", re.DOTALL)
# Field 1 with its length, then a resource or a scope. JSON never holds the byte 0x12.
_MESSAGE = re.compile(rb"\n[\x80-\xff]{0,4}[\x00-\x7f](?:\n.*)?\x12", re.DOTALL)
_LONGEST_VARINT = 5


def is_framed(head: bytes) -> bool:
    return bool(_FRAMED.match(head)) and any(head[:4])


def is_message(head: bytes) -> bool:
    return bool(_MESSAGE.match(head))


def read_frames(stream: BufferedIOBase) -> Iterator[Entry]:
    for number in count(1):
        if not (prefix := stream.read(4)):
            return
        data = _take(stream, int.from_bytes(prefix) if len(prefix) == 4 else 1)
        if data and data.startswith(_ZSTD):
            try:
                data = (
                    zstandard.ZstdDecompressor()
                    .stream_reader(data)
                    .read(entries.MAX_RECORD_BYTES + 1)
                )
            except zstandard.ZstdError:
                yield Entry(number, RecordError("the batch is not valid zstd"))
                continue
        if data is None or len(data) > entries.MAX_RECORD_BYTES:
            yield oversized(number)
        else:
            yield json_entry(number, data) if data.startswith(b"{") else _batch(number, data)


def read_message(stream: BufferedIOBase) -> Iterator[Entry]:
    """A request is nothing but its resources in a row, so they are read one at a time."""
    for number in count(1):
        header = stream.read(1)
        if not header:
            return
        length = 0
        for shift in range(_LONGEST_VARINT):
            header += (byte := stream.read(1) or b"\1")
            length |= (byte[0] & 0x7F) << 7 * shift
            if byte[0] < 0x80:
                break
        data = _take(stream, length)
        yield oversized(number) if data is None else _batch(number, header + data)


def _take(stream: BufferedIOBase, length: int) -> bytes | None:
    """None when it is past the limit, and has been skipped."""
    if length > entries.MAX_RECORD_BYTES:
        while length > 0 and (skipped := stream.read(min(length, CHUNK_BYTES))):
            length -= len(skipped)
        return None
    if len(data := stream.read(length)) < length:
        raise RecordError("the file ends inside a batch")
    return data


def _batch(number: int, data: bytes) -> Entry:
    """Nothing in the bytes says which signal they hold, but only spans begin with a trace id."""
    from google.protobuf.json_format import MessageToDict  # slow to import, and seldom needed
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    with suppress(DecodeError):
        traces = TracesData.FromString(data)
        scopes = (scope for resource in traces.resource_spans for scope in resource.scope_spans)
        spans = [span for scope in scopes for span in scope.spans]
        if not spans or any(span.trace_id or span.start_time_unix_nano for span in spans):
            return Entry(number, MessageToDict(traces))
    try:
        return Entry(number, MessageToDict(LogsData.FromString(data)))
    except DecodeError:
        return Entry(number, RecordError("not OTLP traces or logs in protobuf"))
