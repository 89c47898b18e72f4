"""Reads and commits of one Delta table.

Every commit carries the table's day marks, so data and the record of progress cannot part. Writers
take no lock: a commit lands directly after the version that its writer read, or not at all.
"""

from __future__ import annotations

import os
import random
import re
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import chain

import msgspec
from deltalake import CommitProperties, DeltaTable, WriterProperties, write_deltalake
from deltalake.exceptions import CommitFailedError, DeltaError, TableNotFoundError

from quality_pipeline.errors import QualityError, UsageError
from quality_pipeline.lazy_polars import pl
from quality_pipeline.warehouse.catalogue import Table
from quality_pipeline.warehouse.data_files import written
from quality_pipeline.warehouse.files import Files
from quality_pipeline.warehouse.outages import StorageError, file_cause
from quality_pipeline.warehouse.snapshots import DataFile, Held, Snapshot, Snapshots
from quality_pipeline.warehouse.table_migrations import is_outdated, migrate

FORMAT_VERSION = 2
CONTENTION_LIMIT_SECONDS = 120
BATCH_BYTES = 32 * 2**20
BATCH_ROWS = 20_000
TURNS_AT_ONCE = 75_000  # for a stage that holds several columns of each
# A commit stays in the log until it is both this old and this far from the newest.
LOG_SECONDS = 60.0
LOG_COMMITS = 50

_SMALL_FILE_BYTES = 2**19  # before compression
_COMMIT_KEY = "quality_pipeline"
# Delta reads a path as a URL. With these it fails or, worse, finds an empty table.
_UNUSABLE_IN_PATH = re.compile(r"[#?|[\]]|%[0-9a-fA-F]{2}" + (r"|\\" if os.sep == "/" else ""))
PROPERTIES = {
    # Statistics are kept in the log, which must never hold conversation text.
    "delta.dataSkippingStatsColumns": "batch",
    # The newest commit of ours holds the day marks, however old it is.
    "delta.enableExpiredLogCleanup": "false",
    # Whoever opens the table reads every commit since the last checkpoint.
    "delta.checkpointInterval": "5",
    # A checkpoint lists the replaced files for this long, which must outlast their grace.
    "delta.deletedFileRetentionDuration": "interval 1 days",
}


class DayMark(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True):
    """How far a table has come for one day."""

    batch: int = 0  # the commit that last touched the day
    reached: int = 0  # the newest batch of the input that it reflects
    fingerprint: str = ""  # of the settings and code that shaped it
    not_before: int | None = None  # set while work is pending: the Unix time of the next try
    sealed: bool = False  # the input has expired, so the day is never worked out again
    wake_at: int | None = None  # the Unix time at which it falls behind, as a conversation closes

    def due_by(self, time: int) -> DayMark:
        return msgspec.structs.replace(self, not_before=min(time, self.not_before or time))


class _Format(msgspec.Struct):
    format: int


class _CommitRecord(_Format):
    days: dict[date, DayMark]
    erasures: int = 0
    trimmed_at: int = 0  # the table's version when its log was last trimmed


_SNAPSHOTS = Snapshots[_CommitRecord]()


class ConflictError(QualityError):
    """Another writer changed what this one had read. Read again, and redo the difference."""


