import pytest

from quality_pipeline.hosting import runner
from quality_pipeline.ingest.stage import ingest
from quality_pipeline.llm_state import LlmState
from quality_pipeline.pipeline import STAGES, days_behind
from quality_pipeline.scoring.reported import take_up_changes


@pytest.fixture(autouse=True)
def _stages_without_dagster(is_thorough, monkeypatch):
    """These tests are about the judge, and Dagster is two thirds of a small run's cost."""
    if not is_thorough:
        monkeypatch.setattr(runner, "run_pipeline", _run_stages)


def _run_stages(project, paths, progress, first=None, last=None, force=False):
    ingest(project, paths, progress)
    take_up_changes(project)
    days = [day for day in days_behind(project) if (first or day) <= day <= (last or day)]
    llm = LlmState()
    for stage in STAGES:
        stage.advance(project, days, progress, llm=llm, force=force)
    project.record_finished_run(progress.deferred)
    return days
