"""Dagster's history and its log stay bounded, and lose nothing that is in use or not ours."""

import time
from datetime import date, timedelta
from pathlib import Path

import dagster as dg
import pytest
import sqlalchemy as sa
from dagster._core.code_pointer import ModuleCodePointer
from dagster._core.origin import JobPythonOrigin, RepositoryPythonOrigin
from dagster._core.remote_origin import (
    GrpcServerCodeLocationOrigin,
    RemoteInstigatorOrigin,
    RemoteJobOrigin,
    RemoteRepositoryOrigin,
)
from dagster._core.scheduler.instigation import (
    InstigatorState,
    InstigatorStatus,
    InstigatorType,
    ScheduleInstigatorData,
    TickData,
    TickStatus,
)

from quality_pipeline.defs import pruning
from quality_pipeline.defs.jobs import stretch_tags
from quality_pipeline.defs.ownership import DEFINITIONS_MODULE, project_tag
from quality_pipeline.defs.pruning import History
from quality_pipeline.hosting import log_file
from quality_pipeline.hosting.instance import open_instance
from quality_pipeline.hosting.launcher import prune_history
from quality_pipeline.hosting.standalone import build_definitions
from quality_pipeline_tests.defs.ticks import tick
from quality_pipeline_tests.workbench import turn

Status = dg.DagsterRunStatus
DAY = timedelta(days=1).total_seconds()

pytestmark = pytest.mark.slow


@pytest.fixture
def days_pass(monkeypatch):
    """For the pruning alone, since the databases stamp the runs themselves."""

    class Clock:
        ahead, monotonic = 0, time.monotonic

        @classmethod
        def time(cls):
            return time.time() + cls.ahead * DAY

    monkeypatch.setattr(pruning, "time", Clock)
    return lambda days: setattr(Clock, "ahead", Clock.ahead + days)


def history(bench, instance, location=None):
    return History(bench.project, instance, build_definitions(bench.directory), location)


def repository(location):
    server = GrpcServerCodeLocationOrigin("localhost", socket="unused", location_name=location)
    return RemoteRepositoryOrigin(server, "__repository__")


def add_daemons_run(instance, folder, job="watch", location=DEFINITIONS_MODULE, **fields):
    """As a daemon leaves it: with no tag of ours."""
    module = fields.pop("module", DEFINITIONS_MODULE)
    code = RepositoryPythonOrigin("python", ModuleCodePointer(module, "defs", str(folder)))
    run = dg.DagsterRun(
        job,
        remote_job_origin=RemoteJobOrigin(repository(location), job),
        job_code_origin=JobPythonOrigin(job, code),
        **{"status": Status.SUCCESS} | fields,
    )
    return instance.add_run(run).run_id


def statuses(bench, instance, days):
    """Worked out from the events, as the UI does once its cache is stale."""
    asset = build_definitions(bench.directory).resolve_assets_def("extracted_turns")
    instance.wipe_asset_cached_status([asset.key])
    found = instance.get_status_by_partition(asset.key, days, asset.partitions_def)
    return [status and status.value for status in found.values()]


def runs_with_checks(instance):
    with instance.event_log_storage.index_connection() as connection:
        return set(connection.scalars(sa.text("select run_id from asset_check_executions")))


@pytest.mark.parametrize("storage", ["sqlite", "postgres"])
def test_old_runs_leave_nothing_behind_and_each_days_status_stays(
    bench, storage, request, days_pass, monkeypatch
):
    if storage == "postgres":
        monkeypatch.setenv("QUALITY_DAGSTER_URL", "")  # opening the instance sets it
        bench.configure(f"[storage]\n{request.getfixturevalue('hosted_state')}")
    days = ["2026-03-02", "2026-03-03", "2026-03-04"]
    for number, day in enumerate([days[0], days[0], days[1]]):
        # One app's third question would make a topic, and so a further run for the first day.
        bench.drop([turn(f"t{number}", day=day, app=f"app{number}")])
        assert bench.quality("run").status == 0
    with open_instance(bench.project) as instance:
        job = build_definitions(bench.directory).resolve_job_def("update_days")
        tags = stretch_tags(date(2026, 3, 3), date(2026, 3, 3)) | project_tag(bench.project)
        with monkeypatch.context() as broken:
            broken.setattr("quality_pipeline.defs.assets.audit", None)
            job.execute_in_process(instance=instance, raise_on_error=False, tags=tags)
        before, all_runs = statuses(bench, instance, days), instance.get_run_ids()
        assert before == ["MATERIALIZED", "FAILED", None]
        assert history(bench, instance).prune() == 0

    days_pass(15)
    assert prune_history(bench.project) == {"dagster_runs_deleted": 3}
    with open_instance(bench.project) as instance:
        kept = instance.get_run_ids()
        assert kept == all_runs[:4]  # a failure, two days' last successes, and the last ingest
        assert statuses(bench, instance, days) == before
        assert runs_with_checks(instance) == set(kept)
    names = " ".join(map(str, bench.project.dagster_home.rglob("*")))
    assert not [run for run in all_runs[4:] if run in names]


