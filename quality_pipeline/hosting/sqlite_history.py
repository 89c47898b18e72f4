"""Writes Dagster's SQLite history as Dagster does, at a fraction of the cost.

Dagster makes an engine and opens the file for each statement, and runs Alembic for each run's
file. These keep their connections, and store the events of an asset's days together. The files
are the same, so the UI and the daemon read them with Dagster's own classes.
"""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import groupby

import dagster as dg
import sqlalchemy as sa
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.event_log.schema import SqlEventLogStorageTable
from dagster._core.storage.event_log.sqlite.sqlite_event_log import INDEX_SHARD_NAME
from dagster._core.storage.runs import SqliteRunStorage
from dagster._core.storage.sqlite import SQLITE_BUSY_TIMEOUT_SECONDS

_OF_A_DAY = (
    dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED,
    dg.DagsterEventType.ASSET_MATERIALIZATION,
)


def keep_connections(instance: dg.DagsterInstance) -> None:
    """Swaps in our storages, until the instance is disposed of. Other storages are left alone."""
    events, runs = instance.event_log_storage, instance.run_storage
    if type(events) is SqliteEventLogStorage:
        instance._event_storage = _EventLog(events._base_dir)
        instance._event_storage.register_instance(instance)
    if type(runs) is SqliteRunStorage:
        instance._run_storage = _Runs(runs._conn_string)
        instance._run_storage.register_instance(instance)


class _Files:
    """Open SQLite files. They share one engine, and so its compiled statements."""

    def __init__(self) -> None:
        self._engine = sa.create_engine("sqlite://", creator=self._open, poolclass=sa.NullPool)
        self._connections: dict[str, sa.Connection] = {}
        self._lock = threading.RLock()
        self._opening = ""

    def is_open(self, path: str) -> bool:
        return path in self._connections

    @contextmanager
    def transaction(self, path: str) -> Iterator[sa.Connection]:
        with self._lock:
            if not self.is_open(path):
                self._opening = path
                self._connections[path] = self._engine.connect()
            connection = self._connections[path]
            if connection.in_transaction():
                yield connection
            else:
                with connection.begin():
                    yield connection

    def close(self, but: str = "") -> None:
        with self._lock:
            for path in self._connections.keys() - {but}:
                self._connections.pop(path).close()

    def _open(self) -> sqlite3.Connection:
        file = sqlite3.connect(self._opening, SQLITE_BUSY_TIMEOUT_SECONDS, check_same_thread=False)
        file.execute("pragma synchronous = normal")  # a power cut may lose only the last events
        return file


class _Runs(SqliteRunStorage):
    def __init__(self, conn_string: str) -> None:
        super().__init__(conn_string)
        self._files, self._path = _Files(), sa.make_url(conn_string).database or ""

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        with self._files.transaction(self._path) as connection:
            yield connection

    def dispose(self) -> None:
        self._files.close()


class _EventLog(SqliteEventLogStorage):
    def __init__(self, base_dir: str) -> None:
        self._files, self._held = _Files(), list[dg.EventLogEntry]()
        super().__init__(base_dir)
        self._index = self.path_for_shard(INDEX_SHARD_NAME)
        # Dagster asks these for each event. Only a migration changes the answers.
        for name in ("has_table", "has_secondary_index", "_has_asset_key_col_on_connection"):
            setattr(self, name, cache(getattr(self, name)))

    def has_table(self, table_name: str) -> bool:
        with self._files.transaction(self._index) as index:
            return index.dialect.has_table(index, table_name)

    def store_event(self, event: dg.EventLogEntry) -> None:
        """A day's event waits for the next event or query, which always follows at once."""
        if event.dagster_event_type in _OF_A_DAY and event.get_dagster_event().partition:
            self._held.append(event)
        else:
            super().store_event(event)
            # A run's page watches this file, which SQLite writes only when it is closed.
            with suppress(OSError):
                os.utime(self.path_for_shard(event.run_id))

    def dispose(self) -> None:
        super().dispose()
        self._files.close()

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sa.Connection]:
        held, self._held = self._held, []
        for _, events in groupby(held, lambda e: (e.run_id, e.get_dagster_event().asset_key)):
            self._store_days([*events])
        path = self.path_for_shard(shard)
        if path != self._index and not self._files.is_open(path):
            self._files.close(but=self._index)
            self._set_up(path)
        with self._files.transaction(path) as connection:
            yield connection

    def _store_days(self, events: list[dg.EventLogEntry]) -> None:
        """The events of one asset in one run."""
        table, rows = SqlEventLogStorageTable, [*map(self._event_to_row, events)]
        with self._connect(events[0].run_id) as run:
            run.execute(table.insert(), rows)
        with self._connect(INDEX_SHARD_NAME) as index:
            ids = sorted(index.scalars(table.insert().returning(table.c.id), rows))
            self._store_asset_event_tags(index, events, ids)
            self._store_asset_event(index, events[-1], ids[-1])

    def _set_up(self, path: str) -> None:
        """Gives a new run's file the tables and the revision that the index has."""
        with self._files.transaction(self._index) as index:
            made = "select sql from sqlite_master where name not like 'sqlite_%' order by rowid"
            tables = index.exec_driver_sql(made).scalars().all()
            revisions = index.exec_driver_sql("select * from alembic_version").all()
        with self._files.transaction(path) as run:
            run.exec_driver_sql("pragma journal_mode = wal")
            run.exec_driver_sql("begin immediate")  # the UI may be looking at the run already
            if is_new := not run.exec_driver_sql("select 1 from sqlite_master").first():
                for statement in tables:
                    run.exec_driver_sql(statement)
                for revision in revisions:
                    run.exec_driver_sql("insert into alembic_version values (?)", tuple(revision))
        if not is_new:
            self._initdb(sa.create_engine(f"sqlite:///{path}", poolclass=sa.NullPool))
