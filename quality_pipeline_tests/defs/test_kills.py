"""Killed runs: the next one finishes their work, and they hold nothing up."""

import subprocess
import sys

import dagster as dg
import pytest

from quality_pipeline.defs import liveness
from quality_pipeline.defs.ownership import project_tag
from quality_pipeline.hosting import executors
from quality_pipeline.hosting.instance import open_instance
from quality_pipeline.hosting.standalone import build_definitions
from quality_pipeline_tests.defs.ticks import add_killed_run, tick
from quality_pipeline_tests.support import REPOSITORY
from quality_pipeline_tests.workbench import turn

STARTED, FAILURE = dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.FAILURE

# The timer's job as the daemon runs it, with the project's executor.
KILLED_TIMER = """
import os, sys, dagster as dg
from quality_pipeline.definitions import defs
from quality_pipeline.defs import ops
def job(): return defs.resolve_job_def("watch")
ops.watch = lambda *_, **__: os.kill(os.getpid(), 9)
if __name__ == "__main__":
    dg.execute_job(dg.reconstructable(job), dg.DagsterInstance.from_config(sys.argv[1]))
"""

pytestmark = pytest.mark.slow


def test_reruns_after_kills_equal_an_undisturbed_run():
    parts = ["set-up", "raw_events", "judged_scores"]
    command = [
        sys.executable,
        "benchmarks/kills.py",
        "--kills=3",
        "--judges=llm",
        "--parts",
        *parts,
    ]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)
    assert "3 of 3 reruns equal" in done.stdout, done.stderr


def test_a_killed_run_of_the_timer_leaves_the_queue_at_once(bench, tmp_path, monkeypatch):
    (script := tmp_path / "timer.py").write_text(KILLED_TIMER)
    monkeypatch.setenv("QUALITY_PROJECT", str(bench.directory))
    with open_instance(bench.project) as instance:
        assert subprocess.run([sys.executable, script, instance.root_directory]).returncode == -9
        assert [run.status for run in instance.get_runs()] == [STARTED]
        tick(bench, "killed_runs", instance)
        assert [run.status for run in instance.get_runs()] == [FAILURE]


def test_no_job_has_an_executor_without_the_lease(bench):
    jobs = build_definitions(bench.directory).resolve_all_job_defs()
    assert {job.executor_def.executor_creation_fn.__module__ for job in jobs} == {
        executors.__name__
    }


def test_the_sensor_goes_on_after_one_killed_run_and_pauses_after_two(bench):
    bench.drop([turn("a")])
    with open_instance(bench.project) as instance:
        add_killed_run(bench, instance, "ingest")
        tick(bench, "killed_runs", instance)
        assert tick(bench, "new_input", instance).run_requests
        add_killed_run(bench, instance, "ingest")
        tick(bench, "killed_runs", instance)
        assert "in a few minutes" in tick(bench, "new_input", instance).skip_message


def test_a_run_with_no_lease_is_ended_only_if_it_is_ours_and_late(bench, monkeypatch):
    project = bench.project
    ours = project_tag(project)
    with open_instance(project) as instance:
        lost, alive, foreign = (
            instance.add_run(dg.DagsterRun("ingest", status=STARTED, tags=tags)).run_id
            for tags in (ours, ours, {})
        )
        with liveness.holding_run(project, alive):
            assert liveness.end_killed_runs(project, instance) == 0
            monkeypatch.setattr(liveness, "LONGEST_START_SECONDS", -1)
            liveness.end_killed_runs(project, instance)
        statuses = [instance.get_run_by_id(run).status for run in (lost, alive, foreign)]
    assert statuses == [FAILURE, STARTED, STARTED]


def test_a_half_made_dagster_home_is_made_again(bench, monkeypatch):
    def cut_off(*_, **__):
        raise KeyboardInterrupt

    module = "dagster._core.storage.runs.sqlite.sqlite_run_storage"
    with monkeypatch.context() as kill:
        kill.setattr(f"{module}.stamp_alembic_rev", cut_off)
        with pytest.raises(KeyboardInterrupt):
            open_instance(bench.project)
    with open_instance(bench.project) as instance:
        current, newest = instance.run_storage.alembic_version()
    assert current == newest
    assert not [*bench.project.dagster_home.glob(".*")]
