"""JSON Lines, from a bookmark on."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedIOBase

from quality_pipeline.errors import RecordError
from quality_pipeline.formats.containers import entries
from quality_pipeline.formats.containers.entries import CHUNK_BYTES, Entry, oversized
from quality_pipeline.formats.containers.json_values import items_of, json_entry

_KEPT_BYTES = 10_000  # of a line that is too long


@dataclass
class Bookmark:
    offset: int = 0  # the bytes before it need no second reading
    line: int = 1  # the line that the offset is in


def read_json_lines(stream: BufferedIOBase, bookmark: Bookmark, ending: bytes) -> Iterator[Entry]:
    """Moves the bookmark past each line that is whole. Half a last line is left for later."""
    pieces: list[bytes] = []  # of the line that is not yet ended
    held = 0
    while chunk := stream.read1(CHUNK_BYTES):
        if not held and chunk.isspace():
            bookmark.offset += len(chunk)
            bookmark.line += chunk.count(ending)
            continue
        *lines, rest = chunk.split(ending)
        for text in lines:
            size = held + len(text)
            if held:
                text, pieces, held = b"".join([*pieces, text]), [], 0
            if entry := _entry(bookmark.line, text, size):
                yield from items_of(entry)
            bookmark.offset += size + 1
            bookmark.line += 1
        held += len(rest)
        if held > entries.MAX_RECORD_BYTES:
            pieces = [b"".join([*pieces[:1], rest])[:_KEPT_BYTES]]
        elif rest:
            pieces.append(rest)
    if last := _entry(bookmark.line, b"".join(pieces), held):
        if isinstance(last.value, RecordError):
            unfinished = (
                f"the last line is unfinished, and is read again when it grows: {last.value}"
            )
            yield last._replace(value=RecordError(unfinished))
        else:
            yield from items_of(last)
            bookmark.offset += held


def _entry(line: int, text: bytes, size: int) -> Entry | None:
    if size > entries.MAX_RECORD_BYTES:
        return oversized(line, text[:_KEPT_BYTES])
    # On any line: files that each begin with a mark get joined with cat, and a log that is
    # truncated under its writer starts with a run of zeros.
    text = text.removeprefix(codecs.BOM_UTF8).lstrip(b"\0")
    return json_entry(line, text) if text and not text.isspace() else None
