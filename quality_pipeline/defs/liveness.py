"""Each run holds a lease, so that one which was killed is found and ended.

Left as started, it would hold up the sensors and keep its place in Dagster's run queue. Dagster's
own monitoring cannot see whether a local process lives.
"""

import time
from contextlib import AbstractContextManager, nullcontext

import dagster as dg

from quality_pipeline.defs.ownership import is_ours
from quality_pipeline.warehouse.leases import RUN_LEASE, lapsed
from quality_pipeline.warehouse.project import Project

LONGEST_START_SECONDS = 180  # from a run's launch until it has its lease

STEP_LEASES_TAG = "quality/step_leases"

_UNDER_WAY = [
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


def holding_run(project: Project, run_id: str) -> AbstractContextManager[bool]:
    return project.exclusive(RUN_LEASE + run_id, wait_seconds=0)


def holding_step(project: Project, run: dg.DagsterRun) -> AbstractContextManager[object]:
    """Under a team's executor, a run of one of our jobs holds its lease only during our steps."""
    return holding_run(project, run.run_id) if STEP_LEASES_TAG in run.tags else nullcontext()


def end_killed_runs(project: Project, instance: dg.DagsterInstance) -> int:
    """Fails them and gives their number."""
    dead = {name.removeprefix(RUN_LEASE) for name in lapsed(project.state, RUN_LEASE)}
    ended = 0
    for record in instance.get_run_records(dg.RunsFilter(statuses=_UNDER_WAY)):
        run = record.dagster_run
        is_late = time.time() - record.update_timestamp.timestamp() > LONGEST_START_SECONDS
        should_hold = STEP_LEASES_TAG not in run.tags and is_ours(project, run)
        if run.run_id in dead or (is_late and should_hold):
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
