"""The Dagster instance: on SQLite in the project's folder, or beside the state on Postgres."""

import os
import shutil
from pathlib import Path

import dagster as dg
import sqlalchemy as sa

from quality_pipeline.config import StorageSettings
from quality_pipeline.errors import QualityError
from quality_pipeline.packaged import packaged_path
from quality_pipeline.warehouse.engines import postgres_url, setup_lock
from quality_pipeline.warehouse.leases import LEASE_SECONDS
from quality_pipeline.warehouse.project import Project

_SETTINGS = "dagster.yaml"
# Named in dagster.yaml, so that the password is neither in that file nor in Celery's messages.
_URL_VARIABLE = "QUALITY_DAGSTER_URL"
_ON_POSTGRES = f"""
storage:
  postgres:
    postgres_url:
      env: {_URL_VARIABLE}
"""


def open_instance(project: Project) -> dg.DagsterInstance:
    """The instance in DAGSTER_HOME, or else the project's own.

    Dagster cannot finish a storage that a kill left half made, so it is made aside and renamed.
    """
    home, storage = project.dagster_home, project.settings.storage
    with setup_lock(project.state_directory):
        if storage.database_url_env:
            export_storage_url(storage)
            _set_up_schema(project)
        if not (home / _SETTINGS).exists():
            _set_up_home(home, on_postgres=bool(storage.database_url_env))
        return _with_storage(dg.DagsterInstance.from_config(str(home)))


def export_storage_url(storage: StorageSettings) -> None:
    os.environ[_URL_VARIABLE] = _url(storage, _schema(storage))


def _set_up_home(home: Path, *, on_postgres: bool) -> None:
    draft = home / ".draft"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    settings = packaged_path(_SETTINGS).read_text()
    (draft / _SETTINGS).write_text(settings + (_ON_POSTGRES if on_postgres else ""))
    if not on_postgres:
        _with_storage(dg.DagsterInstance.from_config(str(draft))).dispose()
    for made in sorted(draft.iterdir(), key=lambda path: path.name == _SETTINGS):
        if not (home / made.name).exists():
            made.rename(home / made.name)
    shutil.rmtree(draft)


def _set_up_schema(project: Project) -> None:
    state, storage = project.state, project.settings.storage
    schema, draft = _schema(storage), f"{storage.database_schema}_dg_part"

    def is_made() -> bool:
        with state.transaction() as connection:
            return sa.inspect(connection).has_schema(schema)

    if is_made():
        return
    with project.exclusive("dagster set-up", 2 * LEASE_SECONDS) as is_ours:
        if is_made():
            return
        if not is_ours:
            raise QualityError("another host is still setting up Dagster's tables. Run again.")
        with state.transaction() as connection:
            connection.execute(sa.schema.DropSchema(draft, cascade=True, if_exists=True))
            connection.execute(sa.schema.CreateSchema(draft))
        there = {"storage": {"postgres": {"postgres_url": _url(storage, draft)}}}
        _with_storage(dg.DagsterInstance.local_temp(str(project.state_directory), there)).dispose()
        with state.transaction() as connection:
            connection.exec_driver_sql(f'alter schema "{draft}" rename to "{schema}"')


def _with_storage(instance: dg.DagsterInstance) -> dg.DagsterInstance:
    """Storage is made at its first use, which two processes must not do at once."""
    instance.get_runs_count()
    instance.get_asset_keys(limit=1)
    instance.all_instigator_state()
    return instance


def _url(storage: StorageSettings, schema: str) -> str:
    url = postgres_url(storage.database_url_env or "")
    # libpq reads PGOPTIONS only when the URL has no options. Of two settings, the later wins.
    theirs = url.normalized_query.get("options") or [os.environ.get("PGOPTIONS", "")]
    options = " ".join([*theirs, f"-csearch_path={schema}"]).lstrip()
    url = url.update_query_dict({"options": options})
    return url.render_as_string(hide_password=False)


def _schema(storage: StorageSettings) -> str:
    return f"{storage.database_schema}_dagster"
