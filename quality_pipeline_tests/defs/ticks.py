"""A sensor's tick, and what a killed run leaves behind."""

import subprocess

import dagster as dg

from quality_pipeline.defs.liveness import holding_run
from quality_pipeline.defs.ownership import project_tag
from quality_pipeline.hosting.standalone import build_definitions
from quality_pipeline.warehouse.state_tables import LEASES


def tick(bench, sensor, instance, cursor=None):
    definitions = build_definitions(bench.directory)
    with dg.build_sensor_context(
        instance=instance, cursor=cursor, definitions=definitions, resources=definitions.resources
    ) as context:
        return definitions.resolve_sensor_def(sensor).evaluate_tick(context)


def add_killed_run(bench, instance, job):
    """A sensor's run that is started, and whose lease names a process that has ended."""
    run = dg.DagsterRun(
        job,
        status=dg.DagsterRunStatus.STARTED,
        tags={"dagster/sensor_name": "s"} | project_tag(bench.project),
    )
    (ended := subprocess.Popen(["true"])).wait()
    project = bench.project
    with holding_run(project, run.run_id), project.state.transaction() as connection:
        its_lease = LEASES.update().where(LEASES.c.name.endswith(run.run_id))
        connection.execute(its_lease.values(pid=ended.pid, token="another"))
    instance.add_run(run)
