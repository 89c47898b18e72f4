"""Each run holds a lease, so that one which was killed is found and ended.

Left as started, it would hold up the sensors and keep its place in Dagster's run queue. Dagster's
own monitoring cannot see whether a local process lives.
"""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import dagster as dg

from quality_pipeline.defs.ownership import is_ours
from quality_pipeline.warehouse.leases import lapsed
from quality_pipeline.warehouse.project import Project

LONGEST_START_SECONDS = 180  # from a run's launch until it has its lease

_LEASE = "run "
_UNDER_WAY = [
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


def holding_run(project: Project, run_id: str) -> AbstractContextManager[bool]:
    return project.exclusive(_LEASE + run_id, wait_seconds=0)


def end_killed_runs(
    project: Project, instance: dg.DagsterInstance, location: str | None = None
) -> int:
    """Fails them and gives their number. `location` is the code location of the daemon's runs."""
    dead = {name.removeprefix(_LEASE) for name in lapsed(project.state, _LEASE)}
    ended = 0
    for record in instance.get_run_records(dg.RunsFilter(statuses=_UNDER_WAY)):
        run = record.dagster_run
        is_late = time.time() - record.update_timestamp.timestamp() > LONGEST_START_SECONDS
        if run.run_id in dead or (is_late and is_ours(project, run, location)):
            ended += _end(project, instance, run.run_id)
            dead.discard(run.run_id)
    return ended + sum(_end(project, instance, run_id) for run_id in dead)


def _end(project: Project, instance: dg.DagsterInstance, run_id: str) -> bool:
    with holding_run(project, run_id) as is_free:  # which also clears a lapsed lease away
        run = instance.get_run_by_id(run_id) if is_free else None
        if run is None or run.is_finished:
            return False
        instance.report_run_failed(run, "Its process is gone. The next run finishes its work.")
        return True


def leasing_executor(directory: Path, inner: dg.ExecutorDefinition) -> dg.ExecutorDefinition:
    """The executor is the one part that lasts for a whole run, wherever its steps go."""

    def create(context: dg.InitExecutorContext) -> dg.Executor:
        return _Leasing(directory, inner.executor_creation_fn(context))  # type: ignore[misc]

    schema = inner.config_schema.as_field()
    return dg.ExecutorDefinition(inner.name, schema, executor_creation_fn=create)


class _Leasing(dg.Executor):
    def __init__(self, directory: Path, inner: dg.Executor) -> None:
        self._directory, self._inner = directory, inner

    @property
    def retries(self) -> Any:
        return self._inner.retries

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        with holding_run(Project(self._directory), plan_context.run_id):
            yield from self._inner.execute(plan_context, execution_plan)
