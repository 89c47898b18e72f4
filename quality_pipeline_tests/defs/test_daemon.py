"""`dagster dev` with the committed workspace.yaml and dagster.yaml."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

import pytest
from playwright.sync_api import sync_playwright

from quality_pipeline.hosting.instance import open_instance
from quality_pipeline_tests.defs.ticks import add_killed_run
from quality_pipeline_tests.support import REPOSITORY, eventually, free_port, program, write_jsonl
from quality_pipeline_tests.workbench import INVENTED, turn, turns

GRADED = "select day::text, sum(graded) from daily_aggregates group by day order by day"

pytestmark = pytest.mark.slow


@contextmanager
def dagster_dev(bench):
    open_instance(bench.project).dispose()
    url = f"http://127.0.0.1:{(port := free_port())}"
    environment = os.environ | {
        "QUALITY_PROJECT": str(bench.directory),
        "DAGSTER_HOME": str(bench.directory / ".quality/dagster"),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    command = ["dagster", "dev", "--port", str(port)]
    server = subprocess.Popen(command, cwd=REPOSITORY, env=environment, start_new_session=True)

    def is_up():
        assert server.poll() is None
        with suppress(OSError), urlopen(f"{url}/server_info") as reply:
            return reply.status == 200

    try:
        eventually(is_up, "Dagster's UI")
        yield url
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def test_a_dropped_file_reaches_warnings_and_a_late_row_refreshes_its_day(bench):
    """As in dagster-io/dagster#24474, after killed runs have taken the sensors and the queue."""
    with open_instance(bench.project) as instance:
        for job in ("ingest", "update_days"):
            add_killed_run(bench, instance, job)
    days = [f"2026-03-0{number}" for number in range(1, 8)]
    with dagster_dev(bench):
        bench.drop([row for day in days for row in turns(day, 20, INVENTED, day=day)])
        eventually(lambda: bench.value("select count(distinct day) from warnings") == 7, "warnings")
        judged = bench.value("select max(judged_at) from judged_scores")
        bench.drop([turn("late", day=days[1])])
        eventually(lambda: (days[1], 21) in bench.values(GRADED), "the late row")
    assert bench.values(f"select turn_id from judged_scores where judged_at > '{judged}'") == [
        ("late",)
    ]


def test_materialize_works_from_the_ui(bench, tmp_path):
    chromium = program("chromium")
    bench.run(paths=[write_jsonl(tmp_path / "log.jsonl", [turn("a")])])
    with dagster_dev(bench) as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(60_000)
        page.route(lambda address: not address.startswith(url), lambda route: route.abort())
        page.goto(f"{url}/asset-groups")
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_role("button", name="Latest").click()
        page.get_by_role("button", name="Launch").click()
        with open_instance(bench.project) as instance:

            def materialized():
                page.wait_for_timeout(200)  # routed requests move only while Playwright runs
                runs = instance.get_runs()
                assert not any(run.is_failure for run in runs)
                return {key for run in runs if run.is_success for key in run.asset_selection or ()}

            eventually(lambda: len(materialized()) >= 5, "the assets")
