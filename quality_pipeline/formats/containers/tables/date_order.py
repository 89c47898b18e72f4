"""Is 02/03/2026 in February or in March? The settings say, or else the column's other dates."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

import msgspec

from quality_pipeline.config import Settings
from quality_pipeline.errors import RecordError
from quality_pipeline.formats.containers.entries import Entry
from quality_pipeline.formats.records.column_names import naming_of
from quality_pipeline.formats.times import ORDER_ADVICE, DateOrder, readings


def with_date_order(read: Callable[[], Iterator[Entry]], settings: Settings) -> Iterator[Entry]:
    """The entries, with the year first in ambiguous dates. Only such a date costs another pass."""
    if order := settings.input.date_order:
        yield from (_settled(entry, {order}, settings) for entry in read())
        return
    for done, entry in enumerate(read()):  # noqa: B007
        if _is_ambiguous(_date(entry, settings)[1]):
            break
        yield entry
    else:
        return
    proven: set[DateOrder] = set()
    with suppress(Exception):  # the next pass meets the damage again, after what comes before it
        for entry in read():
            if len(possible := _date(entry, settings)[1]) == 1:
                proven.update(possible)
    yield from (_settled(entry, proven, settings) for entry in islice(read(), done, None))


def _date(entry: Entry, settings: Settings) -> tuple[str, dict[DateOrder, str]]:
    row = entry.value
    if isinstance(row, dict):
        column = naming_of(tuple(row), settings.columns).sources.get("time", "")
        return column, readings(row.get(column))
    return "", {}


def _is_ambiguous(possible: dict[DateOrder, str]) -> bool:
    return len(set(possible.values())) > 1


def _settled(entry: Entry, orders: set[DateOrder], settings: Settings) -> Entry:
    column, possible = _date(entry, settings)
    row = entry.value
    if not (isinstance(row, dict) and _is_ambiguous(possible)):
        return entry
    if len(orders) == 1:
        return entry._replace(value=row | {column: possible[min(orders)]})
    why = "has dates in both orders" if orders else "has no date that shows the order"
    problem = f"time {row[column]!r} is ambiguous, and column `{column}` {why}: {ORDER_ADVICE}"
    return Entry(entry.line, RecordError(problem), entry.text or msgspec.json.encode(row))
