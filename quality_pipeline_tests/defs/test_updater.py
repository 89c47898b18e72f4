"""The warm process of `quality serve`, look by look. test_serve.py has it as a real process."""

import json
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest
from dagster._core.definitions.run_request import InstigatorType
from dagster._core.remote_origin import (
    RegisteredCodeLocationOrigin,
    RemoteInstigatorOrigin,
    RemoteRepositoryOrigin,
)
from dagster._core.scheduler.instigation import InstigatorState, InstigatorStatus
from dagster._core.test_utils import freeze_time

from quality_pipeline.defs import automation
from quality_pipeline.defs.ownership import DEFINITIONS_MODULE
from quality_pipeline.errors import QualityError
from quality_pipeline.hosting import updater
from quality_pipeline.hosting.instance import open_instance
from quality_pipeline.hosting.launcher import open_launcher
from quality_pipeline.hosting.standalone import build_definitions
from quality_pipeline.ingest.posted import keep_lines
from quality_pipeline.ingest.spool import posted_files
from quality_pipeline.ingest.stage import ingest
from quality_pipeline.progress import Progress
from quality_pipeline.user_code import functions
from quality_pipeline.warehouse import tidying
from quality_pipeline_tests.defs.ticks import tick
from quality_pipeline_tests.support import eventually
from quality_pipeline_tests.workbench import turn

SCORED = "select count(*) from judged_scores"
HANGING = """
import time
from quality_pipeline.defs import assets
from quality_pipeline.hosting import updater
assets.take_in = lambda *_: time.sleep(600)
updater.main()
"""

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _a_fresh_process(monkeypatch):
    monkeypatch.setattr(functions, "_user_folders", set())
    monkeypatch.setattr(updater, "MOST_BYTES", float("inf"))
    monkeypatch.setattr(updater, "STILL_SECONDS", 0)
    monkeypatch.setattr(updater, "TIMER_MINUTES", 10**7)  # so that no test sees it come round


@contextmanager
def updating(bench):
    with open_launcher(project := bench.project) as launcher:
        yield updater.Updater(project, launcher), launcher.instance


def started(instance):
    return [
        (run.job_name, run.tags.get("dagster/sensor_name") or run.tags["dagster/schedule_name"])
        for run in reversed(instance.get_runs())
    ]


def test_one_look_scores_a_new_turn_under_the_sensors_names(bench):
    with updating(bench) as (process, instance):
        assert process.look(0)
        bench.drop([turn("a")])
        assert process.look(1)
        assert process.look(100)
        assert started(instance) == [
            ("watch", "rule_timer"),
            ("ingest", "new_input"),
            ("update_days", "days_to_update"),
        ]
        assert all(run.is_success for run in instance.get_runs())
    assert bench.value(SCORED) == 1
    with updating(bench) as (successor, instance):
        successor.look(0)
        assert instance.get_runs_count() == 3


def test_a_day_that_another_process_put_behind_is_found_by_the_next_full_look(bench):
    with updating(bench) as (process, _):
        process.look(0)
        bench.drop([turn("a")])
        ingest(bench.project, [], Progress())
        process.look(1)
        assert bench.value(SCORED) == 0
        process.look(updater.FULL_LOOK_SECONDS)
    assert bench.value(SCORED) == 1


def test_a_file_that_is_still_growing_waits_for_a_full_look_and_a_post_does_not(bench, monkeypatch):
    monkeypatch.setattr(updater, "STILL_SECONDS", 3600)
    with updating(bench) as (process, _):
        process.look(0)
        keep_lines(bench.project, [json.dumps(turn("posted")).encode()])
        process.look(1)
        bench.drop([turn("dropped")])
        process.look(2)
        assert bench.value(SCORED) == 1
        process.look(1 + updater.FULL_LOOK_SECONDS)
    assert bench.value(SCORED) == 2


def test_the_sensors_and_the_timer_stand_by_until_it_falls_silent(bench, monkeypatch):
    timer = build_definitions(bench.directory).resolve_schedule_def("rule_timer")

    def asking(instance):
        ticks = [tick(bench, name, instance) for name in ("new_input", "days_to_update")]
        ticks.append(timer.evaluate_tick(dg.build_schedule_context()))
        return [bool(found.run_requests) for found in ticks]

    with updating(bench) as (process, instance):
        process.look(0)
        bench.drop([turn("a")])
        ingest(bench.project, [], Progress())
        bench.drop([turn("b")])
        assert asking(instance) == [False] * 3
        monkeypatch.setattr(automation, "STANDBY_SECONDS", 0)
        assert asking(instance) == [True] * 3


