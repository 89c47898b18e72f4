"""What a Delta table's log said when it was last read, kept for as long as the log is unchanged.

A run opens each table about ten times, and a server does so for every request.
"""

from __future__ import annotations

import os
from collections.abc import Hashable, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from deltalake import DeltaTable

from quality_pipeline.lazy_polars import pl
from quality_pipeline.warehouse.catalogue import Table
from quality_pipeline.warehouse.reminder import KEPT_SECONDS, Reminder

Record = TypeVar("Record")

_TABLES_KEPT = 32
_HELD_BYTES = 16 * 2**20  # of each table


class DataFile(NamedTuple):
    day: date
    path: str
    size: int
    rows: int
    first_batch: int
    last_batch: int


class Held(NamedTuple):
    """The rows that this process put in some small files, one file a day.

    Opening such a file costs more than reading it, and each later stage would do so many times.
    """

    rows: pl.DataFrame
    paths: frozenset[str]


class Snapshot(Generic[Record]):
    """One version of a table. It never changes, so threads can share it."""

    def __init__(
        self, path: str, delta: DeltaTable | None, record: Record, held: Sequence[Held] = ()
    ) -> None:
        """`held` is newest first. What fits and is still in the table is kept."""
        self.record, self.version = record, delta.version() if delta else -1
        self.files = _files_by_day(path, delta) if delta else {}  # newest first
        self._spare = [delta] if delta else []
        self.held: list[Held] = []
        live, room = {f.path for files in self.files.values() for f in files}, _HELD_BYTES
        for part in held:
            if (size := int(part.rows.estimated_size())) <= room and part.paths & live:
                self.held.append(part)
                room -= size

    def split(self, files: Sequence[DataFile]) -> tuple[list[str], list[pl.DataFrame]]:
        """The paths of the files that have to be read, and the rows of the others."""
        days, rows = {file.path: file.day for file in files}, []
        for part in self.held:
            if found := [days.pop(path) for path in part.paths & days.keys()]:
                is_whole = len(found) == len(part.paths)
                rows.append(part.rows if is_whole else part.rows.filter(pl.col("day").is_in(found)))
        return [*days], rows

    def take_delta(self) -> DeltaTable | None:
        """The object that read this version. Only one caller gets it, since a write changes it."""
        with suppress(IndexError):
            return self._spare.pop()
        return None


class Snapshots(Generic[Record]):
    """The newest snapshots of tables on a disk. Listing a log on S3 costs as much as reading it."""

    def __init__(self) -> None:
        self._kept = dict[tuple[str, Table], tuple[Hashable, Snapshot[Record]]]()
        self._clearing = Reminder(self._kept.clear)

    def current(self, path: str, table: Table) -> Snapshot[Record] | None:
        stamp, snapshot = self._kept.get((path, table), (None, None))
        return snapshot if snapshot and stamp == _stamp(path, snapshot.version) else None

    def held(self, path: str, table: Table) -> Sequence[Held]:
        """Files never change, so their rows hold in any version that still lists them."""
        _, snapshot = self._kept.get((path, table), (None, None))
        return snapshot.held if snapshot else ()

    def keep(self, path: str, table: Table, snapshot: Snapshot[Record]) -> None:
        if stamp := _stamp(path, snapshot.version):
            if (path, table) not in self._kept and len(self._kept) >= _TABLES_KEPT:
                self._kept.clear()
            self._kept[path, table] = stamp, snapshot
            self._clearing.set(KEPT_SECONDS)


def _stamp(path: str, version: int) -> Hashable | None:
    """It differs once the log has changed. None unless this version is the log's newest."""
    log, newest = Path(path, "_delta_log"), f"{version:020}.json"
    try:
        names = frozenset(os.listdir(log))  # noqa: PTH208, as Path is much slower
        # A table that is deleted and made again may reach the same version.
        commit = (log / newest).stat()
    except OSError:
        return None
    if any(name > newest and name.endswith(".json") for name in names):
        return None
    return names, commit.st_ino, commit.st_ctime_ns, commit.st_size


def _files_by_day(path: str, delta: DeltaTable) -> dict[date, list[DataFile]]:
    found: dict[date, list[DataFile]] = {}
    # Not through Polars or Arrow: the one is slow to import, and the other imports pandas.
    for file in delta.get_add_actions(flatten=True).to_struct_array().to_pylist():
        day, size, rows = file["partition.day"], file["size_bytes"], file["num_records"] or 0
        batches = file.get("min.batch") or 0, file.get("max.batch") or delta.version()
        found.setdefault(day, []).append(
            DataFile(day, f"{path}/{file['path']}", size, rows, *batches)
        )
    return found