def test_a_busy_job_keeps_its_newest_runs_and_its_failures(bench, monkeypatch):
    monkeypatch.setattr(pruning, "MOST_RUNS", 2)
    monkeypatch.setattr(pruning, "_PAGE", 3)
    with dg.DagsterInstance.ephemeral() as instance:
        ours = bench.project.state_directory
        others = [
            add_daemons_run(instance, ours, status=s) for s in (Status.FAILURE, Status.STARTED)
        ]
        successes = [add_daemons_run(instance, ours) for _ in range(9)]
        assert history(bench, instance).prune(seconds=0) == 1
        assert history(bench, instance).prune() == 6
        assert set(instance.get_run_ids()) == {*others, *successes[-2:]}


def test_in_a_teams_home_only_our_runs_and_their_files_go(bench, tmp_path, days_pass, monkeypatch):
    (home := tmp_path / "team").mkdir()
    (home / "dagster.yaml").write_text("telemetry: {enabled: false}")
    monkeypatch.setenv("DAGSTER_HOME", str(home))
    merged = {"folder": tmp_path, "location": "team", "module": "team.defs"}
    with open_instance(bench.project) as instance:

        def add_tagged(tags):
            return instance.add_run(
                dg.DagsterRun("ingest", status=Status.SUCCESS, tags=tags)
            ).run_id

        def add_from_the_ui(asset):
            selection = {dg.AssetKey(asset)}
            return add_daemons_run(instance, job="__ASSET_JOB", asset_selection=selection, **merged)

        ours = [
            add_daemons_run(instance, bench.project.state_directory),
            add_daemons_run(instance, **merged),
            add_from_the_ui("raw_events"),
            add_tagged(project_tag(bench.project)),
        ]
        theirs = [
            add_daemons_run(instance, tmp_path / "other/.quality"),
            add_daemons_run(instance, tmp_path, location="billing", module="billing.defs"),
            add_daemons_run(instance, job="invoices", **merged),
            add_from_the_ui("invoices"),
            add_daemons_run(instance, job="__ASSET_JOB", **merged),
            add_tagged({"quality/project": "another"}),
            add_tagged({}),
        ]
        for run in ours + theirs:
            (logs := home / "storage" / run / "compute_logs").mkdir(parents=True)
            (logs / "step.out").touch()
        days_pass(15)
        history(bench, instance, "team").prune()
        assert (
            set(instance.get_run_ids()) == {p.name for p in home.glob("storage/*")} == set(theirs)
        )


def test_a_command_prunes_once_an_hour_also_what_a_moved_project_brought(bench, days_pass):
    bench.configure("[retention]\nrun_days = 2")
    bench.run([turn("a")])
    with open_instance(bench.project) as instance:
        moved = add_daemons_run(instance, Path("/earlier/place/.quality"))
        for days, is_kept in ((1.99, True), (0.02, True), (0.03, False)):
            days_pass(days)
            bench.drop([turn(f"after {days}")])
            assert bench.quality("run").status == 0
            assert instance.has_run(moved) == is_kept


def test_the_hourly_job_purges_only_our_old_and_idle_ticks(bench):
    made = [(age, s) for age in (0.5, 2, 15) for s in (TickStatus.SKIPPED, TickStatus.SUCCESS)]
    definitions, sensor = build_definitions(bench.directory), InstigatorType.SENSOR
    with open_instance(bench.project) as instance:

        def add_ticks(location, name, kind=sensor):
            origin = RemoteInstigatorOrigin(repository(location), name)
            data = None if kind is sensor else ScheduleInstigatorData("*/5 * * * *")
            state = InstigatorState(origin, kind, InstigatorStatus.DECLARED_IN_CODE, data)
            ids = instance.add_instigator_state(state).instigator_origin_id, state.selector_id
            for age, status in made:
                moment = time.time() - age * DAY
                instance.create_tick(
                    TickData(ids[0], name, kind, status, moment, [], selector_id=ids[1])
                )
            return ids

        everyones = [
            add_ticks(DEFINITIONS_MODULE, "new_input"),
            add_ticks(DEFINITIONS_MODULE, "rule_timer", InstigatorType.SCHEDULE),
            add_ticks("billing", "new_input"),
        ]
        schedule = definitions.resolve_schedule_def("hourly_pruning")
        definitions.resolve_job_def(schedule.job_name).execute_in_process(instance=instance)
        assert [len(instance.get_ticks(*ids)) for ids in everyones] == [3, 3, 6]


def test_no_automatic_run_prints_below_a_warning(bench):
    bench.run([turn("a")])
    bench.drop([turn("b")])
    bench.configure("[judge]\nenabled = false")  # so that a day is behind
    definitions = build_definitions(bench.directory)
    with dg.DagsterInstance.ephemeral() as instance:
        ticks = [tick(bench, name, instance) for name in ("new_input", "days_to_update")]
    context = dg.build_schedule_context(resources=definitions.resources)
    ticks += [schedule.evaluate_tick(context) for schedule in definitions.schedules]
    levels = [found.run_requests[0].run_config["loggers"]["console"]["config"] for found in ticks]
    assert levels == [{"log_level": "WARNING"}] * len(ticks)


def test_the_log_is_bounded_and_keeps_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(log_file, "MOST_BYTES", 100_000)
    (path := tmp_path / "dagster.log").write_bytes(b"x" * 10**6)
    with log_file.rotating_log(path) as descriptor, open(descriptor, "wb", closefd=False) as log:
        log.write(b"a line\n" * 2_000 + b"no line break " * 50_000 + b"\n100%s \xff the end\n")
    assert [file.stat().st_size <= 100_000 for file in tmp_path.iterdir()] == [True, True]
    assert path.read_text().endswith("\n100%s \ufffd the end\n")
