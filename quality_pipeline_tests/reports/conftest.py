import pytest

from quality_pipeline.monitor.watch import watch
from quality_pipeline.progress import Progress
from quality_pipeline_tests.monitor.notifiers.conftest import on_call  # noqa: F401
from quality_pipeline_tests.reports.fortnight import traffic
from quality_pipeline_tests.support import copy_project
from quality_pipeline_tests.workbench import Workbench


@pytest.fixture(scope="session")
def _fortnight(tmp_path_factory):
    built = Workbench(tmp_path_factory.mktemp("fortnight"), None, None)
    built.run([*traffic()])
    watch(built.project, Progress())
    return built.directory


@pytest.fixture
def shop(bench, _fortnight):
    """The workbench, with a copy of the fortnight."""
    copy_project(_fortnight / ".quality", bench.directory / ".quality")
    return bench
