"""Dagster's run history in our own processes, where its storage may fail as ours may."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import Any

import dagster as dg
from dagster._core.definitions.repository_definition import SINGLETON_REPOSITORY_NAME
from dagster._core.remote_origin import (
    RegisteredCodeLocationOrigin,
    RemoteJobOrigin,
    RemoteRepositoryOrigin,
)
from dagster_shared.record import replace

from quality_pipeline.defs.ownership import DEFINITIONS_MODULE
from quality_pipeline.defs.resources import ProjectRun
from quality_pipeline.warehouse.outages import StorageError, outage_in

# dagster-postgres prints each of its retries. If they all fail, the command says so once.
logging.getLogger().addFilter(lambda line: not str(line.msg).startswith("Retrying failed database"))


def place_runs(instance: dg.DagsterInstance) -> None:
    """Gives this process's runs the code location of `quality serve`.

    The UI needs one to list a run on the pages of its job and its sensor, and to re-execute it.
    """
    location, create = RegisteredCodeLocationOrigin(DEFINITIONS_MODULE), instance.create_run_for_job
    repository = RemoteRepositoryOrigin(location, SINGLETON_REPOSITORY_NAME)

    def create_there(job_def: dg.JobDefinition, **rest: Any) -> dg.DagsterRun:
        return create(job_def, remote_job_origin=RemoteJobOrigin(repository, job_def.name), **rest)

    instance.create_run_for_job = create_there  # type: ignore[method-assign, assignment]


@contextmanager
def recording(instance: dg.DagsterInstance, run: ProjectRun) -> Iterator[None]:
    """Stores the events of this process's runs, but for those of the days that a run passes over.

    After an event is lost, the rest are dropped, and the block ends with that one error. Dagster
    would print each lost event with its SQL, and then try to store that failure too.
    """
    store, outages = instance.handle_new_event, list[StorageError]()

    def store_if_possible(event: dg.EventLogEntry, **_: Any) -> None:
        day = event.dagster_event and event.dagster_event.partition
        is_passed_over = day and run.days and date.fromisoformat(day) not in run.days
        try:
            if not outages and not is_passed_over:
                store(_once_for_a_check(event))
        except Exception as error:
            if not (outage := outage_in(error)):
                raise
            outages.append(outage)

    instance.handle_new_event = store_if_possible  # type: ignore[method-assign]
    try:
        yield
    except Exception as error:
        if run.failure and outage_in(error):  # Dagster met the same trouble after the step
            raise run.failure from None
        if outages and not run.failure:  # which is what stopped the run
            raise outages[0] from None
        raise
    finally:
        del instance.handle_new_event
    if outages:
        raise outages[0]


def _once_for_a_check(event: dg.EventLogEntry) -> dg.EventLogEntry:
    """A check has one result for a run. Dagster would plan one for each day, and never end them."""
    if event.dagster_event_type != dg.DagsterEventType.ASSET_CHECK_EVALUATION_PLANNED:
        return event
    said = event.get_dagster_event()
    planned = replace(said.asset_check_planned_data, partitions_subset=None)
    return event._replace(dagster_event=said._replace(event_specific_data=planned))
