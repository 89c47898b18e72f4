"""A database row as the JSON record that a log file would hold."""

import base64
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import msgspec
import zstandard

from quality_pipeline.config import SqlSource
from quality_pipeline.digests import digest_bytes
from quality_pipeline.formats.containers.entries import MAX_RECORD_BYTES, Entry, oversized
from quality_pipeline.formats.records.fields import KNOWN_KEYS
from quality_pipeline.records import Json, without_nulls

_NUMBER_DIGITS = 13  # 52 bits, which a JSON reader holds exactly


def row_entry(row: Json, source: SqlSource) -> Entry:
    """A row has no line, so it gets a number made from its content."""
    record = dict(_field(name, value) for name, value in _mapped(row, source).items())
    text = msgspec.json.encode(record)
    number = int(digest_bytes(text)[:_NUMBER_DIGITS], 16)
    return oversized(number, text) if len(text) > MAX_RECORD_BYTES else Entry(number, record, text)


def _mapped(row: Json, source: SqlSource) -> Json:
    mapping = source.columns
    fields = {
        f"column_{name}" if name in mapping else name: value
        for name, value in row.items()
        if name not in mapping.values()
    }
    for ours, theirs in mapping.items():
        fields[ours] = row[theirs]
    if isinstance(row[source.cursor], datetime | str) and "time" not in map(str.lower, fields):
        fields["time"] = row[source.cursor]
    return without_nulls(fields)


def _field(name: str, value: object) -> tuple[str, object]:
    if isinstance(value, str | int | float | dict):
        return name, value
    if isinstance(value, bytes | bytearray | memoryview):
        return _binary_field(name, bytes(value))
    if isinstance(value, Decimal):
        is_whole = value.is_finite() and value == value.to_integral_value()
        return name, int(value) if is_whole else float(value)
    if isinstance(value, datetime):
        # In UTC, so that the server's time zone is no part of the record.
        is_zoned = value.tzinfo and datetime.min.year < value.year < datetime.max.year  # noqa: DTZ901
        return name, (value.astimezone(UTC) if is_zoned else value).isoformat()
    if isinstance(value, timedelta) and name == "latency_ms":
        return name, value / timedelta(milliseconds=1)
    return name, msgspec.to_builtins(value, enc_hook=str)


def _binary_field(name: str, data: bytes) -> tuple[str, str]:
    field = name.lower()
    if field in ("request", "response") and data.startswith(zstandard.FRAME_HEADER):
        name = f"{field}_zstd"
    elif field == "response":  # may be Bedrock's binary stream
        name = "response_base64"
    elif field in KNOWN_KEYS and not field.endswith(("_zstd", "_base64", "id")):
        return name, data.decode(errors="replace")
    return name, base64.b64encode(data).decode()
