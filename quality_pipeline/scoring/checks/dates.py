"""Dates and times of day, as keys that are equal across formats."""

import re

from quality_pipeline.scoring.checks.figure import Key, Mention, whole_number

_MONTH_NAMES = (
    "january jan januar janvier enero janeiro gennaio",
    "february feb februar février febrero fevereiro febbraio",
    "march mar märz mars marzo março",
    "april apr avril abril aprile",
    "may mai mayo maio maggio",
    "june jun juni juin junio junho giugno",
    "july jul juli juillet julio julho luglio",
    "august aug août agosto",
    "september sep sept septembre septiembre setembro settembre",
    "october oct oktober octobre octubre outubro ottobre",
    "november nov novembre noviembre novembro",
    "december dec dezember décembre diciembre dezembro dicembre",
)
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th|er|º)?"
_YEAR = r"(?:(?:\.?,? |-| de )(?P<year>(?:19|20)\d\d)(?!\d))?"
_ENDS = r"(?![\w%]|[.,:]\d)"

_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.]|年)(\d\d?)(?:[-/.]|月)(\d\d?)(?!\d)(?:T(?=\d)|日)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|(?<=/)\d\d)(?!\d)")
_YEAR_AND_MONTH = re.compile(rf"((?:19|20)\d\d)-(0[1-9]|1[0-2]){_ENDS}")
_NO_YEAR = re.compile(rf"(\d\d?)(?:/(\d\d?){_ENDS}|月(\d\d?)日)")
_AFTER_MONTH = re.compile(rf"{_DAY}{_ENDS}{_YEAR}")
_BEFORE_MONTH = re.compile(rf"{_DAY}\.?[ -](?:of |de )?(?P<month>[^\W\d]{{3,10}})\b{_YEAR}")
_CLOCK = re.compile(
    r"([0-2]?\d)(?:(?::|h|\.(?=\d\d ?(?:[ap]\.?m\b|uhr)))([0-5]\d)(?::[0-5]\d(?:\.\d{1,9})?)?)?"
    r"(?!\d)(?: ?([ap])(?:\.m\.|m\b)|( ?uhr\b| o['’]clock)|z\b|(?<=:\d\d:\d\d)[+-]\d\d:?00)?",
    re.IGNORECASE,
)


def read_date(text: str, start: int, word_before: str) -> Mention | None:
    """The date whose first digit is at `start`."""
    if found := _YEAR_FIRST.match(text, start):
        year, month, day = map(int, found.groups())
        return _date(found[0], year, (month, day))
    if found := _YEAR_LAST.match(text, start):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        year += 0 if year > 99 else 2000 if year < 50 else 1900
        return _date(found[0], year, (first, second), (second, first))
    if found := _YEAR_AND_MONTH.match(text, start):
        return Mention(found[0], keys=(("month", int(found[1]), int(found[2])),))
    if found := _NO_YEAR.match(text, start):  # or a fraction, or a mark out of ten
        first, second = int(found[1]), int(found[2] or found[3])
        date = _date(found[0], None, (first, second), (second, first)) or Mention(found[0])
        return date._replace(parts=(whole_number(first), whole_number(second)))
    found, name = _BEFORE_MONTH.match(text, start), word_before
    if found and _month(found["month"]):
        name = found["month"]
    elif not (_month(name) and (found := _AFTER_MONTH.match(text, start))):
        return None
    named_year = int(found["year"]) if found["year"] else None
    return _date(found[0], named_year, (_month(name), int(found["day"])))


def read_clock(text: str, start: int) -> Mention | None:
    found = _CLOCK.match(text, start)
    if not found or not any(found.groups()[1:]) or (hour := int(found[1])) > 24:
        return None
    minute, half = int(found[2] or 0), (found[3] or "").lower()
    if half:
        keys = clock_keys(hour % 12 + 12 * (half == "p"), minute)[:1]
    else:  # "07:00" is on the 24-hour clock, and "7:00" may not be
        is_certain = found[1].startswith("0") or found[0].count(":") > 1
        keys = clock_keys(hour, minute)[: 1 if is_certain else 2]
    return Mention(found[0], keys=keys)


def clock_keys(hour: int, minute: int = 0) -> tuple[Key, ...]:
    hours = (hour, hour + 12) if 1 <= hour <= 12 else (hour,)
    return tuple(("clock", each % 24 * 60 + minute) for each in hours)


def _month(word: str) -> int:
    return 0 if word in ("may", "march") else _MONTHS.get(word.lower(), 0)  # those are verbs


def _date(text: str, year: int | None, *readings: tuple[int, int]) -> Mention | None:
    keys = tuple(("date", year, m, d) for m, d in readings if 1 <= m <= 12 and 1 <= d <= 31)
    return Mention(text, keys=keys) if keys else None
