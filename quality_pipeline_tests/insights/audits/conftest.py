import pytest

from quality_pipeline_tests.insights.audits.shop import RECORDS
from quality_pipeline_tests.support import copy_project
from quality_pipeline_tests.workbench import Workbench


@pytest.fixture(scope="package")
def _shop(tmp_path_factory):
    built = Workbench(tmp_path_factory.mktemp("shop"), None, None)
    built.run(RECORDS)
    return built.directory


@pytest.fixture
def shop(_shop, bench):
    """The workbench, with a copy of that project."""
    copy_project(_shop / ".quality", bench.directory / ".quality")
    return bench
