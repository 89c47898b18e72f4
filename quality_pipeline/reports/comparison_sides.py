"""The two sides of a comparison, from what a person typed."""

from datetime import date
from typing import NamedTuple

from quality_pipeline.errors import FieldError
from quality_pipeline.records import NO_VALUE
from quality_pipeline.reports.browsing import DEFAULT_DAYS, Filters, extent
from quality_pipeline.warehouse.project import Project

DAY = "day"
COLUMNS = {"prompt_version": "Prompt version", "model": "Model", "surface": "Surface", DAY: "Date"}

_OTHER_NAMES = {"prompt": "prompt_version", "date": DAY}
_MOST_LISTED = 12


class Side(NamedTuple):
    label: str
    filters: Filters
    days: list[date]


class Sides(NamedTuple):
    column: str
    a: Side
    b: Side


def column_named(typed: str) -> str:
    name = typed.strip().lower().replace("-", "_").replace(" ", "_")
    if (name := _OTHER_NAMES.get(name, name)) not in COLUMNS:
        raise FieldError(f"{typed!r} cannot be compared. Give: {', '.join(COLUMNS)}.", "column")
    return name


def choose_sides(project: Project, filters: Filters, column: str, a: str, b: str | None) -> Sides:
    """Each side has its latest days with data, unless the filters have a first day."""
    if (column := column_named(column)) == DAY:
        first, second = _spans(project, filters, a, b) if b else _around(project, filters, a)
        return periods(filters, first, second)
    if b is None:
        raise FieldError(f"give two values of {column}, such as `{column} v1 v2`.", "a")
    if getattr(filters, column) is not None:
        raise FieldError(f"the {column} is what is compared, so it cannot be a filter too.", column)
    a, b = a or NO_VALUE, b or NO_VALUE
    if a == b:
        raise FieldError(f"A and B are both {a!r}.", "b")
    sides = (_labelled(project, filters, column, *given) for given in (("a", a), ("b", b)))
    return Sides(column, *sides)


def periods(filters: Filters, before: list[date], after: list[date]) -> Sides:
    return Sides(DAY, *(Side(_span_name(days), filters.on(days), days) for days in (before, after)))


def stored_days(project: Project, filters: Filters) -> list[date]:
    """All that have data, and not only the latest."""
    return extent(project, filters._replace(first=filters.first or date.min)).days


def _labelled(project: Project, filters: Filters, column: str, field: str, value: str) -> Side:
    own = filters._replace(**{column: value})  # type: ignore[arg-type]
    span = extent(project, own)
    if span.days:
        return Side(value, own.on(span.days), span.days)
    known = span.choices[column]
    if value in known:
        hint = "Widen the dates, or lift a filter."
    elif known:
        more = ", and more" if len(known) > _MOST_LISTED else ""
        hint = f"The logs have: {', '.join(known[:_MOST_LISTED])}{more}."
    else:
        hint = f"No stored turn has a {column}."
    raise FieldError(f"no turns match the {column} {value!r}. {hint}", field)


def _around(project: Project, filters: Filters, typed: str) -> tuple[list[date], list[date]]:
    """The days before a date, and those from it on."""
    if ".." in typed:
        raise FieldError(f"give a second period to compare {typed} with, or one day alone.", "a")
    day = _day(typed, "a")
    stored = stored_days(project, filters)
    before, after = [d for d in stored if d < day], [d for d in stored if d >= day]
    if not (before and after):
        where = f"from {day} on" if before else f"before {day}"
        raise FieldError(f"no turns match {where}.{_what_is_stored(stored)}", "a")
    return (
        before if filters.first else before[-DEFAULT_DAYS:],
        after if filters.last else after[:DEFAULT_DAYS],
    )


def _spans(project: Project, filters: Filters, a: str, b: str) -> tuple[list[date], list[date]]:
    stored, chosen = stored_days(project, filters), []
    for field, typed in {"a": a, "b": b}.items():
        start, dots, end = typed.partition("..")
        if dots and not (start and end):
            raise FieldError(f"give both ends of {typed!r}, as FIRST..LAST.", field)
        first, last = _day(start, field), _day(end or start, field)
        if first > last:
            raise FieldError(f"in {typed}, the first day is after the last.", field)
        chosen.append([day for day in stored if first <= day <= last])
        if not chosen[-1]:
            raise FieldError(f"no turns match {typed}.{_what_is_stored(stored)}", field)
    if shared := sorted({*chosen[0]} & {*chosen[1]}):
        raise FieldError(f"{shared[0]} is in both periods.", "b")
    return chosen[0], chosen[1]


def _day(typed: str, field: str) -> date:
    try:
        return date.fromisoformat(typed.strip())
    except ValueError:
        raise FieldError(f"{typed!r} is not a day such as 2026-11-30.", field) from None


def _what_is_stored(days: list[date]) -> str:
    return f" There are turns from {days[0]} to {days[-1]}." if days else ""


def _span_name(days: list[date]) -> str:
    return " to ".join(map(str, sorted({*days[:1], *days[-1:]})))
