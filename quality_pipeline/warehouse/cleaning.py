"""Compacts a Delta table, and deletes the files that nobody can need any more."""

import math
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from deltalake import DeltaTable, WriterProperties
from deltalake.exceptions import CommitFailedError, DeltaError

from quality_pipeline.errors import QualityError
from quality_pipeline.warehouse.catalogue import Table
from quality_pipeline.warehouse.changing import change
from quality_pipeline.warehouse.delta import (
    BATCH_BYTES,
    BATCH_ROWS,
    LOG_COMMITS,
    LOG_SECONDS,
    PROPERTIES,
    ConflictError,
    StoredTable,
)
from quality_pipeline.warehouse.files import Files
from quality_pipeline.warehouse.outages import file_cause
from quality_pipeline.warehouse.project import Project

_LOG_FILE = re.compile(r"_delta_log/(\d{20})\.(json|checkpoint|crc)")


def compact(project: Project, table: Table) -> int:
    """Merges the small files of past days. Gives the files saved."""
    today = datetime.now(UTC).date()
    stored = project.open(table).file_sizes()
    days = [day for day, sizes in stored.items() if day < today and len(sizes) > 1]
    # It gives way to a run that rewrites the same files, and tries again the next night.
    with suppress(ConflictError):
        return merge_files(project, table, days, BATCH_BYTES) if days else 0
    return 0


def merge_files(project: Project, table: Table, days: Collection[date], most_bytes: int) -> int:
    """Merges neighbouring files up to that size, keeping each row's `batch`. Gives the files saved.

    Raises ConflictError if another writer has replaced one of them meanwhile.
    """
    with _opened(project, table) as delta:
        # Delta lets this commit pass others, so it must carry no day marks: they could be stale.
        done = delta.optimize.compact(
            [("day", "in", [day.isoformat() for day in days])],
            target_size=most_bytes,
            max_concurrent_tasks=1,
            writer_properties=WriterProperties(
                compression="ZSTD", compression_level=1, max_row_group_size=BATCH_ROWS // 4
            ),
        )
    return int(done["numFilesRemoved"] - done["numFilesAdded"])


def checkpoint(project: Project, table: Table) -> None:
    with _opened(project, table) as delta:
        _restate_marks(project, table)  # so that the log from the checkpoint on holds them
        delta.create_checkpoint()


def vacuum(project: Project, table: Table, unused_since: datetime | None = None) -> int:
    """Deletes replaced and orphaned files, and gives their number.

    With no time, also those that a reader may still have open. The table must exist.
    """
    written = {p: time for p, time in _written(project, table.name).items() if "/day=" in p}
    with _opened(project, table) as delta:
        if unused_since is None:
            # A listed file may be that of a writer who has yet to commit. This makes it start over.
            _set_properties(delta)
            _restate_marks(project, table)
            delta.update_incremental()
            needed = {*map(_name, delta.file_uris())}
            return _delete(project, [path for path in written if _name(path) not in needed])
        hours = max(round((datetime.now(UTC) - unused_since) / timedelta(hours=1)), 0)
        found = delta.vacuum(hours, dry_run=True, enforce_retention_duration=False, full=True)
    unused = {*map(_name, found), *(name for name in map(_name, written) if "#" in name)}
    old = (path for path, time in written.items() if time <= unused_since)
    return _delete(project, [path for path in old if _name(path) in unused])


def shorten_log(project: Project, stored: StoredTable) -> None:
    """Trims the log of a busy table to its newest commits."""

    def record(newest: StoredTable) -> None:
        newest.trimmed_at = newest.version
        newest.commit(stored.table.empty())

    with _opened(project, stored.table) as delta:
        if not PROPERTIES.items() <= delta.metadata().configuration.items():
            _set_properties(delta)  # an earlier release made the table
    change(project, stored.table, record)  # which also keeps the marks in what is left of the log
    unused_since = datetime.now(UTC) - timedelta(seconds=LOG_SECONDS)
    trim_log(project, stored.table, unused_since, stored.version - LOG_COMMITS)


def trim_log(
    project: Project, table: Table, unused_since: datetime, up_to: float = math.inf
) -> int:
    """Deletes the log before the newest checkpoint that is no later than the time and version."""
    log = _written(project, f"{table.name}/_delta_log")
    old = {path for path, time in log.items() if time <= unused_since}
    first = max((version for version in _checkpoints(old) if version <= up_to), default=0)
    numbered = ((path, _LOG_FILE.search(path)) for path in sorted(old))
    return _delete(project, [path for path, found in numbered if found and int(found[1]) < first])


def empty_folder(project: Project, folder: str, unused_since: datetime | None = None) -> int:
    written = _written(project, folder).items()
    return _delete(project, [p for p, at in written if unused_since is None or at <= unused_since])


def _set_properties(delta: DeltaTable) -> None:
    """Sets our table properties. Even if none changes, it is the one commit that none may pass."""
    delta.alter.set_table_properties(PROPERTIES)


def _restate_marks(project: Project, table: Table) -> None:
    change(project, table, lambda stored: stored.commit(table.empty()))


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _checkpoints(paths: set[str]) -> list[int]:
    found = (_LOG_FILE.search(path) for path in paths if "#" not in path)
    return [int(match[1]) for match in found if match and match[2] == "checkpoint"]


def _written(project: Project, folder: str) -> dict[str, datetime]:
    """When each file was written, by its path from the warehouse's root."""
    if "://" in project.warehouse:
        return Files(project.warehouse).times(folder)
    # Delta's own listing hides the half-written `NAME#1` that a killed writer leaves on a disk.
    root, found = Path(project.warehouse), {}
    for path in filter(Path.is_file, (root / folder).rglob("*")):
        with suppress(FileNotFoundError):
            time = datetime.fromtimestamp(path.stat().st_mtime, UTC)
            found[path.relative_to(root).as_posix()] = time
    return found


def _delete(project: Project, paths: list[str]) -> int:
    files = Files(project.warehouse)
    for path in paths:
        if "://" in project.warehouse:
            files.delete(path)
        else:
            Path(project.warehouse, path).unlink(missing_ok=True)
    return len(paths)


@contextmanager
def _opened(project: Project, table: Table) -> Iterator[DeltaTable]:
    path = f"{project.warehouse}/{table.name}"
    try:
        yield DeltaTable(path)
    except CommitFailedError as error:
        raise ConflictError(f"another run is writing {table.name}. Run again.") from error
    except (DeltaError, OSError) as error:
        raise QualityError(f"cannot clean {path}: {file_cause(error)}") from error
