"""What every container gives: the values in a file, one at a time."""

from typing import NamedTuple

from quality_pipeline.errors import RecordError

MAX_RECORD_BYTES = 64 * 2**20
CHUNK_BYTES = 2**20


class Entry(NamedTuple):
    line: int  # or row, or item: where a person would look for it
    value: object  # a RecordError when it could not be read
    text: bytes = b""  # as it stood in the file, to keep if it is set aside
    former_key: str | None = None  # of the one turn that its whole table was once read as


def oversized(line: int, start: bytes = b"") -> Entry:
    limit = MAX_RECORD_BYTES // 2**20
    return Entry(line, RecordError(f"longer than the limit of {limit} MB for a record"), start)
