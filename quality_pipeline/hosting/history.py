"""Dagster's run history during a command, whose storage may fail as ours may."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dagster as dg

from quality_pipeline.defs.resources import ProjectRun
from quality_pipeline.warehouse.outages import StorageError, outage_in

# dagster-postgres prints each of its retries. If they all fail, the command says so once.
logging.getLogger().addFilter(lambda line: not str(line.msg).startswith("Retrying failed database"))


@contextmanager
def failing_once(instance: dg.DagsterInstance, run: ProjectRun) -> Iterator[None]:
    """After an event is lost, the rest are dropped, and the block ends with that one error.

    Dagster would print each lost event with its SQL, and then try to store that failure too.
    """
    store, outages = instance.handle_new_event, list[StorageError]()

    def store_if_possible(*arguments: Any, **options: Any) -> None:
        try:
            if not outages:
                store(*arguments, **options)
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
        raise
    finally:
        del instance.handle_new_event
    if outages:
        raise outages[0]
