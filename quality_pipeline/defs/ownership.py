"""Which of Dagster's runs are this project's, since a team may share one DAGSTER_HOME."""

from pathlib import Path

import dagster as dg

from quality_pipeline.digests import digest
from quality_pipeline.warehouse.project import Project

# `quality serve` loads this module, and Dagster names the code location after it.
DEFINITIONS_MODULE = "quality_pipeline.definitions"

UPDATER_TAG = "quality/updater"  # on the runs of its warm process, with that one's id

_PROJECT_TAG = "quality/project"


def project_tag(project: Project) -> dict[str, str]:
    """The tag that marks the runs of the project's jobs."""
    return {_PROJECT_TAG: digest(project.warehouse)[:12]}


def location_of(run: dg.DagsterRun) -> str | None:
    """The run's code location. A command gives its runs that of `quality serve`."""
    return run.remote_job_origin.location_name if run.remote_job_origin else None


def is_ours(project: Project, run: dg.DagsterRun) -> bool:
    """Whether this project started the run. A code location says nothing: a team's may hold us."""
    code = run.job_code_origin.repository_origin.code_pointer if run.job_code_origin else None
    has_our_code = getattr(code, "module", None) == DEFINITIONS_MODULE
    if _has_own_home(project) and (has_our_code or _PROJECT_TAG in run.tags):
        return True  # also from before the project was moved
    folder = Path(getattr(code, "working_directory", None) or "")
    if has_our_code and folder.name == project.state_directory.name:
        return folder == project.state_directory  # served projects all have one location's name
    return project_tag(project).items() <= run.tags.items()


def _has_own_home(project: Project) -> bool:
    return project.dagster_home.resolve().parent == project.state_directory.resolve()
