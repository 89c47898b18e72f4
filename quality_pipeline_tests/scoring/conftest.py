import pytest

from quality_pipeline.hosting import runner
from quality_pipeline.ingest.stage import ingest
from quality_pipeline.llm_state import LlmState
from quality_pipeline.pipeline import STAGES, days_behind
from quality_pipeline.scoring.reported import take_up_changes
from quality_pipeline.warehouse.catalogue import RAW_EVENTS


@pytest.fixture(autouse=True)
def _stages_without_dagster(monkeypatch):
    """These tests are about the judge, and Dagster is two thirds of a small run's cost."""
    monkeypatch.setattr(runner, "run_pipeline", _run_stages)


def _run_stages(project, paths, progress, first=None, last=None, force=False):
    ingest(project, paths, progress)
    take_up_changes(project)
    due = project.open(RAW_EVENTS).marks if force else days_behind(project)
    days = [day for day in due if (first or day) <= day <= (last or day)]
    llm = LlmState()
    for stage in STAGES:
        stage.advance(project, days, progress, llm=llm, force=force)
    project.record_finished_run(progress.deferred)
    return days
