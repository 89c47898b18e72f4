"""Runs the jobs in this process or on the workers, on the instance that Dagster's UI shows."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import date, timedelta
from pathlib import Path
from typing import Any
from uuid import uuid4

import dagster as dg

from quality_pipeline.defs.jobs import INGEST, UPDATE_DAYS, printing_from, stretch_tags
from quality_pipeline.defs.liveness import end_killed_runs, holding_run
from quality_pipeline.defs.names import RESOURCE
from quality_pipeline.defs.ownership import project_tag
from quality_pipeline.defs.pruning import History
from quality_pipeline.defs.resources import ProjectRun
from quality_pipeline.errors import QualityError
from quality_pipeline.hosting.dispatch import update_on_workers
from quality_pipeline.hosting.history import place_runs, recording
from quality_pipeline.hosting.instance import open_instance
from quality_pipeline.hosting.sqlite_history import keep_connections
from quality_pipeline.hosting.standalone import build_definitions
from quality_pipeline.pipeline import stretches
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.project import Project

# Passing over this many days inside a run costs about as much as starting another.
LONGEST_PASSED_OVER_DAYS = 120

_QUIET = printing_from("CRITICAL")


class Launcher:
    """Each method raises if its run fails, or if a check does."""

    def __init__(self, project: Project, instance: dg.DagsterInstance) -> None:
        self.instance, self._project = instance, project
        self._definitions = build_definitions(project.directory)

    def recording(self, run: ProjectRun) -> AbstractContextManager[None]:
        """Goes around the runs."""
        return recording(self.instance, run)

    def tidy_history(self, progress: Progress) -> None:
        end_killed_runs(self._project, self.instance)
        History(self._project, self.instance, self._definitions).prune_if_due(progress)

    def ingest(self, run: ProjectRun, paths: Sequence[Path], tags: dict[str, str]) -> None:
        absolute = [str(path.absolute()) for path in paths]
        self.execute(INGEST, run, tags, ops={"raw_events": {"config": {"paths": absolute}}})

    def update(self, run: ProjectRun, days: Sequence[date], tags: dict[str, str]) -> None:
        """Newest first. In this process, one run takes several stretches and skips the gaps."""
        if self._project.settings.workers.executor == "celery":
            for stretch in reversed(stretches(days)):
                tagged = stretch_tags(*stretch) | tags | project_tag(self._project)
                _raise_on_failure(update_on_workers(run, self.instance, tagged, _QUIET), run)
            return
        covered = [
            first + timedelta(on)
            for first, last in stretches(days)
            for on in range((last - first).days + 1)
        ]
        for first, last in reversed(stretches(days, LONGEST_PASSED_OVER_DAYS)):
            run.days = [day for day in covered if first <= day <= last]
            self.execute(UPDATE_DAYS, run, stretch_tags(first, last) | tags)

    def execute(self, job: str, run: ProjectRun, tags: dict[str, str], **config: Any) -> None:
        """Runs any job in this process."""
        with holding_run(self._project, run_id := str(uuid4())):
            result = self._definitions.resolve_job_def(job).execute_in_process(
                _QUIET | config,
                self.instance,
                raise_on_error=False,
                run_id=run_id,
                tags=tags | project_tag(self._project),
                resources={RESOURCE: run},
            )
        _raise_on_failure(result, run)


@contextmanager
def open_launcher(project: Project) -> Iterator[Launcher]:
    with open_instance(project) as instance:
        keep_connections(instance)
        place_runs(instance)
        yield Launcher(project, instance)


def prune_history(project: Project) -> dict[str, int]:
    """Prunes Dagster's history to the end, and gives the count for `quality upkeep`."""
    if not project.dagster_home.exists():
        return {}
    with open_instance(project) as instance:
        history = History(project, instance, build_definitions(project.directory))
        return {"dagster_runs_deleted": history.prune()}


def _raise_on_failure(
    result: dg.ExecuteInProcessResult | dg.JobExecutionResult, run: ProjectRun
) -> None:
    for check in result.get_asset_check_evaluations():
        if not check.passed:
            raise QualityError(
                f"{check.asset_key.to_user_string()} fails its check {check.check_name} "
                f"({check.metadata['violations'].value} rows), so its figures cannot be trusted."
            )
    if not result.success:
        raise run.failure or QualityError("the run was interrupted. Run again to finish it.")
