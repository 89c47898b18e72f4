"""Optional fields as teams log them. Each reader gives None unless the meaning is plain."""

import re
import unicodedata

from quality_pipeline.formats.replies import describe_provider_error
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_amount, as_count, as_name

_DURATION = re.compile(r"(\d{1,15}(?:\.\d{1,15})?) ?([a-z]{1,12})")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'’ \xa0\u202f])\d{3}(?:\1\d{3}){0,5}")
_FRACTION = re.compile(r"(.{1,30})[.,](\d{1,20}(?:[eE][+-]?\d{1,3})?)")
_FAILED_STATUS = re.compile(r"error|errored|failed|failure|(?:429|5\d\d)(?:\.0| .*)?")
_NO_ERROR = frozenset(
    {"", "none", "null", "nan", "n/a", "na", "-", "false", "no", "0", "0.0", "{}", "[]", "ok"}
)
_MILLISECONDS = {
    **dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), 1),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1000),
}


def unwrapped(value: object, keys: tuple[str, ...]) -> object:
    """The one value that an object has under these keys, or that a list holds."""
    if isinstance(value, dict):
        value = [value[key] for key in keys if value.get(key) is not None]
    if isinstance(value, list):
        return value[0] if value and value.count(value[0]) == len(value) else None
    return value


def as_label(value: object) -> str | None:
    """A name that turns are grouped by, so it must have one spelling."""
    name = as_name(value if type(value) is str else unwrapped(value, ("name", "id", "model")))
    return name and unicodedata.normalize("NFC", name)


def as_id(value: object) -> str | None:
    if value is None:
        return None
    return as_name(value if type(value) is str else unwrapped(value, ("id", "$oid")))


def as_milliseconds(value: object) -> float | None:
    found = _DURATION.fullmatch(value.strip().lower()) if isinstance(value, str) else None
    if found and found[2] in _MILLISECONDS:
        return float(found[1]) * _MILLISECONDS[found[2]]
    return _as_decimal(value)


def as_dollars(value: object) -> float | None:
    if isinstance(value, str):
        value = value.strip().removeprefix("$").removesuffix("USD")
    return _as_decimal(value)


def as_tokens(value: object) -> int | None:
    """A count is whole, so the mark in 1,234 or 1.234 can only group thousands."""
    if isinstance(value, str) and (grouped := _GROUPED.fullmatch(value.strip())):
        return as_count(grouped[0].replace(grouped[1], ""))
    return as_count(value if type(value) is int else _as_decimal(value))


def _as_decimal(value: object) -> float | None:
    """Also 0,5 and 1.234,5 and 1 234. Not 1,234, which can mean two things."""
    if (amount := as_amount(value)) is not None or not isinstance(value, str):
        return amount
    text = unicodedata.normalize("NFKC", value).strip()
    if grouped := _GROUPED.fullmatch(text):
        return None if text.count(",") == 1 else as_amount(text.replace(grouped[1], ""))
    if not (parts := _FRACTION.fullmatch(text)):
        return as_amount(text)
    grouped = _GROUPED.fullmatch(parts[1])
    return as_amount(f"{parts[1].replace(grouped[1], '') if grouped else parts[1]}.{parts[2]}")


def logged_failure(fields: Json) -> str | None:
    """What a turn record says went wrong. A status such as 404 is the product's own affair."""
    error = fields.get("error")
    is_set = any(error.values()) if isinstance(error, dict) else error
    if is_set and str(error).strip().lower() not in _NO_ERROR:
        return describe_provider_error(as_count(fields.get("status")), error)
    status = as_name(fields.get("status"))
    return f"status {status[:100]}" if status and _FAILED_STATUS.fullmatch(status.lower()) else None
