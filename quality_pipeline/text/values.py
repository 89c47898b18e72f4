"""Untrusted JSON values as the types that a column can hold. What does not fit becomes None."""

import json
import math
from typing import Any

import msgspec

from quality_pipeline.records import Json
from quality_pipeline.text.printed_values import parse_printed

LARGEST_INTEGER = 2**63 - 1
MAX_KEYS_SHOWN = 12

_decode = msgspec.json.Decoder().decode
_encode = msgspec.json.Encoder().encode


def parse_json(text: str) -> Any:
    """The object, array or string that the text holds, or None."""
    if not text.lstrip().startswith(("{", "[", '"')):
        return None
    try:
        return _decode(text)
    except (ValueError, RecursionError):
        pass
    try:
        # Python's own parser also takes NaN and half an emoji, both of which loggers write.
        return without_surrogates(json.loads(text))
    except (ValueError, RecursionError):
        return None


def parse_cell(text: str) -> Any:
    """As `parse_json`, and also what Python or NumPy printed."""
    parsed = parse_json(text)
    return parse_printed(text) if parsed is None else parsed


def without_surrogates(value: Any) -> Any:
    """A copy that can be written as UTF-8."""
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, list):
        return [without_surrogates(item) for item in value]
    if isinstance(value, dict):
        return {without_surrogates(key): without_surrogates(item) for key, item in value.items()}
    return value


def as_text(value: object) -> str | None:
    if isinstance(value, str):
        return value
    if type(value) is int or (type(value) is float and math.isfinite(value)):
        return str(value)
    return None


def as_name(value: object) -> str | None:
    """An id or label. Blank is absent, and 7.0 is the 7 that a data frame turned into a float."""
    if isinstance(value, str):
        return value.strip() or None
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return as_text(value)


def as_json_text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else _encode(value).decode()


def as_number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, (float, int, str)):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def as_amount(value: object) -> float | None:
    number = as_number(value)
    return number if number is not None and number >= 0 else None


def as_count(value: object) -> int | None:
    if type(value) is not int:
        number = as_amount(value)
        if number is None:
            return None
        value = round(number)
    return value if 0 <= value <= LARGEST_INTEGER else None


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    """A list, a list written out in a string, or a single item."""
    if isinstance(value, list):
        return value
    if isinstance(value, str) and isinstance(parsed := parse_cell(value), list):
        return parsed
    return [] if value is None else [value]


def first_present(fields: Json, keys: tuple[str, ...]) -> Any:
    for key in keys:
        if (value := fields.get(key)) is not None:
            return value
    return None


def content_text(content: object) -> str:
    """A message's text, whether it is a string or a list of parts. Reasoning is left out."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(filter(None, map(content_text, content)))
    if isinstance(content, dict):
        is_reasoning = content.get("type") in ("thinking", "reasoning")
        return "" if is_reasoning else content_text(content.get("text"))
    return as_text(content) or ""


def type_name(value: object) -> str:
    names = {dict: "an object", list: "a list", str: "text", bool: "true or false"}
    return "null" if value is None else names.get(type(value), "a number")


def show_keys(fields: Json) -> str:
    keys = list(fields)
    shown = ", ".join(str(key)[:24] for key in keys[:MAX_KEYS_SHOWN])
    if len(keys) > MAX_KEYS_SHOWN:
        shown += f" and {len(keys) - MAX_KEYS_SHOWN} more"
    return shown or "none"