def test_the_sensors_take_over_as_soon_as_it_stops_on_an_error(bench, monkeypatch):
    def unreadable(*_):
        raise QualityError("a table cannot be read")

    monkeypatch.chdir(bench.directory)
    for name in ("QUALITY_SERVE_FOLDER", "QUALITY_PROJECT"):
        monkeypatch.setenv(name, str(bench.directory))
    monkeypatch.setattr(updater, "collect_seldom", lambda: None)
    monkeypatch.setattr(updater, "days_behind", unreadable)
    with pytest.raises(QualityError):
        updater.main()
    bench.drop([turn("a")])
    with open_instance(bench.project) as instance:
        assert tick(bench, "new_input", instance).run_requests


def test_posted_text_is_deleted_after_an_hour_though_nothing_follows_it(bench, monkeypatch):
    keep_lines(bench.project, [json.dumps(turn("posted")).encode()])
    with updating(bench) as (process, _):
        process.look(0)
        assert posted_files(bench.project)
        monkeypatch.setattr(tidying, "SWEEP_EVERY", timedelta(0))
        monkeypatch.setattr(process, "_is_timer_due", lambda: True)
        process.look(3600)
    assert not posted_files(bench.project)
    assert bench.value(SCORED) == 1


def test_it_takes_a_day_that_began_after_it_did(bench):
    now = datetime.now(UTC)
    with freeze_time(then := now - timedelta(3)), updating(bench) as (process, instance):
        bench.drop([turn("a", day=f"{then:%F}")])
        process.look(0)
        with freeze_time(now):
            bench.drop([turn("b", day=f"{now:%F}")])
            process.look(1)
        assert all(run.is_success for run in instance.get_runs())
    assert bench.value(SCORED) == 2


def test_its_runs_count_as_unattended_so_that_a_budget_is_paced(bench, monkeypatch):
    states = []
    monkeypatch.setattr("quality_pipeline.defs.assets.watch", lambda *_, llm: states.append(llm))
    bench.drop([turn("a")])
    with updating(bench) as (process, _):
        process.look(0)
    assert [state.unattended for state in states] == [True]


def test_a_sensor_that_is_switched_off_stays_off(bench):
    place = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(DEFINITIONS_MODULE), "repository")
    origin = RemoteInstigatorOrigin(place, "days_to_update")
    bench.drop([turn("a")])
    with updating(bench) as (process, instance):
        stopped = InstigatorState(origin, InstigatorType.SENSOR, InstigatorStatus.STOPPED)
        instance.add_instigator_state(stopped)
        process.look(0)
    assert (bench.value("select count(*) from raw_events"), bench.value(SCORED)) == (1, 0)


def test_it_pauses_after_two_failures(bench, monkeypatch, capsys):
    monkeypatch.setattr("quality_pipeline.defs.assets.take_in", None)
    bench.drop([turn("a")])
    with updating(bench) as (process, instance):
        assert all(map(process.look, range(4)))
        assert [run.is_failure for run in instance.get_runs(dg.RunsFilter(job_name="ingest"))] == [
            True,
            True,
        ]
    assert "ingest failed: TypeError" in capsys.readouterr().err


def test_it_makes_way_before_it_would_use_old_settings(bench):
    with updating(bench) as (process, _):
        process.look(0)
        bench.configure("[rules]\nresolve_after_minutes = 77")
        bench.drop([turn("a")])
        assert not process.look(1)
    assert bench.value(SCORED) == 0


def test_it_makes_way_once_it_holds_a_teams_code_or_much_memory(bench, monkeypatch):
    (bench.directory / "mine.py").write_text("def check(answer): return True")
    with updating(bench) as (process, _):
        with monkeypatch.context() as small:
            small.setattr(updater, "MOST_BYTES", 1)
            assert not process.look(0)
        assert process.look(100)
        functions.load_function("mine.py:check", bench.directory)
        assert not process.look(200)


def test_steady_traffic_is_paced_after_a_burst():
    pace, passes = updater.Pace(), []
    for second in [*range(600), *range(2000, 2010)]:
        if pace.allows(second):
            pace.count(second)
            passes.append(second)
    assert passes[:20] == [*range(20)]
    assert [second for second in passes if 300 <= second < 600] == [*range(300, 600, 15)]
    assert passes[-10:] == [*range(2000, 2010)]


def test_terminate_in_the_ui_ends_its_run(bench, monkeypatch):
    for name in ("QUALITY_SERVE_FOLDER", "QUALITY_PROJECT"):
        monkeypatch.setenv(name, str(bench.directory))
    bench.drop([turn("a")])
    under_way = dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])
    with (
        open_instance(bench.project) as instance,
        subprocess.Popen([sys.executable, "-c", HANGING]) as process,
    ):
        try:
            (run,) = eventually(lambda: instance.get_runs(under_way), "its run")
            instance.run_coordinator.cancel_run(run.run_id)
            assert process.wait(120) == 0
        finally:
            process.kill()
        assert instance.get_run_by_id(run.run_id).status == dg.DagsterRunStatus.CANCELED