class StoredTable:
    """One table as it stood when it was opened, plus this object's own commits."""

    def __init__(self, root: str, table: Table) -> None:
        self.table = table
        self.is_remote = root.startswith("s3://")
        self._root, self._path = root, f"{root}/{table.name}"
        if unusable := _UNUSABLE_IN_PATH.search(self._path):
            raise UsageError(
                f"Delta Lake cannot keep tables under a path with {unusable[0]!r} in it: {root}. "
                "Move or rename the project's folder."
            )
        # Polars would take a folder such as "app=shop" for a partition.
        self._is_plain = not self.is_remote and "=" not in root
        self._delta: DeltaTable | None = None
        self._read_at = time.time()
        self._load()
        self.trimmed_at = self._latest.trimmed_at
        self.marks = dict(self._latest.days)
        # An erasure adds one before its commit. No writer that opened the table earlier can follow.
        self.erasures = self._latest.erasures

    @property
    def version(self) -> int:
        """The number of its newest commit, or -1 if the table has yet to be made."""
        return self._snapshot.version

    @property
    def _latest(self) -> _CommitRecord:
        return self._snapshot.record

    def scan(self, days: Collection[date] | None = None) -> pl.LazyFrame:
        return self._scan(self.data_files(days))

    def _scan(self, files: Sequence[DataFile]) -> pl.LazyFrame:
        """The rows of these files, and on S3 those of their days' other files too."""
        if not files:
            return self.table.empty().lazy()
        if not self._is_plain:
            days = [*{file.day for file in files}]
            return pl.scan_delta(self._own_delta()).filter(pl.col("day").is_in(days))
        paths, held = self._snapshot.split(files)
        parts = [rows.lazy() for rows in held]
        if paths:  # not through Delta, which would read the log again
            columns, day = self.table.dtypes, {"day": pl.Date}
            parts.append(
                pl.scan_parquet(
                    paths, schema=columns, hive_partitioning=True, hive_schema=day, glob=False
                )
            )
        return pl.concat(parts)

    def split(self, days: Collection[date] | None) -> tuple[list[str], list[pl.DataFrame]]:
        """These days' files that have to be read, and the rows of those that are in memory."""
        return self._snapshot.split(self.data_files(days))

    def data_files(self, days: Collection[date] | None = None) -> list[DataFile]:
        listed = self._snapshot.files
        wanted = listed if days is None else listed.keys() & {*days}
        return [file for day in sorted(wanted) for file in listed[day]]

    def files(self, days: Collection[date] | None = None) -> list[str]:
        return [file.path for file in self.data_files(days)]

    def file_sizes(self) -> dict[date, list[int]]:
        """The bytes of each day's files, newest first."""
        return {day: [f.size for f in files] for day, files in self._snapshot.files.items()}

    def row_counts(self) -> dict[date, int]:
        return {day: sum(f.rows for f in files) for day, files in self._snapshot.files.items()}

    def day_groups(self, days: Collection[date], max_rows: int = 500_000) -> Iterator[list[date]]:
        """The days, newest first, in groups whose key columns fit in memory together."""
        sizes = self.row_counts()
        group: list[date] = []
        rows = 0
        for day in sorted(days, reverse=True):
            if group and rows + sizes.get(day, 0) > max_rows:
                yield group
                group, rows = [], 0
            group.append(day)
            rows += sizes.get(day, 0)
        if group:
            yield group

    def fetch(self, wanted: pl.DataFrame, columns: Sequence[str] = ()) -> Iterator[pl.DataFrame]:
        """The rows for `wanted` (turn_key, day, batch, size), a bounded number at a time.

        The rows of one turn come together, and the newest days come first.
        """
        turns = (
            wanted.group_by("turn_key", "day")
            .agg(pl.sum("size"), first=pl.min("batch"), last=pl.max("batch"))
            .sort("day", "first", "turn_key", descending=[True, False, False])
        )
        for part in in_batches(turns):
            first, last = min(part["first"]), max(part["last"])
            files = self.data_files(part["day"].unique().to_list())
            yield (
                self._scan([f for f in files if f.last_batch >= first and f.first_batch <= last])
                .filter(
                    pl.col("batch").is_between(first, last),
                    pl.col("turn_key").is_in(part["turn_key"].implode()),
                )
                .select(columns or pl.all())
                .collect()
            )

    def commit(
        self,
        rows: pl.DataFrame,
        marks: Mapping[date, DayMark] | None = None,
        *,
        replace: str | None = None,
        exclusive: bool = False,
    ) -> None:
        """Add the rows, drop those that match `replace`, and record the marks, all or nothing.

        Raises ConflictError if another writer has touched one of the same days or, with
        `exclusive`, any day.
        """
        rows = self.table.conform(rows)
        touched = {day: self.marks.get(day, DayMark()) for day in rows["day"].unique()}
        touched.update(marks or {})
        if time.time() - self._read_at > LOG_SECONDS / 2:  # its version may soon leave the log
            self._read_at = time.time()
            self._load()
        for _ in contended_attempts(self.table):
            watched = {*self._latest.days} if exclusive else touched
            is_stale = self._latest.erasures > self.erasures
            if is_stale or any(self._latest.days.get(d) != self.marks.get(d) for d in watched):
                raise ConflictError(f"another run is writing {self.table.name}")
            try:
                self._write(rows, touched, replace)
                return
            except CommitFailedError:
                self._load()
            except (DeltaError, OSError) as error:
                raise StorageError(f"cannot write {self._path}", file_cause(error)) from None

    def replace_days(self, rows: pl.DataFrame, marks: Mapping[date, DayMark]) -> None:
        """Commits the rows in place of all that the marks' days hold."""
        filled = [day for day in marks if day in self._snapshot.files]
        self.commit(rows, marks, replace=among("day", filled) if filled else None)

    def _write(
        self, rows: pl.DataFrame, marks: Mapping[date, DayMark], replace: str | None
    ) -> None:
        if self.version < 0:
            self._delta = DeltaTable.create(
                self._path,
                self.table.schema,
                mode="ignore",
                partition_by=["day"],
                configuration=PROPERTIES,
                commit_properties=_carrying(_CommitRecord(FORMAT_VERSION, {})),
            )
        delta, batch = self._own_delta(), max(self.version, 0) + 1
        if delta.version() != batch - 1:
            raise CommitFailedError("another writer came first")
        # A sealed mark is kept as given, so that expiry puts no later stage behind.
        stamped = {
            day: mark if mark.sealed else msgspec.structs.replace(mark, batch=batch)
            for day, mark in marks.items()
        }
        trimmed_at = max(self.trimmed_at, self._latest.trimmed_at)
        record = _CommitRecord(
            FORMAT_VERSION, self._latest.days | stamped, self.erasures, trimmed_at
        )
        started = time.time()
        rows, held = rows.with_columns(batch=pl.lit(batch, pl.Int64)), []
        is_small = rows.estimated_size() <= _SMALL_FILE_BYTES * max(rows["day"].n_unique(), 1)
        if is_small and self._is_plain and not replace:
            held.append(self._append(delta, rows, record))
        else:
            write_deltalake(  # type: ignore[call-overload]
                delta,
                rows,
                mode="overwrite" if replace else "append",
                # Delta requires the new rows to match the predicate too.
                predicate=f"({replace}) or batch = {batch}" if replace else None,
                writer_properties=WriterProperties(compression="ZSTD", compression_level=1),
                commit_properties=_carrying(record),
            )
        # A writer that froze just before its commit may have put it where the log is trimmed.
        was_slow = time.time() - self._read_at > LOG_SECONDS
        if was_slow and DeltaTable(self._path).version() - batch >= LOG_COMMITS:
            raise ConflictError(f"other runs have gone far ahead in {self.table.name}")
        self._read_at = started
        if delta.version() < batch:
            delta.update_incremental()
        if delta.version() == batch:
            held += _SNAPSHOTS.held(self._path, self.table)
            self._take(Snapshot(self._path, delta, record, held))
        else:  # another writer has followed already
            self._load()
        self.marks.update(stamped)

    def _append(self, delta: DeltaTable, rows: pl.DataFrame, record: _CommitRecord) -> Held:
        by_day = rows.partition_by("day", include_key=False, as_dict=True)
        parts = ((day, part) for (day,), part in by_day.items())
        with written(Files(self._root), self.table, parts) as added:
            delta.create_write_transaction(
                [*added], "append", self.table.schema, ["day"], commit_properties=_carrying(record)
            )
        return Held(rows, frozenset(f"{self._path}/{action.path}" for action in added))

    def _own_delta(self) -> DeltaTable:
        """One that no other object uses. It is of a newer version if it had to be opened anew."""
        self._delta = self._delta or self._snapshot.take_delta() or DeltaTable(self._path)
        return self._delta

    def _take(self, snapshot: Snapshot[_CommitRecord]) -> None:
        self._snapshot, self._delta = snapshot, None
        if self._is_plain:
            _SNAPSHOTS.keep(self._path, self.table, snapshot)

    def _load(self) -> None:
        """Opens the newest version, migrated if need be."""
        if known := _SNAPSHOTS.current(self._path, self.table):
            self._snapshot, self._delta = known, None
            return
        for _ in contended_attempts(self.table):
            delta, record = self._read()
            if delta is None or not is_outdated(delta, self.table, record.format):
                break
            self._migrate(delta, record)
        held = _SNAPSHOTS.held(self._path, self.table)
        self._take(Snapshot(self._path, delta, record, held))

    def _migrate(self, delta: DeltaTable, record: _CommitRecord) -> None:
        version, newer = delta.version(), msgspec.structs.replace(record, format=FORMAT_VERSION)
        try:
            migrate(self._root, delta, self.table, record.format, _carrying(newer))
        except CommitFailedError:
            return
        except (DeltaError, OSError, StorageError) as error:
            now, _ = self._read()
            # Else another writer has migrated it, and cleaned up.
            if now and now.version() == version:
                raise StorageError(f"cannot upgrade {self._path}", file_cause(error)) from None

    def _read(self) -> tuple[DeltaTable | None, _CommitRecord]:
        try:
            delta = DeltaTable(self._path)
            found = self._newest_record(delta)
        except TableNotFoundError:
            return None, _CommitRecord(FORMAT_VERSION, {})
        except (DeltaError, OSError) as error:
            raise StorageError(f"cannot read {self._path}", file_cause(error)) from None
        return delta, found or _CommitRecord(FORMAT_VERSION, {})

    def _newest_record(self, delta: DeltaTable) -> _CommitRecord | None:
        # The newest commit is nearly always ours, and the whole log is slow to read.
        for commit in chain.from_iterable(map(delta.history, (1, 16, None))):
            if _COMMIT_KEY in commit:
                found = msgspec.convert(commit[_COMMIT_KEY], _Format).format
                if found > FORMAT_VERSION:
                    raise UsageError(
                        f"{self._path} is in format {found}, and this release reads up to format "
                        f"{FORMAT_VERSION}. Upgrade quality-pipeline."
                    )
                record = msgspec.convert(commit[_COMMIT_KEY], _CommitRecord)
                # The history also lists commits that came after this snapshot.
                if all(mark.batch <= delta.version() for mark in record.days.values()):
                    return record
        return None


