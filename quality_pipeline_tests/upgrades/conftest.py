import json
import tarfile

import pytest

from quality_pipeline_tests.upgrades.archives import ARCHIVES, JUDGE_URL, RECORDED


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def recorded(request, bench, server):
    """Unpacks an archived project into the workbench, and gives the rows that its views had."""
    with tarfile.open(request.param) as archive:
        archive.extractall(bench.directory, filter="data")
    settings = (bench.directory / "quality.toml").read_text()
    bench.configure(settings.replace(JUDGE_URL, server.url))
    return json.loads((bench.directory / RECORDED).read_text())
