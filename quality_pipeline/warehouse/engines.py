"""Connections to the state database, SQLite or Postgres, brought to the newest schema."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from quality_pipeline.errors import QualityError, UsageError
from quality_pipeline.warehouse.outages import StorageError

LOCK_WAIT_SECONDS = 30

_MIGRATIONS = Path(__file__).parent / "migrations"
# A host that vanishes must give an error, not a wait without end. The URL may set others.
_TIMEOUTS = {"connect_timeout": "10", "keepalives_idle": "30", "tcp_user_timeout": "60000"}


def sqlite_engine(path: Path) -> sa.Engine:
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        connect_args={"timeout": LOCK_WAIT_SECONDS},
        hide_parameters=True,  # errors reach logs, and parameters can hold conversation text
    )
    # Safe against a killed process; a power cut may lose the last writes, never the file.
    sa.event.listen(engine, "connect", lambda raw, _: raw.execute("pragma synchronous = normal"))
    if path.exists() and path.stat().st_size:
        with engine.connect() as connection:
            is_logged = connection.exec_driver_sql("pragma journal_mode").scalar() == "wal"
            if is_logged and not _is_behind(connection, str(path)):
                return engine
    with setup_lock(path.parent), engine.connect() as connection:
        connection.exec_driver_sql("pragma journal_mode = wal")
        if _is_behind(connection, str(path)):
            # Python's driver starts no transaction for DDL, and a kill would leave half of it.
            connection.exec_driver_sql("begin immediate")
            _upgrade(connection)
    return engine


def postgres_url(variable: str) -> sa.URL:
    if not (text := os.environ.get(variable, "").strip()):
        raise UsageError(f"[storage] database_url_env names {variable}, which is not set.")
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise UsageError(f"{variable} must look like postgresql://user:password@host/database.")
    return url.set(drivername="postgresql+psycopg2", query=_TIMEOUTS | dict(url.query))


@cache  # a server opens a project for each request, and they share the pool
def postgres_engine(url: sa.URL, schema: str) -> sa.Engine:
    """A schema of our own lets Dagster, whose table names clash with ours, share the database."""
    engine = sa.create_engine(url, hide_parameters=True, pool_pre_ping=True)

    @sa.event.listens_for(engine, "connect", insert=True)
    def prepare(raw: Any, _: object) -> None:
        with raw, raw.cursor() as cursor:
            cursor.execute(
                f'set search_path = "{schema}"; '
                f"select set_config(name, '{LOCK_WAIT_SECONDS}s', false) from pg_settings "
                "where name = 'lock_timeout' and source <> 'client'"  # unless the URL sets it
            )

    @sa.event.listens_for(engine, "before_cursor_execute", retval=True)
    def send(_: object, __: object, statement: str, values: Any, *___: object) -> tuple[str, Any]:
        return statement, _without_nul(values)

    with engine.connect() as connection:
        if _is_behind(connection, f"the schema {schema}"):
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(schema))))
            if not sa.inspect(connection).has_schema(schema):
                connection.execute(sa.schema.CreateSchema(schema))
            _upgrade(connection)
    return engine


@contextmanager
def setup_lock(directory: Path) -> Iterator[None]:
    """Lets one process at a time create or upgrade the databases in the directory."""
    from filelock import FileLock, Timeout  # slow to import, and seldom needed

    try:
        directory.mkdir(parents=True, exist_ok=True)
        # A project that `quality init` did not start has no .gitignore of its own.
        if directory.name == ".quality" and not (ignore := directory / ".gitignore").exists():
            ignore.write_text("# This folder holds conversations.\n*\n", encoding="utf-8")
        lock = FileLock(directory / "setup.lock").acquire(timeout=LOCK_WAIT_SECONDS * 4)
    except Timeout:
        raise QualityError(f"another process is still setting up {directory}. Run again.") from None
    except OSError as error:
        raise StorageError(f"cannot write in {directory}", str(error.strerror)) from None
    with lock:
        yield


def _without_nul(value: Any) -> Any:
    """Logs hold this character at times, and Postgres cannot store it."""
    if isinstance(value, dict):
        return {name: _without_nul(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_without_nul, value))
    return value.replace("\0", "\ufffd") if isinstance(value, str) else value


def _is_behind(connection: sa.Connection, place: str) -> bool:
    current = None
    if sa.inspect(connection).has_table("alembic_version"):
        current = connection.scalar(sa.text("select version_num from alembic_version"))
    known = sorted(path.name[:4] for path in (_MIGRATIONS / "versions").glob("[0-9]*.py"))
    if current is not None and current not in known:
        raise UsageError(f"{place} comes from a newer release. Upgrade quality-pipeline.")
    return current != known[-1]


def _upgrade(connection: sa.Connection) -> None:
    from alembic import command, config  # slow to import, and seldom needed

    alembic = config.Config(attributes={"connection": connection})
    alembic.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(alembic, "head")
    connection.commit()