def in_batches(rows: pl.DataFrame) -> list[pl.DataFrame]:
    """Consecutive slices of the rows, bounded in number and in their total `size`."""
    weight = pl.col("size").clip(lower_bound=BATCH_BYTES // BATCH_ROWS)
    numbered = rows.with_columns(_slice=weight.cum_sum() // BATCH_BYTES)
    return numbered.partition_by("_slice", include_key=False) if rows.height else []


def among(column: str, values: Iterable[date] | Iterable[str]) -> str:
    """A Delta predicate over days or hashes. It is kept in the log, so never pass it user text."""
    listed = ", ".join("'" + str(value).replace("'", "''") + "'" for value in values)
    return f"{column} in ({listed})"


def among_turns(days: Iterable[date], turn_keys: Iterable[str]) -> str:
    """A Delta predicate for these turns. Their days spare it the other partitions."""
    return f"{among('day', days)} and {among('turn_key', turn_keys)}"


def contended_attempts(table: Table) -> Iterator[int]:
    """Attempts with growing random pauses, until the pauses add up to the limit."""
    attempt, waited = 0, 0.0
    while waited < CONTENTION_LIMIT_SECONDS:
        yield attempt
        attempt += 1
        pause = random.uniform(0, min(0.05 * 2**attempt, 2))
        time.sleep(pause)
        waited += pause
    raise QualityError(
        f"other runs kept {table.name} busy for {CONTENTION_LIMIT_SECONDS} seconds. "
        "Nothing is lost: run again."
    )


def _carrying(record: _CommitRecord) -> CommitProperties:
    metadata = {_COMMIT_KEY: msgspec.to_builtins(record)}
    return CommitProperties(custom_metadata=metadata, max_commit_retries=0)
