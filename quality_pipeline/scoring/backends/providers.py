"""The backends that the settings name."""

from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from quality_pipeline.config import JudgeSettings
from quality_pipeline.llm_state import LlmState
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.backends.builtin import BuiltinJudge
from quality_pipeline.scoring.backends.judges import Judge
from quality_pipeline.scoring.backends.llm.backend import LlmBackend
from quality_pipeline.scoring.backends.llm.judge import LlmJudge, llm_version
from quality_pipeline.scoring.backends.local.judge import LocalJudge, local_version
from quality_pipeline.scoring.backends.offline import OfflineJudge
from quality_pipeline.warehouse.project import Project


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
            return LlmJudge(self.project, self.progress, self.llm_state)
        if self.project.settings.judge.provider == "local":
            return LocalJudge(self.project, self.progress)
        return OfflineJudge(self.project.settings, self.progress)

    def llm(self, version: str) -> LlmBackend:
        """The LLM, with the replies that are saved under this version."""
        return LlmBackend(self.project, version, self.progress, self.llm_state)

    def without_batches(self) -> "Backends":
        """For a caller who cannot wait a day."""
        settings = self.project.settings
        live = replace(settings, judge=replace(settings.judge, batch=False))
        return Backends(Project(self.project.directory, live), self.progress, self.llm_state)


def judge_version(settings: JudgeSettings) -> str:
    if settings.provider == "openai":
        return llm_version(settings)
    if settings.provider == "local":
        return local_version(settings)
    return BuiltinJudge(settings.context_fields).version
