"""The backends that the settings name. Each is imported only if it is used."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from quality_pipeline.config import JudgeSettings
from quality_pipeline.llm_state import LlmState
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.backends.builtin import version as builtin_version
from quality_pipeline.scoring.backends.judges import Judge
from quality_pipeline.scoring.backends.offline import OfflineJudge
from quality_pipeline.warehouse.project import Project

if TYPE_CHECKING:
    from quality_pipeline.scoring.backends.llm.backend import LlmBackend


@dataclass
class Backends:
    """Who answers the scorers in one run. All their LLM calls share one budget and one breaker."""

    project: Project
    progress: Progress
    llm_state: LlmState = field(default_factory=LlmState)

    @cached_property
    def judge(self) -> Judge:
        """The judge of groundedness."""
        if self.project.settings.judge.provider == "openai":
            from quality_pipeline.scoring.backends.llm.judge import LlmJudge

            return LlmJudge(self.project, self.progress, self.llm_state)
        if self.project.settings.judge.provider == "local":
            from quality_pipeline.scoring.backends.local.judge import LocalJudge

            return LocalJudge(self.project, self.progress)
        return OfflineJudge(self.project.settings, self.progress)

    def llm(self, version: str) -> "LlmBackend":
        """The LLM, with the replies that are saved under this version."""
        from quality_pipeline.scoring.backends.llm.backend import LlmBackend

        return LlmBackend(self.project, version, self.progress, self.llm_state)

    def without_batches(self) -> "Backends":
        """For a caller who cannot wait a day."""
        settings = self.project.settings
        live = replace(settings, judge=replace(settings.judge, batch=False))
        return Backends(Project(self.project.directory, live), self.progress, self.llm_state)


def judge_version(settings: JudgeSettings) -> str:
    if settings.provider == "openai":
        from quality_pipeline.scoring.backends.llm.judge import llm_version

        return llm_version(settings)
    if settings.provider == "local":
        from quality_pipeline.scoring.backends.local.judge import local_version

        return local_version(settings)
    return builtin_version.judge_version(settings.context_fields)
