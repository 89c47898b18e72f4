"""Dagster's UI and daemon, and the updater, as a process group that ends with `quality serve`."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import dagster as dg

from quality_pipeline.defs.ownership import DEFINITIONS_MODULE, is_ours, location_of
from quality_pipeline.defs.steps import is_command
from quality_pipeline.errors import UsageError
from quality_pipeline.hosting.instance import open_instance
from quality_pipeline.hosting.log_file import rotating_log
from quality_pipeline.hosting.supervisor import UPDATER_VARIABLE
from quality_pipeline.warehouse.project import Project

LOOPBACK = "127.0.0.1"  # the UI has no login
LOG_FILE = "dagster.log"
GRACE_SECONDS = 8

_EXECUTING = [
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


@contextmanager
def dagster_services(
    project: Project, port: int, dashboard_url: str
) -> Iterator[subprocess.Popen[bytes]]:
    with project.exclusive("daemon", wait_seconds=0) as is_alone:
        if not is_alone:
            raise UsageError(
                "another `quality serve` runs Dagster for this project. Stop it, or add "
                "--no-dagster."
            )
        _cancel_cut_off_runs(project)
        with ExitStack() as started:
            started.callback(_cancel_cut_off_runs, project)
            log = started.enter_context(rotating_log(project.state_directory / LOG_FILE))
            process = _start(project, port, dashboard_url, log)
            started.callback(_stop, process)
            yield process


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(GRACE_SECONDS)
    # The code server would wait for the runs, which lose nothing by being killed.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


def _start(project: Project, port: int, dashboard_url: str, log: int) -> subprocess.Popen[bytes]:
    supervisor = [sys.executable, "-m", "quality_pipeline.hosting.supervisor"]
    command = [*supervisor, DEFINITIONS_MODULE, LOOPBACK, str(port)]
    imported = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    environment = os.environ | {
        "QUALITY_SERVE_FOLDER": str(Path.cwd()),
        "QUALITY_PROJECT": str(project.directory),
        "QUALITY_DASHBOARD_URL": dashboard_url,
        "DAGSTER_HOME": str(project.dagster_home.resolve()),
        "DAGSTER_DISABLE_TELEMETRY": "1",
        # No module in the current folder may shadow one of ours. Dagster drops the first entry
        # of the path, taking it for that folder, so it gets one that holds no code.
        "PYTHONSAFEPATH": "1",
        "PYTHONPATH": os.pathsep.join([os.devnull, *map(os.path.abspath, imported)]),
    }
    if project.settings.workers.executor != "celery":  # whose runs are not executed here
        environment[UPDATER_VARIABLE] = "1"
    return subprocess.Popen(
        command,
        # Dagster would load a .env in its folder over the exported variables, for its runs only.
        cwd=project.state_directory,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=log,
        stderr=log,
        start_new_session=True,
    )


def _cancel_cut_off_runs(project: Project) -> None:
    """Left as started, they would hold up the sensors and the queue at the next start."""
    with open_instance(project) as instance:
        for run in instance.get_runs(dg.RunsFilter(statuses=_EXECUTING)):
            is_served = location_of(run) == DEFINITIONS_MODULE and not is_command(run)
            if is_served and is_ours(project, run):
                instance.report_run_canceled(run, "`quality serve` was stopped.")
