"""What every wrapper does: builds the event record of one call."""

import re
from collections.abc import Container
from functools import lru_cache
from typing import Any

from quality_pipeline.formats.records.record import CheckedRecord, check_record
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_object, parse_json

_PRIVATE_KEY = re.compile(
    r"(?:^|[_-])(?:api[_-]?key|key_hash|authorization|password|cookies?|headers|credentials?|token"
    r"|access_key(?:_id)?|email|ip_address|key_auth(?:_metadata)?)$|(?:^|[_-])secret(?:$|[_-])"
)
_BODIES = ("request", "response")


def call_record(format_name: str, fields: Json, others: Json) -> CheckedRecord:
    """Either body may be missing. `others` become the turn's metadata."""
    fields = {key: value for key, value in fields.items() if value not in (None, "")}
    if others:
        fields["metadata"] = without_secrets(others)
    record = check_record(dict.fromkeys(_BODIES, "") | fields)
    for body in _BODIES:
        if body not in fields:  # or it would blank the body that another part brings
            del record.fields[body]
    return record._replace(format=format_name)


def without_secrets(value: Any) -> Any:
    """Without keys and their hashes, headers, and e-mail and IP addresses."""
    if isinstance(value, list):
        return [without_secrets(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: without_secrets(item)
        for key, item in value.items()
        if item not in (None, "") and not _is_private(key)
    }


@lru_cache(maxsize=1024)
def _is_private(key: object) -> bool:
    return bool(_PRIVATE_KEY.search(str(key).lower()))


def other_fields(fields: Json, used: Container[str]) -> Json:
    return {key: value for key, value in fields.items() if key not in used}


def unpacked(value: Any) -> Any:
    """Tables hold JSON as text, and a JSON column that was given text holds it twice over."""
    for _ in range(2):
        if not isinstance(value, str) or (parsed := parse_json(value)) is None:
            break
        value = parsed
    return value


def unpacked_object(value: object) -> Json:
    return as_object(unpacked(value))
