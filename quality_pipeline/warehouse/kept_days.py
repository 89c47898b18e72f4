"""What a page has read of each day, kept in memory for as long as that day's files are the same.

A list has to look at every turn to count and sort them, yet a run changes only a few days.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass
from datetime import date

from quality_pipeline.lazy_polars import pl
from quality_pipeline.warehouse.delta import StoredTable
from quality_pipeline.warehouse.reminder import Reminder

MOST_BYTES = 512 * 2**20
IDLE_SECONDS = 15 * 60

_COLUMN_BYTES = 512  # even with no rows
_IN_USE_SECONDS = 60
_TURNS_AT_ONCE = 100_000


@dataclass
class _Day:
    files: Hashable
    rows: pl.DataFrame
    size: int
    used_at: float


class _Store:
    def __init__(self) -> None:
        self._days: dict[Hashable, _Day] = {}
        self._lock = threading.Lock()
        self._sweep = Reminder(self._run_sweep)

    def get(self, key: Hashable, files: Hashable) -> pl.DataFrame | None:
        with self._lock:
            if (day := self._days.get(key)) and day.files == files:
                day.used_at = time.monotonic()
                return day.rows
            self._days.pop(key, None)
            return None

    def put(self, key: Hashable, files: Hashable, rows: pl.DataFrame) -> None:
        """Days in use keep their room, or a list that does not fit would find none of its days."""
        # Polars leaves out the 16 bytes that each text has beside its characters.
        size = int(rows.estimated_size()) + 16 * rows.height * rows.dtypes.count(pl.String())
        size += _COLUMN_BYTES * rows.width
        with self._lock:
            if not self._has_room(size):
                self._drop_idle(_IN_USE_SECONDS)
            if self._has_room(size):
                self._days[key] = _Day(files, rows, size, time.monotonic())
                self._sweep.set(IDLE_SECONDS)

    def _has_room(self, size: int) -> bool:
        return size + sum(day.size for day in self._days.values()) <= MOST_BYTES

    def _drop_idle(self, seconds: float) -> None:
        since = time.monotonic() - seconds
        self._days = {key: day for key, day in self._days.items() if day.used_at > since}

    def _run_sweep(self) -> None:
        with self._lock:
            self._drop_idle(IDLE_SECONDS)
            if self._days:
                due = min(day.used_at for day in self._days.values()) + IDLE_SECONDS
                self._sweep.set(due - time.monotonic())


_STORE = _Store()


def kept_days(
    name: Hashable,
    turns: StoredTable,
    others: Collection[StoredTable],
    days: Collection[date],
    read: Callable[[list[date]], pl.DataFrame],
) -> Iterator[pl.DataFrame]:
    """The rows of each of these days, in no order. `name` tells this `read` from any other.

    `read` gives the rows of some days, with a column `day`. A day's rows must follow from that
    day's files in these tables alone: not from the clock, the state database or another day.
    """
    missing = {}
    for day in days:
        files = tuple(path for table in (turns, *others) for path in table.files([day]))
        if (rows := _STORE.get((name, day), files)) is None:
            missing[day] = files
        else:
            yield rows
    for group in turns.day_groups(missing, _TURNS_AT_ONCE):
        read_rows = read(group)
        parts = read_rows.partition_by("day", as_dict=True)
        for day in group:
            # A part shares its text's buffers with the other days. Arrow's plain layout copies it.
            rows = pl.DataFrame(parts.pop((day,), read_rows.clear()).to_arrow())
            _STORE.put((name, day), missing[day], rows)
            yield rows
