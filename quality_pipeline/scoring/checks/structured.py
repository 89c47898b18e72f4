"""An answer that is JSON, and the fields in it."""

import re
from typing import Any

import msgspec

from quality_pipeline.records import Turn
from quality_pipeline.scoring.checks.outcome import Outcome
from quality_pipeline.scoring.checks.text import unfenced

MISSING = object()

_STEP = re.compile(r"[^.\[\]]+")


def json_answer(turn: Turn) -> Any:
    """MISSING unless the whole answer is JSON, fenced or not."""
    try:
        return msgspec.json.decode(unfenced(turn.answer or ""))
    except (ValueError, RecursionError):
        return MISSING


def not_json(turn: Turn) -> Outcome:
    return Outcome(False, 0.0, "the answer is not JSON", "JSON", turn.answer or "no answer")


def field_at(document: Any, path: str) -> Any:
    """`total`, `customer.name`, `items.0.sku` or `items[0].sku`."""
    if isinstance(document, dict) and path in document:
        return document[path]
    for step in _STEP.findall(path):
        if isinstance(document, list) and step.isdecimal() and int(step) < len(document):
            document = document[int(step)]
        elif isinstance(document, dict) and step in document:
            document = document[step]
        else:
            return MISSING
    return document


def shown(value: Any) -> str:
    return "missing" if value is MISSING else msgspec.json.encode(value).decode()
