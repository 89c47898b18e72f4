"""The state database: small records that change, in SQLite or Postgres."""

import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from quality_pipeline.config import StorageSettings
from quality_pipeline.warehouse import engines
from quality_pipeline.warehouse.outages import StorageError, database_cause

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql, sqlite

Rows = Sequence[Mapping[str, Any]]


class StateDatabase:
    """A SQLite file is made by its first write, so that commands which only read leave none."""

    def __init__(self, path: Path, storage: StorageSettings) -> None:
        self._path, self._storage = path, storage

    @property
    def exists(self) -> bool:
        return bool(self._storage.database_url_env) or self._path.exists()

    def read(self, query: sa.Executable) -> Sequence[sa.Row[Any]]:
        if not self.exists:
            return []
        with self.transaction() as connection:
            return connection.execute(query).all()

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        with self._explaining_failure(), self._engine.begin() as connection:
            yield connection

    @contextmanager
    def autocommit(self) -> Iterator[sa.Connection]:
        """For statements that cannot run in a transaction, such as `vacuum`."""
        with self._explaining_failure(), self._engine.connect() as connection:
            yield connection.execution_options(isolation_level="AUTOCOMMIT")

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.DBAPIError as error:
            if not (cause := database_cause(error)):
                raise
            variable = self._storage.database_url_env
            place = f"the database in {variable}" if variable else self._path
            if "locked" in cause or "lock timeout" in cause:
                cause = f"another process held it for {engines.LOCK_WAIT_SECONDS} s"
            raise StorageError(f"cannot use {place}", cause) from None

    @cached_property
    def _engine(self) -> sa.Engine:
        if variable := self._storage.database_url_env:
            url = engines.postgres_url(variable)
            return engines.postgres_engine(url, self._storage.database_schema)
        engine = engines.sqlite_engine(self._path)
        weakref.finalize(self, engine.dispose)  # closing folds SQLite's log into the file
        return engine


def upsert(connection: sa.Connection, table: sa.Table, rows: Rows) -> None:
    # Postgres refuses a statement that changes one row twice.
    latest = {tuple(row[column.name] for column in table.primary_key): row for row in rows}
    if latest:
        connection.execute(_upsert_statement(connection.dialect.name, table), [*latest.values()])


def insert_missing(connection: sa.Connection, table: sa.Table, rows: Rows) -> None:
    if rows:
        connection.execute(_insert(connection.dialect.name, table).on_conflict_do_nothing(), rows)


def _insert(dialect: str, table: sa.Table) -> "sqlite.Insert | postgresql.Insert":
    if dialect == "sqlite":
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql  # slow to import

    return postgresql.insert(table)


@cache
def _upsert_statement(dialect: str, table: sa.Table) -> sa.Insert:
    insert = _insert(dialect, table)
    others = {c.name: insert.excluded[c.name] for c in table.columns if not c.primary_key}
    return insert.on_conflict_do_update(index_elements=[*table.primary_key], set_=others)
