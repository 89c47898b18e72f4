"""Where the judge's calls go."""

import pytest

from quality_pipeline.config import JudgeSettings
from quality_pipeline.scoring.backends.llm.client import Connection
from quality_pipeline_tests.judge_server import failure
from quality_pipeline_tests.scoring.llm.common import cases, judge


@pytest.mark.parametrize(
    ("path", "query"),
    [("", ""), ("/", ""), ("/behind//a/proxy", ""), ("", "?a=1&a=2&flag&b=%20%FF;c")],
)
def test_a_live_call_keeps_the_address_as_it_was_typed(bench, server, path, query):
    asked = set()
    server.route = lambda method, target, *_: asked.add(target) or failure(401)
    bench.configure(server.settings().replace(server.url, server.url + path + query))
    judge(bench, cases(1))
    assert asked == {f"/v1{path.rstrip('/')}/chat/completions{query}"}


def test_an_empty_variable_names_no_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    monkeypatch.setenv("OPENAI_BASE_URL", "")
    assert Connection(JudgeSettings()).sdk.base_url == "https://api.openai.com/v1/"
