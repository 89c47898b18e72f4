"""fields: the share of a JSON answer's fields that hold the expected value."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from quality_pipeline.records import Json, Turn
from quality_pipeline.scoring.checks.outcome import Outcome, tally
from quality_pipeline.scoring.checks.structured import (
    MISSING,
    field_at,
    json_answer,
    not_json,
    shown,
)
from quality_pipeline.scoring.checks.text import folded

_AMOUNT = re.compile(r"-?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?")


def check(wanted: Json, turn: Turn) -> Outcome:
    if (document := json_answer(turn)) is MISSING:
        return not_json(turn)
    pairs = [*_pairs(wanted, document)]
    wrong = [
        f"{path} is {shown(given)}, not {shown(value)}"
        for path, value, given in pairs
        if not _same(value, given)
    ]
    return tally(len(pairs), wrong, "wrong", shown(wanted), shown(document))


def _pairs(wanted: Json, document: Any, prefix: str = "") -> Iterator[tuple[str, Any, Any]]:
    for path, value in wanted.items():
        given = field_at(document, path)
        if isinstance(value, dict) and value:
            yield from _pairs(value, given, f"{prefix}{path}.")
        else:
            yield prefix + path, value, given


def _same(wanted: Any, given: Any) -> bool:
    if wanted is None:
        return given is None or given is MISSING
    if isinstance(wanted, dict) and wanted:
        return all(_same(value, found) for _, value, found in _pairs(wanted, given))
    if isinstance(wanted, list) and isinstance(given, list):
        return len(wanted) == len(given) and all(map(_same, wanted, given))
    if isinstance(wanted, str) and isinstance(given, str):
        return folded(wanted) == folded(given)
    if (amount := _amount(wanted)) is not None:
        return amount == _amount(given)
    return type(wanted) is type(given) and wanted == given


def _amount(value: Any) -> Decimal | None:
    if isinstance(value, str) and _AMOUNT.fullmatch(digits := value.strip(" $€£¥₹")):
        return Decimal(digits.replace(",", ""))
    return Decimal(str(value)) if type(value) in (int, float) else None
