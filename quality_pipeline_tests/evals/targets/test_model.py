import pytest

from quality_pipeline.config import MarkerSettings, Price, Settings
from quality_pipeline.errors import TargetError, UsageError
from quality_pipeline.extract.turns import Extractor
from quality_pipeline.records import OWN_CALL_TAG
from quality_pipeline_tests.chat_server import json_reply

COMPLETION = {
    "choices": [{"message": {"content": "It was 42 [1]."}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 1000, "completion_tokens": 100},
}


@pytest.fixture
def spec(chat, tmp_path):
    chat.script = lambda request: json_reply(COMPLETION)
    (tmp_path / "v2.txt").write_bytes(b"\xef\xbb\xbfUse only:\r\n{{contexts}}\r\n")
    prompts = {"v1": "Be brief.", "v2": {"file": "v2.txt"}, "v3": "Answer {{question}}"}
    return {"type": "openai", "base_url": f"{chat.url}/v1", "model": "m", "prompts": prompts}


@pytest.mark.parametrize(
    ("version", "sent"),
    [
        ("v1", ["Be brief.", "Hi", "[1] q3.pdf\n42\n\nRevenue?"]),
        ("v2", ["Use only:\n[1] q3.pdf\n42", "Hi", "Revenue?"]),
        ("v3", ["Hi", "[1] q3.pdf\n42\n\nAnswer Revenue?"]),
    ],
)
def test_each_version_is_asked_with_the_cases_contexts(chat, ask, spec, version, sent):
    turn = ask(
        spec,
        {"prompt_version": version, "temperature": 0},
        settings=Settings(prices={"m": Price(1, 10)}),
        contexts=[{"text": "42", "source": "q3.pdf"}],
        history=[{"role": "user", "content": "Hi"}],
    )
    [request] = chat.seen
    assert [said["content"] for said in request.body["messages"]] == sent
    assert (request.path, request.body["temperature"]) == ("/v1/chat/completions", 0)
    assert (turn.answer, turn.prompt_version, turn.decision) == (
        "It was 42 [1].",
        version,
        "answer",
    )
    assert (turn.cost_usd, turn.contexts[0].source) == (pytest.approx(0.002), "q3.pdf")


def test_a_gateways_log_of_the_call_is_known_as_ours(chat, ask, spec):
    ask(spec, {"prompt_version": "v1"})
    ask(spec | {"parameters": {"user": None}}, {"prompt_version": "v1"})
    logs = [{"request": request.body, "response": COMPLETION} for request in chat.seen]
    tags = [Extractor(MarkerSettings()).extract("event", log).tags for log in logs]
    assert tags == [[OWN_CALL_TAG], []]


def test_a_rate_limit_is_waited_out(chat, ask, spec):
    replies = [json_reply({}, 429, headers={"retry-after-ms": 1}), json_reply(COMPLETION)]
    chat.script = lambda request: replies.pop(0)
    assert ask(spec, {"prompt_version": "v1"}).answer == "It was 42 [1]."


def test_a_refused_key_is_not_repeated(chat, ask, spec, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    chat.script = lambda request: json_reply({"error": request.headers["Authorization"]}, 401)
    with pytest.raises(TargetError, match=r"HTTP 401.*Bearer \*\*\*"):
        ask(spec, {"prompt_version": "v1"})


def test_mistakes_are_found_before_any_call(chat, ask, spec):
    with pytest.raises(ValueError, match="no 'v9'; prompts has v1, v2, v3"):
        ask(spec, {"prompt_version": "v9"})
    with pytest.raises(ValueError, match=r"prompts: v1: file: .*gone\.txt cannot be read"):
        ask(spec | {"prompts": {"v1": {"file": "gone.txt"}}})
    with pytest.raises(UsageError, match="no key in"):
        ask({"type": "openai", "model": "m"})
    assert not chat.seen


def test_a_query_in_the_address_goes_with_the_call(chat, ask, spec):
    ask(spec | {"base_url": f"{chat.url}/v1?api-version=2025-04-01"}, {"prompt_version": "v1"})
    assert [request.path for request in chat.seen] == [
        "/v1/chat/completions?api-version=2025-04-01"
    ]


def test_a_secret_in_the_address_is_not_repeated(chat, ask, spec, monkeypatch):
    monkeypatch.setenv("TOKEN", "very-secret")
    chat.script = lambda request: json_reply({"error": request.path}, 401)
    with pytest.raises(TargetError, match=r"HTTP 401.*key=\*\*\*"):
        ask(spec | {"base_url": chat.url + "/v1?key=${TOKEN}"}, {"prompt_version": "v1"})
