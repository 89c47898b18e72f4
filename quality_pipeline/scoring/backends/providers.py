"""The judge that the settings name."""

from quality_pipeline.config import JudgeSettings
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.backends.builtin import BuiltinJudge
from quality_pipeline.scoring.backends.judges import Judge
from quality_pipeline.scoring.backends.llm.judge import LlmJudge, llm_version
from quality_pipeline.scoring.backends.offline import OfflineJudge
from quality_pipeline.warehouse.project import Project

FREE_VERSIONS = "builtin-"  # how the versions of the judge that costs nothing start


def configured_judge(project: Project, progress: Progress) -> Judge:
    if project.settings.judge.provider == "openai":
        return LlmJudge(project, progress)
    return OfflineJudge(project.settings, progress)


def judge_version(settings: JudgeSettings) -> str:
    if settings.provider == "openai":
        return llm_version(settings)
    return BuiltinJudge(settings.context_fields).version
