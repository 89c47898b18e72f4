"""Times as logs spell them, to UTC."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo

from dateutil import parser, tz

from quality_pipeline.config import InputSettings
from quality_pipeline.errors import RecordError

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EPOCH_TEXT = re.compile(r"(\d{10}|\d{13}|\d{16}|\d{19})(\.\d+)?")
_YEAR_FIRST = re.compile(r"\d{4}")
# JavaScript prints "GMT+0200 (Name)", and dateutil would read that offset with its sign reversed.
_ZONE_DECORATION = re.compile(r"(?:GMT|UTC)(?=[+-])|\(.*\)$")
_ACCESS_LOG_COLON = re.compile(r"(?<=/\d{4}):")
_DEFAULTS = (datetime(2004, 1, 1), datetime(2008, 3, 3))  # noqa: DTZ001
_LONGEST_SPELLING = 100
_NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
# A spreadsheet counts days. As seconds, these numbers would all fall on 1 January 1970.
_SERIAL_DAY = re.compile(r"[45]\d{4}(\.\d+)?")
_SERIAL_START = datetime(1899, 12, 30)  # noqa: DTZ001

DateOrder = Literal["day_first", "month_first"]
ORDER_ADVICE = 'set date_order = "day_first" or "month_first" under [input]'


def parse_time(value: str | float, settings: InputSettings) -> datetime:
    try:
        text = str(value).strip()
        may_be_number = text[4:5] != "-"  # which spares an ISO time two patterns
        if may_be_number and _SERIAL_DAY.fullmatch(text):
            text = (_SERIAL_START + timedelta(seconds=round(float(text) * 86_400))).isoformat()
        elif not isinstance(value, str):
            return _from_epoch(value)
        if may_be_number and _EPOCH_TEXT.fullmatch(text):
            return _from_epoch(float(text) if "." in text else int(text))
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            moment = _from_spelling(text, settings)
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=ZoneInfo(settings.timezone))
        return moment.astimezone(UTC)
    except RecordError:
        raise
    except (ValueError, ArithmeticError):
        raise RecordError(f"time {str(value)[:60]!r} is not a date") from None


def readings(value: object) -> dict[DateOrder, str]:
    """A date such as 02/03/2026 with its year put first, in each order that it can have."""
    is_short_text = isinstance(value, str) and len(value) <= _LONGEST_SPELLING
    if not (is_short_text and (found := _NUMERIC_DATE.search(str(value)))):
        return {}
    first, second, year = int(found[1]), int(found[3]), found[4]
    rest = f"{found.string[: found.start()]} {found.string[found.end() :]}".strip(" ,T")
    orders: dict[DateOrder, tuple[int, int]] = {
        "day_first": (second, first),
        "month_first": (first, second),
    }
    return {
        order: f"{year if len(year) == 4 else '20' + year}-{month:02}-{day:02} {rest}".strip()
        for order, (month, day) in orders.items()
        if 1 <= month <= 12 and 1 <= day <= 31
    }


def _from_epoch(number: float) -> datetime:
    """Seconds, milliseconds, microseconds or nanoseconds: only one of them gives a real date."""
    per_second = next((unit for unit in (1, 10**3, 10**6) if abs(number) < unit * 10**11), 10**9)
    return _EPOCH + timedelta(microseconds=number * 10**6 // per_second)


def _from_spelling(text: str, settings: InputSettings) -> datetime:
    if len(text) > _LONGEST_SPELLING:
        raise ValueError(text)
    plain = _ACCESS_LOG_COLON.sub(" ", _ZONE_DECORATION.sub("", text))

    def read(*, day_first: bool, default: datetime = _DEFAULTS[0]) -> datetime:
        return parser.parse(plain, default=default, dayfirst=day_first, tzinfos=_zone)

    month_first = read(day_first=False)
    if month_first != read(day_first=False, default=_DEFAULTS[1]):
        raise RecordError(f"time {text!r} lacks a year, month or day")
    if _YEAR_FIRST.match(plain) or settings.date_order == "month_first":
        return month_first
    day_first = read(day_first=True)
    if day_first != month_first and settings.date_order is None:
        raise RecordError(f"time {text!r} is ambiguous: {ORDER_ADVICE}")
    return day_first


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return tz.tzoffset(None, offset)
    if name:
        raise RecordError(f"time zone {name!r} is ambiguous: write an offset such as +01:00")
    return None
