import pytest

from quality_pipeline_tests.support import copy_project
from quality_pipeline_tests.web import help_desk


@pytest.fixture(scope="session")
def _help_desk(tmp_path_factory):
    return help_desk.build(tmp_path_factory.mktemp("help_desk"))


@pytest.fixture
def desk(_help_desk, bench):
    """The workbench, with a copy of that project."""
    copy_project(_help_desk / ".quality", bench.directory / ".quality")
    return bench
