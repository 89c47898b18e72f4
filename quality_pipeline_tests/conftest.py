import json
import secrets
import shutil
import tarfile
from pathlib import Path

import dagster as dg
import pytest
from huggingface_hub import hf_hub_download
from hypothesis import settings

from quality_pipeline.config import JudgeSettings
from quality_pipeline.hosting import launcher
from quality_pipeline.insights.topics.spaces import EmbeddingSpace
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.backends.local.model_files import ModelError, open_model
from quality_pipeline.warehouse import engines
from quality_pipeline.warehouse.project import Project
from quality_pipeline_tests import support
from quality_pipeline_tests.insights.comparisons import traffic as two_versions
from quality_pipeline_tests.judge_server import JudgeServer
from quality_pipeline_tests.postgres import postgres_cluster
from quality_pipeline_tests.s3 import BUCKET, s3_server
from quality_pipeline_tests.support import REPOSITORY, copy_project, unavailable
from quality_pipeline_tests.upgrades.archives import ARCHIVES, JUDGE_URL, RECORDED
from quality_pipeline_tests.workbench import Workbench

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses
def pytest_collection_modifyitems(items):
    for item in items:
        if {"postgres", "s3", "chromium", "model_folder", "embedding_model"}.intersection(
            item.fixturenames
        ):
            item.add_marker("slow")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    support.may_use_programs = bool(item.get_closest_marker("slow"))


@pytest.fixture(scope="session", autouse=True)
def _migrate_once(tmp_path_factory):
    """A new state database starts as a copy of one that the migrations made."""
    template, open_engine = tmp_path_factory.mktemp("state") / "state.db", engines.sqlite_engine
    open_engine(template).dispose()

    def from_template(path):
        with engines.setup_lock(path.parent):
            if not path.exists():
                shutil.copyfile(template, path)
        return open_engine(path)

    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(engines, "sqlite_engine", from_template)
        yield


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch):
    for name in ("DAGSTER_HOME", "QUALITY_PROJECT", "COLUMNS", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.fixture(autouse=True)
def _history_in_memory(request, monkeypatch):
    """Dagster's SQLite files are most of a small run's cost. The tests of `defs` keep them."""
    if request.path.parent.name != "defs":
        monkeypatch.setattr(launcher, "open_instance", lambda _: dg.DagsterInstance.ephemeral())


@pytest.fixture
def bench(tmp_path, capsys, monkeypatch):
    (tmp_path / "project").mkdir()
    return Workbench(tmp_path / "project", capsys, monkeypatch)


@pytest.fixture
def server(bench, monkeypatch):
    """A loopback judge, which the workbench's project is set to use."""
    monkeypatch.setattr("quality_pipeline.scoring.backends.llm.live.FIRST_PAUSE_SECONDS", 0.01)
    with JudgeServer() as started:
        bench.configure(started.settings())
        yield started
        started.shutdown()


@pytest.fixture(scope="session")
def postgres():
    with postgres_cluster() as url:
        yield url


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as environment:
        yield environment


@pytest.fixture
def hosted_state(postgres, monkeypatch):
    """The lines of `[storage]` for a new, empty state database on Postgres."""
    monkeypatch.setenv("QUALITY_DATABASE_URL", postgres)
    schema = f"test_{secrets.token_hex(4)}"
    return f'database_url_env = "QUALITY_DATABASE_URL"\ndatabase_schema = "{schema}"\n'


@pytest.fixture
def hosted(hosted_state, s3, monkeypatch):
    """Settings for a new project on Postgres and S3."""
    for name, value in s3.items():
        monkeypatch.setenv(name, value)
    return f'[storage]\n{hosted_state}warehouse = "s3://{BUCKET}/{secrets.token_hex(4)}"\n'


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def recorded(request, bench, server):
    """Unpacks an archived project into the workbench, and gives the rows that its views had."""
    with tarfile.open(request.param) as archive:
        archive.extractall(bench.directory, filter="data")
    settings = (bench.directory / "quality.toml").read_text()
    bench.configure(settings.replace(JUDGE_URL, server.url))
    return json.loads((bench.directory / RECORDED).read_text())


@pytest.fixture(scope="session")
def model_folder():
    """The local judge's model, which is downloaded by name if it is not there yet."""
    name = JudgeSettings().local_model
    try:
        open_model(name, REPOSITORY, Progress())
    except ModelError as error:
        unavailable(str(error))
    return Path(hf_hub_download(name, "config.json", local_files_only=True)).parent


@pytest.fixture(scope="session")
def embedding_model(tmp_path_factory):
    """Downloads that of `[topics]` by name, if it is not there yet."""
    try:
        EmbeddingSpace(Project(tmp_path_factory.mktemp("empty")), Progress()).vectors(["Hello"])
    except ModelError as error:
        unavailable(str(error))


@pytest.fixture(scope="session")
def _versions(tmp_path_factory):
    return two_versions.build(tmp_path_factory.mktemp("versions"))


@pytest.fixture
def versions(_versions, bench):
    """The workbench, with the traffic of two prompt versions."""
    copy_project(_versions / ".quality", bench.directory / ".quality")
    return bench
