"""The days that a report covers, and those that it compares them with."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import NamedTuple

WEEK = 7


class Period(NamedTuple):
    first: date
    last: date

    @classmethod
    def ending(cls, last: date, length: int = WEEK) -> "Period":
        return cls(date.fromordinal(max(last.toordinal() - length + 1, 1)), last)

    @property
    def length(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def before(self) -> "Period":
        return Period.ending(max(self.first, date(1, 1, 2)) - timedelta(1), self.length)

    def among(self, days: Iterable[date]) -> list[date]:
        return [day for day in days if self.first <= day <= self.last]

    def __str__(self) -> str:
        if self.first == self.last:
            return spelt_day(self.last, with_year=True)
        start = spelt_day(self.first, with_year=self.first.year != self.last.year)
        return f"{start} to {spelt_day(self.last, with_year=True)}"


def choose_period(
    stored: Sequence[date], first: date | None, last: date | None, today: date
) -> Period:
    """By default, the week that ends on the latest of the `stored` days."""
    # A turn with a wrong clock must not take the report into the future.
    latest = max((day for day in stored if day <= today), default=max(stored, default=today))
    return Period(first, last or max(first, latest)) if first else Period.ending(last or latest)


def spelt_day(day: date, *, with_year: bool = False) -> str:
    return f"{day.day} {day:%b}" + (f" {day.year}" if with_year else "")
