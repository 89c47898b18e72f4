"""The process of `quality serve` that takes new data within seconds, with everything imported.

It executes the runs that `new_input`, `days_to_update` and `rule_timer` would start, under their
names. Those stand by, and take over when it has been silent for a minute. It ends when a fresh
process would do better, and the supervisor starts another.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg
import psutil

from quality_pipeline.config import load_settings
from quality_pipeline.defs.automation import (
    TIMER_MINUTES,
    UPDATER_HEARTBEAT,
    is_switched_off,
    reason_to_wait,
)
from quality_pipeline.defs.jobs import INGEST, UPDATE_DAYS, WATCH
from quality_pipeline.defs.liveness import end_killed_runs
from quality_pipeline.defs.ownership import DEFINITIONS_MODULE, UPDATER_TAG, project_tag
from quality_pipeline.defs.resources import ProjectRun
from quality_pipeline.errors import QualityError, describe
from quality_pipeline.garbage import collect_seldom
from quality_pipeline.hosting.launcher import Launcher, open_launcher
from quality_pipeline.ingest.cursors import look_for_input
from quality_pipeline.ingest.databases import sources_have_news
from quality_pipeline.ingest.posted import POSTED_FOLDER
from quality_pipeline.pipeline import days_behind, has_stored_news
from quality_pipeline.user_code.functions import has_loaded_functions
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import HEARTBEATS

LOOK_SECONDS = 1  # at files and our own stores; less often if there are thousands of files
FULL_LOOK_SECONDS = 15  # also at the SQL sources, the day marks and the settings
STILL_SECONDS = 1  # after its last change, a dropped file counts as complete
# Each pass leaves two runs and some commits, so steady traffic is taken in larger helpings.
QUICK_PASSES = 20
STEADY_SECONDS = 15
MOST_BYTES = 1200 * 2**20  # Python does not give back what a large backlog took

_STARTED_BY = {
    INGEST: ("dagster/sensor_name", "new_input"),
    UPDATE_DAYS: ("dagster/sensor_name", "days_to_update"),
    WATCH: ("dagster/schedule_name", "rule_timer"),
}
_LOOKING_SHARE = 0.02  # of a core
_CANCELLED = (dg.DagsterRunStatus.CANCELING, dg.DagsterRunStatus.CANCELED)


class Pace:
    """Allows a burst of passes after a quiet time, and then one every few seconds."""

    def __init__(self) -> None:
        self._next = float("-inf")

    def allows(self, now: float) -> bool:
        return now >= self._next

    def count(self, now: float) -> None:
        self._next = max(self._next, now - (QUICK_PASSES - 1) * STEADY_SECONDS) + STEADY_SECONDS


class Updater:
    def __init__(self, project: Project, launcher: Launcher) -> None:
        self._project, self._launcher = project, launcher
        self._pace, self._cursor, self._full_look_at = Pace(), "", float("-inf")
        self._timer_turn = 0.0
        self.pause_seconds: float = LOOK_SECONDS

    def look(self, now: float) -> bool:
        """Does the work that it finds. Gives False if the process should be replaced."""
        project = self._project
        if not self._pace.allows(now):
            return True
        used = time.thread_time()
        unread, self._cursor = look_for_input(project, after=self._cursor)
        is_new = any(map(self._is_complete, unread)) or has_stored_news(project)
        self.pause_seconds = min(
            max(LOOK_SECONDS, (time.thread_time() - used) / _LOOKING_SHARE), FULL_LOOK_SECONDS
        )
        if not is_new and now < self._full_look_at:
            return True
        if load_settings(project.directory) != project.settings:
            return False
        project.record_heartbeat(UPDATER_HEARTBEAT)
        self._full_look_at = now + FULL_LOOK_SECONDS
        launcher = self._launcher
        if is_new := is_new or bool(unread) or sources_have_news(project):
            self._start(INGEST, lambda run, tags: launcher.execute(INGEST, run, tags))
        if days := days_behind(project, time.time()):
            self._start(UPDATE_DAYS, lambda run, tags: launcher.update(run, days, tags))
        if is_new or days:
            self._pace.count(now)
        if self._is_timer_due():
            self._start(WATCH, lambda run, tags: launcher.execute(WATCH, run, tags))
        # A team's function may be edited, and Python imports it only once.
        return not has_loaded_functions() and psutil.Process().memory_info().rss < MOST_BYTES

    def _is_complete(self, path: Path) -> bool:
        """A file that is being copied waits for the end of that, or for the next full look."""
        if path.is_relative_to(self._project.incoming / POSTED_FOLDER):
            return True
        with suppress(OSError):
            return abs(time.time() - path.stat().st_ctime) >= STILL_SECONDS
        return False

    def _is_timer_due(self) -> bool:
        """Goes by the history, which also has the runs of the schedule and of earlier updaters."""
        if (turn := time.time() // (TIMER_MINUTES * 60)) == self._timer_turn:
            return False
        self._timer_turn = turn
        since = datetime.fromtimestamp(turn * TIMER_MINUTES * 60, UTC)
        ours = dg.RunsFilter(job_name=WATCH, tags=project_tag(self._project), created_after=since)
        return not self._launcher.instance.get_runs_count(ours)

    def _start(self, job: str, launch: Callable[[ProjectRun, dict[str, str]], None]) -> None:
        instance, run = self._launcher.instance, ProjectRun(self._project)
        tag, name = _STARTED_BY[job]
        if is_switched_off(instance, name, DEFINITIONS_MODULE):
            return
        if reason_to_wait(instance, run, job):
            return
        self._project.record_heartbeat(UPDATER_HEARTBEAT)
        try:
            with self._launcher.recording(run), _ending_if_cancelled(instance):
                launch(run, {tag: name, UPDATER_TAG: str(os.getpid())})
        except Exception as error:  # the run has it in full, and counts towards a pause
            print(f"{job} failed: {describe(error)}", file=sys.stderr)


@contextmanager
def _ending_if_cancelled(instance: dg.DagsterInstance) -> Iterator[None]:
    """The UI's Terminate button can only mark these runs. A run loses nothing by being killed."""
    finished, since = threading.Event(), time.time()
    ours = dg.RunsFilter(tags={UPDATER_TAG: str(os.getpid())})

    def watch() -> None:
        while not finished.wait(2):
            for record in instance.get_run_records(ours, limit=1):
                run = record.dagster_run
                if run.status in _CANCELLED and record.create_timestamp.timestamp() >= since - 1:
                    if not run.is_finished:
                        instance.report_run_canceled(run)
                    os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


@contextmanager
def _standing_down_on_error(project: Project) -> Iterator[None]:
    """Or an updater that fails at each start would keep the sensors waiting, and the UI clean."""
    try:
        yield
    except Exception:
        with suppress(QualityError), project.state.transaction() as connection:
            connection.execute(HEARTBEATS.delete().filter_by(name=UPDATER_HEARTBEAT))
        raise


def main() -> None:
    os.chdir(os.environ["QUALITY_SERVE_FOLDER"])
    collect_seldom()
    project = Project(Path(os.environ["QUALITY_PROJECT"]))
    with _standing_down_on_error(project), open_launcher(project) as launcher:
        end_killed_runs(project, launcher.instance)  # those of the updater before this one
        updater = Updater(project, launcher)
        while updater.look(time.monotonic()):
            time.sleep(updater.pause_seconds)


if __name__ == "__main__":
    try:
        main()
    except QualityError as error:
        sys.exit(f"The updater has stopped, and the sensors take over: {error}")
