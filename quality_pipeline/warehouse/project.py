"""A user's project: a folder with settings, dropped logs and everything stored about them."""

import getpass
import os
from collections import Counter
from collections.abc import Iterable
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import sqlalchemy as sa

from quality_pipeline.config import Settings, load_settings
from quality_pipeline.errors import UsageError
from quality_pipeline.warehouse.catalogue import Table
from quality_pipeline.warehouse.delta import StoredTable
from quality_pipeline.warehouse.leases import lease
from quality_pipeline.warehouse.state import StateDatabase, upsert
from quality_pipeline.warehouse.state_tables import BODY_READS, HEARTBEATS
from quality_pipeline.warehouse.tombstones import without_erased

LOCAL_STATE = "state.db"
LOCAL_WAREHOUSE = "warehouse"

_SUCCESSFUL_RUN = "successful_run"
_PENDING = "run_left_pending"


class Project:
    def __init__(self, directory: Path, settings: Settings | None = None) -> None:
        self.directory = directory.resolve()
        self.settings = settings or load_settings(self.directory)
        self.incoming = self.directory / "incoming"
        self.evals = self.directory / "evals"
        self.state_directory = self.directory / ".quality"
        storage = self.settings.storage
        self.state = StateDatabase(self.state_directory / LOCAL_STATE, storage)
        self.warehouse = (storage.warehouse or str(self.state_directory / LOCAL_WAREHOUSE)).rstrip(
            "/"
        )
        if settings is None and (left := self.left_behind()):
            raise UsageError(
                f"[storage] names a new place, but the data is still in {self.state_directory}. "
                f"`quality move` takes it there. To start empty, take away {' and '.join(left)}."
            )

    @property
    def dagster_home(self) -> Path:
        name = "dagster-postgres" if self.settings.storage.database_url_env else "dagster"
        return Path(os.environ.get("DAGSTER_HOME") or self.state_directory / name)

    def left_behind(self) -> list[str]:
        """The local stores that exist although the settings name another place."""
        storage = self.settings.storage
        places = {LOCAL_WAREHOUSE: storage.warehouse, LOCAL_STATE: storage.database_url_env}
        return [name for name in places if places[name] and (self.state_directory / name).exists()]

    def open(self, table: Table) -> StoredTable:
        return StoredTable(self.warehouse, table)

    def exclusive(self, name: str, wait_seconds: float) -> AbstractContextManager[bool]:
        """Lets one process at a time do the named work. Gives False if the wait ran out."""
        return lease(self.state, name, wait_seconds)

    def record_access(
        self, actor: str, purpose: str, turns: Iterable[tuple[str | None, str]]
    ) -> None:
        """Note in `body_access` that the text of these turns (app, turn_id) was read."""
        if not (listed := [*turns]):
            return
        with self.state.transaction() as connection:
            kept = msgspec.json.encode(without_erased(connection, listed)).decode()
            row = {"actor": actor, "purpose": purpose, "turns": kept}
            connection.execute(BODY_READS.insert().values(time=datetime.now(UTC), **row))

    def record_finished_run(self, deferred: Counter[str]) -> None:
        """A run that leaves turns pending is not a successful one; its chief reason is kept."""
        name = _PENDING if deferred else _SUCCESSFUL_RUN
        self.record_heartbeat(name, deferred.most_common(1)[0][0] if deferred else None)

    def record_heartbeat(self, name: str, note: str | None = None) -> None:
        """Notes that the named thing has just happened."""
        with self.state.transaction() as connection:
            upsert(
                connection, HEARTBEATS, [{"name": name, "note": note, "time": datetime.now(UTC)}]
            )

    def last_successful_run(self) -> datetime | None:
        return self.last_heartbeat(_SUCCESSFUL_RUN)

    def last_heartbeat(self, name: str) -> datetime | None:
        query = sa.select(HEARTBEATS.c.time).filter_by(name=name)
        return next((row.time for row in self.state.read(query)), None)

    def pending_reason(self) -> str | None:
        query = sa.select(HEARTBEATS.c.note).filter_by(name=_PENDING)
        return next((row.note for row in self.state.read(query)), None)


def current_user() -> str:
    """The actor that `body_access` names for a command."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user often has no name
        return "unknown"
