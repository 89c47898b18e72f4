"""Moves a project's local data to where its settings now point.

The local copy counts until its last step, so a move that is cut off is simply run again.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa
from msgspec.structs import replace

from quality_pipeline.config import StorageSettings, load_settings
from quality_pipeline.config.hosting import WorkerSettings
from quality_pipeline.errors import QualityError, UsageError
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.catalogue import RAW_EVENTS, TABLES
from quality_pipeline.warehouse.files import FIGURES_FOLDER, Files
from quality_pipeline.warehouse.leases import is_held
from quality_pipeline.warehouse.project import LOCAL_STATE, LOCAL_WAREHOUSE, Project
from quality_pipeline.warehouse.shard_results import SHARD_FOLDER
from quality_pipeline.warehouse.state_tables import INGESTS, LEASES, METADATA, UtcTime

_OLD_COPY = "moved-"
_ROWS_A_COPY = 1_000
_NOT_COPIED = (SHARD_FOLDER, FIGURES_FOLDER)
_CHANGED = "the project changed during the move. Stop what is using it, and run the move again."


class Moved(NamedTuple):
    rows: dict[str, int]  # of each table, counted in its new place
    old_copy: Path


def move(directory: Path, progress: Progress) -> Moved:
    settings = load_settings(directory)
    target = Project(directory, settings)
    source = Project(
        directory, replace(settings, storage=StorageSettings(), workers=WorkerSettings())
    )
    if not (stores := target.left_behind()):
        raise UsageError(
            "there is nothing to move: no local data is left, or [storage] in quality.toml does "
            "not name another place for it."
        )
    has_files, has_state = LOCAL_WAREHOUSE in stores, LOCAL_STATE in stores
    state = source.state if has_state else target.state  # an earlier move may have taken it
    if any(is_held(state, row.name) for row in state.read(LEASES.select())):
        raise QualityError("the project is in use. Stop `quality serve` and any run first.")
    # Both targets are checked before either is written.
    is_state_due = has_state and _is_state_missing(source, target)
    rows = _copy_warehouse(source, target, progress) if has_files else {}
    if is_state_due:
        _copy_state(source, target)
    if has_state:
        with target.state.transaction() as connection:
            rows |= {name: figures[0] for name, figures in _figures(connection).items()}
    return Moved(rows, _set_aside(source, stores))


def old_copies(project: Project) -> list[Path]:
    return sorted(project.state_directory.glob(f"{_OLD_COPY}*"))


def refuse_lost_warehouse(project: Project) -> None:
    """Cursors without their warehouse would pass over every file that was ever read."""
    has_stored = project.state.read(INGESTS.select().where(INGESTS.c.added > 0).limit(1))
    if has_stored and not project.open(RAW_EVENTS).marks:
        raise UsageError(
            f"the state database has read logs into a warehouse, but {project.warehouse} is "
            "empty. Set [storage] warehouse back, or copy the old warehouse's files there. To "
            f"start again, use a new database_schema or delete .quality/{LOCAL_STATE}."
        )


def _copy_warehouse(source: Project, target: Project, progress: Progress) -> dict[str, int]:
    local, remote = Files(source.warehouse), Files(target.warehouse)
    wanted, there = local.sizes(), remote.sizes()
    if foreign := sorted(there.keys() - wanted.keys()):
        raise UsageError(
            f"{target.warehouse} holds other data, such as {foreign[0]}. Name an empty prefix."
        )
    # Each table's log last and in order, so that it never names a file that is not there.
    missing = sorted(
        (p for p in wanted if wanted[p] != there.get(p) and not p.startswith(_NOT_COPIED)),
        key=lambda path: ("_delta_log" in path, path),
    )
    progress.start("Copying", sum(wanted[path] for path in missing))
    for path in missing:
        remote.write(path, local.read(path))
        progress.advance(wanted[path])
    copied = [*_contents(target)]
    if copied != [*_contents(source)]:
        raise QualityError(_CHANGED)
    return {name: rows for name, rows, _ in copied}


def _contents(project: Project) -> Iterator[tuple[str, int, object]]:
    for stored in map(project.open, TABLES):
        # Counted from a column, since the log alone would vouch for a file that is not there.
        rows = stored.scan().group_by("batch").len().collect()["len"].sum()
        yield stored.table.name, int(rows), stored.marks


def _is_state_missing(source: Project, target: Project) -> bool:
    with source.state.transaction() as local, target.state.transaction() as remote:
        wanted, there = _figures(local), _figures(remote)
    used = [name for name, figures in there.items() if figures[0]]
    if used and there != wanted:
        raise UsageError(
            f"the schema {target.settings.storage.database_schema} holds other data, such as rows "
            f"in {used[0]}. Name a new one in [storage] database_schema."
        )
    return not used


def _copy_state(source: Project, target: Project) -> None:
    """In one transaction: the target has all of it, or nothing."""
    with source.state.transaction() as local, target.state.transaction() as remote:
        for table in _tables():
            for part in local.execute(table.select()).mappings().partitions(_ROWS_A_COPY):
                remote.execute(table.insert(), [dict(row) for row in part])
            if (serial := table.autoincrement_column) is not None:
                sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
                remote.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))
        if _figures(remote) != _figures(local):
            raise QualityError(_CHANGED)


def _figures(connection: sa.Connection) -> dict[str, tuple[int, ...]]:
    """Each table's count and latest times, which tell a finished copy from another project."""
    found = {}
    for table in _tables():
        latest = [sa.func.max(column) for column in table.c if isinstance(column.type, UtcTime)]
        query = sa.select(sa.func.count(), *latest).select_from(table)
        found[table.name] = tuple(connection.execute(query).one())
    return found


def _tables() -> list[sa.Table]:
    return [table for table in METADATA.sorted_tables if table is not LEASES]


def _set_aside(source: Project, stores: list[str]) -> Path:
    folder = source.state_directory / f"{_OLD_COPY}{datetime.now(UTC):%Y%m%dT%H%M%S}"
    folder.mkdir(exist_ok=True)
    if LOCAL_STATE in stores:
        with source.state.autocommit() as connection:  # so that its main file holds everything
            connection.exec_driver_sql("pragma wal_checkpoint(truncate)")
    for store in stores:
        for path in sorted(source.state_directory.glob(f"{store}*")):
            path.rename(folder / path.name)
    return folder
