"""`build_defs` inside a team's own code location."""

import time
from datetime import date

import dagster as dg
import pytest

import quality_pipeline as qp
from quality_pipeline.defs.jobs import stretch_tags
from quality_pipeline.defs.liveness import LONGEST_START_SECONDS
from quality_pipeline.warehouse import catalogue
from quality_pipeline_tests.defs.ticks import add_killed_run
from quality_pipeline_tests.scoring.scorers.common import DISCREET
from quality_pipeline_tests.workbench import turn

DAY = stretch_tags(*[date(2026, 3, 2)] * 2)


@dg.asset
def raw_events(project: dg.ResourceParam[str]):
    return project


@dg.asset(deps=[["qp", "daily_aggregates"]])
def their_report():
    raise AssertionError("our jobs must not run it")


def merged(directory):
    """A team's definitions, whose asset, job and resource have the names of ours."""
    theirs = dg.Definitions(
        assets=[raw_events, their_report],
        jobs=[dg.define_asset_job("ingest", [raw_events])],
        resources={"project": "theirs", "quality": "theirs too"},
        executor=dg.multiprocess_executor,
    )
    return dg.Definitions.merge(theirs, qp.build_defs(directory, key_prefix="qp"))


def job_of(directory, name):
    return merged(directory).resolve_job_def(name)


@pytest.mark.slow
def test_both_run_under_the_teams_executor(bench, tmp_path):
    bench.drop([turn("t")])
    dg.Definitions.validate_loadable(merged(bench.directory))
    with dg.instance_for_test(temp_dir=str(tmp_path)) as instance:
        for name, tags in (("ingest", {}), ("qp_ingest", {}), ("qp_update_days", DAY)):
            job = dg.build_reconstructable_job(__name__, "job_of", (str(bench.directory), name))
            assert job.get_definition().executor_def is dg.multiprocess_executor
            assert dg.execute_job(job, instance, tags=tags).success
        assert {dg.AssetKey("raw_events"), dg.AssetKey(["qp", "raw_events"])} < {
            *instance.get_asset_keys()
        }
    assert bench.value("select graded from daily_aggregates") == 1
    assert bench.project.last_successful_run()


def test_only_our_own_killed_runs_are_ended(bench, monkeypatch):
    definitions = merged(bench.directory)
    ours = definitions.resolve_job_def("qp_ingest").run_tags
    with dg.DagsterInstance.ephemeral() as instance:
        for job, tags in (("ingest", {}), ("__ASSET_JOB", {}), ("qp_ingest", ours)):
            instance.add_run(dg.DagsterRun(job, status=dg.DagsterRunStatus.STARTED, tags=tags))
        add_killed_run(bench, instance, "qp_update_days")
        later = time.time() + 2 * LONGEST_START_SECONDS
        monkeypatch.setattr("quality_pipeline.defs.liveness.time.time", lambda: later)
        context = dg.build_sensor_context(instance=instance, resources=definitions.resources)
        definitions.resolve_sensor_def("qp_killed_runs").evaluate_tick(context)
        assert [run.job_name for run in instance.get_runs() if run.is_failure] == ["qp_update_days"]


def test_two_projects_merge_and_automation_can_be_left_out(bench, tmp_path):
    quiet = qp.build_defs(tmp_path, ["team", "b"], automation=False)
    assert (quiet.executor, quiet.sensors, quiet.schedules) == (None, [], [])
    bench.configure('[workers]\nexecutor = "celery"\n[storage]\ndatabase_url_env = "UNUSED"')
    both = dg.Definitions.merge(qp.build_defs(bench.directory, "a"), quiet)
    dg.Definitions.validate_loadable(both)
    with pytest.raises(qp.UsageError, match="key_prefix"):
        qp.build_defs(tmp_path, "a/b")


def test_assets_name_their_inputs_and_their_code_version_follows_the_settings(bench):
    def specs():
        return {s.key.path[0]: s for s in qp.build_defs(bench.directory).resolve_all_asset_specs()}

    before = specs()
    inputs = {dep.asset_key.path[0] for dep in before["daily_aggregates"].deps}
    assert inputs == {"extracted_turns", "judged_scores"}
    assert all(spec.code_version for spec in before.values())
    bench.configure(DISCREET)
    changed = {
        name for name, spec in specs().items() if spec.code_version != before[name].code_version
    }
    assert changed == {"judged_scores", "warning_rules"}


@pytest.mark.slow
def test_a_failed_check_blocks_what_follows_and_force_mends_the_day(bench):
    bench.run([turn("a"), turn("b", app="desk")])
    stored = bench.project.open(catalogue.EXTRACTED_TURNS)
    stored.commit(catalogue.EXTRACTED_TURNS.empty(), stored.marks, replace="app = 'desk'")
    job = qp.build_defs(bench.directory).resolve_job_def("update_days")
    result = job.execute_in_process(tags=DAY, raise_on_error=False)
    assert not result.success
    assert bench.value("select sum(turns) from daily_aggregates") == 2

    forced = {"ops": {"extracted_turns": {"config": {"force": True}}}}
    assert job.execute_in_process(forced, tags=DAY).success
    assert bench.value("select count(*) from judged_scores") == 2
