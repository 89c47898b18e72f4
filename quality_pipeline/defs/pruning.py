"""Deletes this project's old runs and ticks from Dagster's history, which has no limit itself."""

import shutil
import time
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

import dagster as dg
import sqlalchemy as sa
from dagster._core.scheduler.instigation import TickStatus
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.event_log.schema import (
    AssetCheckExecutionsTable,
    SqlEventLogStorageTable,
)

from quality_pipeline.defs.ownership import DEFINITIONS_MODULE, is_ours, location_of
from quality_pipeline.digests import digest
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.project import Project

# For each job and outcome, so that a flood of successes does not push a failure out.
MOST_RUNS = 200
IDLE_TICKS_LAST = timedelta(days=1)
COMMAND_INTERVAL_SECONDS = 3600
COMMAND_SECONDS = 10

_PAGE = 500
_FINISHED = dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED
_STATUS_EVENTS = (
    dg.DagsterEventType.ASSET_MATERIALIZATION.value,
    dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED.value,
)


class History:
    """The part of an instance's history that the project's definitions have made."""

    def __init__(
        self,
        project: Project,
        instance: dg.DagsterInstance,
        definitions: dg.Definitions,
        location: str | None = None,
    ) -> None:
        self._project, self._instance = project, instance
        self._definitions, self._location = definitions, location
        self._events: Any = instance.event_log_storage  # one of Dagster's SQL storages
        self._oldest = time.time() - timedelta(project.settings.retention.run_days).total_seconds()

    def prune(self, seconds: float = float("inf")) -> int:
        """Gives the number of runs deleted. What it has no time for is left to the next call."""
        deadline, deleted = time.monotonic() + seconds, 0
        if self._instance.schedule_storage:
            self._purge_ticks()
        for run_id in self._expired_runs():
            if deleted and time.monotonic() > deadline:
                return deleted
            self._delete(run_id)
            deleted += 1
        self._instance.run_storage.set_cursor_values({self._pruned_key: str(time.time())})
        return deleted

    def prune_if_due(self, progress: Progress) -> None:
        """Prunes for a command, which may run every minute and should not be kept waiting."""
        found = self._instance.run_storage.get_cursor_values({self._pruned_key})
        if time.time() - float(found.get(self._pruned_key, 0)) <= COMMAND_INTERVAL_SECONDS:
            return
        try:
            self.prune(COMMAND_SECONDS)
        except OSError as error:  # such as another user's files, which must not stop the real work
            progress.notes.append(f"Dagster's old runs cannot be deleted: {error}")

    @property
    def _pruned_key(self) -> str:
        return f"quality/pruned/{digest(self._project.warehouse)[:12]}"

    def _purge_ticks(self) -> None:
        automation = *(self._definitions.sensors or ()), *(self._definitions.schedules or ())
        names, locations = (
            {found.name for found in automation},
            {DEFINITIONS_MODULE, self._location},
        )
        idle_before = time.time() - IDLE_TICKS_LAST.total_seconds()
        for state in self._instance.all_instigator_state():
            if state.instigator_name in names and state.origin.location_name in locations:
                ids = state.instigator_origin_id, state.selector_id
                self._instance.purge_ticks(*ids, self._oldest)
                self._instance.purge_ticks(*ids, idle_before, [TickStatus.SKIPPED])

    def _expired_runs(self) -> Iterator[str]:
        assets = set(self._definitions.resolve_all_asset_keys())
        needed, seen = self._runs_behind_statuses(assets), Counter[object]()
        for job in self._definitions.resolve_all_job_defs():
            for record in self._finished_runs(job.name):
                run = record.dagster_run
                if not self._is_ours(run, assets):
                    continue
                seen[kind := (job.name, run.status)] += 1
                is_old = record.update_timestamp.timestamp() < self._oldest
                if (is_old or seen[kind] > MOST_RUNS) and run.run_id not in needed:
                    yield run.run_id

    def _is_ours(self, run: dg.DagsterRun, assets: set[dg.AssetKey]) -> bool:
        """Of a run with our job's name. In a team's code location, the UI's job is shared."""
        if not assets.issuperset(run.asset_selection or ()):
            return False
        is_here = (
            self._location not in (None, DEFINITIONS_MODULE) and location_of(run) == self._location
        )
        is_of_everything = run.job_name.startswith("__") and not run.asset_selection
        return is_ours(self._project, run) or (is_here and not is_of_everything)

    def _finished_runs(self, job: str) -> Iterator[dg.RunRecord]:
        """Newest first. The next page is read ahead, since its cursor may be deleted."""
        wanted = dg.RunsFilter(job_name=job, statuses=_FINISHED)
        page = self._instance.get_run_records(wanted, _PAGE)
        while page:
            last = page[-1].dagster_run.run_id
            following = self._instance.get_run_records(wanted, _PAGE, cursor=last)
            yield from page
            page = following

    def _runs_behind_statuses(self, assets: set[dg.AssetKey]) -> set[str]:
        """The last runs to try and to finish each day of an asset. The UI reads both."""
        events = SqlEventLogStorageTable.c
        latest = (
            sa.select(sa.func.max(events.id))
            .where(events.asset_key.in_([asset.to_string() for asset in assets]))
            .where(events.dagster_event_type.in_(_STATUS_EVENTS))
            .group_by(events.asset_key, events.dagster_event_type, events.partition)
            .correlate(None)
        )
        with self._events.index_connection() as connection:
            return set(connection.scalars(sa.select(events.run_id).where(events.id.in_(latest))))

    def _delete(self, run_id: str) -> None:
        """Dagster's `delete_run` leaves files and check results behind.

        The run's own row goes last, so that the next call finishes what a kill has cut short.
        """
        self._events.delete_events(run_id)
        with self._events.index_connection() as connection:
            connection.execute(AssetCheckExecutionsTable.delete().filter_by(run_id=run_id))
        if isinstance(self._events, SqliteEventLogStorage):
            for ending in ("-wal", "-shm", ""):
                Path(self._events.path_for_shard(run_id) + ending).unlink(missing_ok=True)
        self._instance.compute_log_manager.delete_logs(prefix=[run_id])
        shutil.rmtree(Path(self._instance.storage_directory(), run_id), ignore_errors=True)
        self._instance.run_storage.delete_run(run_id)
