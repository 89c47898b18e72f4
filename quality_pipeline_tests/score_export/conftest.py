import os

import pytest

from quality_pipeline_tests.langfuse_server import LangfuseServer
from quality_pipeline_tests.score_export.otlp_server import OtlpServer


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("OTEL_", "LANGFUSE_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setattr("quality_pipeline.score_export.passes.RETRY_SECONDS", 0)


@pytest.fixture
def langfuse(monkeypatch):
    with LangfuseServer() as server:
        server.set_environment(monkeypatch)
        yield server


@pytest.fixture
def collector(monkeypatch):
    with OtlpServer() as server:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.url)
        yield server
