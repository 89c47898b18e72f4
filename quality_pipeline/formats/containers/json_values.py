"""One JSON text as a value."""

import json
from collections.abc import Iterator

import msgspec

from quality_pipeline.errors import RecordError
from quality_pipeline.formats.containers.entries import Entry
from quality_pipeline.formats.transcripts.layouts import is_message_list

MAX_NESTING = 200

_decode = msgspec.json.Decoder().decode
_TOO_DEEP = f"nested more than {MAX_NESTING} levels deep"


def json_entry(line: int, text: bytes) -> Entry:
    try:
        value = _parsed(text)
        if _openings(text) > MAX_NESTING and _is_too_deep(value):
            raise RecordError(_TOO_DEEP)
    except RecordError as error:
        return Entry(line, error, text)
    return Entry(line, value, text)


def items_of(entry: Entry) -> Iterator[Entry]:
    """A line may hold a list of records, or the messages of one transcript."""
    if is_message_list(entry.value):
        yield entry._replace(value={"messages": entry.value})
    elif isinstance(entry.value, list):
        for item in entry.value:
            yield Entry(entry.line, item, entry.text)
    else:
        yield entry


def _parsed(text: bytes) -> object:
    try:
        try:
            return _decode(text)
        except msgspec.DecodeError:
            return _parsed_loosely(text.decode())
    except UnicodeDecodeError:
        raise RecordError("not UTF-8 text") from None
    except json.JSONDecodeError as error:
        raise RecordError(f"not JSON: {error.msg} (column {error.colno})") from None
    except RecursionError:
        raise RecordError(_TOO_DEEP) from None
    except ValueError:
        raise RecordError("holds a number that is out of range") from None


def _parsed_loosely(text: str) -> object:
    """Python's loggers write NaN, read here as null, and JavaScript's cut emoji in half."""
    value = json.loads(text, parse_constant=lambda _: None)
    return _decode(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def _openings(text: bytes) -> int:
    """Of objects and lists. `replace` finds a rare byte several times as fast as `count` does."""
    return len(text) - len(text.replace(b"{", b"").replace(b"[", b""))


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return False
    return True
