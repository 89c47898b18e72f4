"""The one resource: a project, opened anew for each run and tick so that edits need no restart."""

from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import dagster as dg
from pydantic import Field

from quality_pipeline.defs.names import Names
from quality_pipeline.llm_state import LlmState
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.project import Project


@dataclass
class ProjectRun:
    """What the steps in one process share. A command passes its own, and reads it afterwards."""

    project: Project
    progress: Progress = field(default_factory=Progress)
    llm: LlmState = field(default_factory=LlmState)
    names: Names = field(default_factory=Names)
    days: list[date] = field(default_factory=list)  # if any, the rest of the range is passed over
    failure: Exception | None = None  # what stopped a step; Dagster keeps only a description


class ProjectResource(dg.ConfigurableResource[ProjectRun]):
    """A quality-pipeline project."""

    directory: str = Field(description="The folder that holds quality.toml.")
    key_prefix: list[str] = Field(
        [], description="The prefix that its definitions were built with."
    )

    def create_resource(self, context: dg.InitResourceContext) -> ProjectRun:
        return ProjectRun(Project(Path(self.directory)), names=Names.under(self.key_prefix))


Quality = dg.ResourceParam[ProjectRun]
