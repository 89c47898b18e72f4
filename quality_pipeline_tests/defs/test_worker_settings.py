import os
from pathlib import Path
from types import SimpleNamespace

import dagster as dg
import pytest

from quality_pipeline.defs.steps import check_worker
from quality_pipeline.errors import UsageError
from quality_pipeline.hosting.cluster import WatchedExecutor
from quality_pipeline.hosting.executors import spreading_executor
from quality_pipeline.hosting.instance import open_instance
from quality_pipeline.hosting.standalone import build_definitions


def test_a_worker_with_other_settings_refuses_a_sensors_run(bench, monkeypatch):
    def take_a_step(*_):
        bench.configure("[judge]\nenabled = false")
        check_worker(SimpleNamespace(run=instance.get_run_by_id(run.run_id)), bench.project)

    monkeypatch.setenv("QUALITY_BROKER_URL", "redis://127.0.0.1/0")  # never reached
    monkeypatch.setattr(WatchedExecutor, "app", take_a_step)
    instance = dg.DagsterInstance.ephemeral()
    run = instance.add_run(dg.DagsterRun("update_days", tags={"dagster/sensor_name": "days"}))
    context = SimpleNamespace(instance=instance, run_id=run.run_id)
    with pytest.raises(UsageError, match="other settings"):
        next(WatchedExecutor(bench.project).execute(context, None))


def test_a_job_that_reads_this_hosts_files_stays_in_its_process(bench):
    with open_instance(bench.project) as instance:
        job = dg.build_reconstructable_job(__name__, "spread_watch_job", (str(bench.directory),))
        result = dg.execute_job(job, instance)
    assert result.success
    assert f"in process (pid: {os.getpid()})" in str([e.message for e in result.all_events])


def spread_watch_job(directory):
    job = build_definitions(Path(directory)).resolve_job_def("watch")
    return job.with_executor_def(spreading_executor(Path(directory)))
