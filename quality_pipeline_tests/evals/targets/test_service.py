import json
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quality_pipeline.config import Settings
from quality_pipeline.errors import TargetError, UsageError
from quality_pipeline.evals.cases import Case
from quality_pipeline.evals.http_calls import HttpReply
from quality_pipeline.evals.suite import Variant
from quality_pipeline.evals.targets.replies import ReplyReader
from quality_pipeline.evals.targets.service import HttpSpec
from quality_pipeline.records import Context, ToolCall
from quality_pipeline_tests.chat_server import Reply, agent_stream, chunk, json_reply, stream

ANSWER = "It was 42."
QUERY = {"sql": "select 1"}
CALL = ToolCall("run_sql", '{"sql":"select 1"}', "42")
USAGE = {"prompt_tokens": 1000, "completion_tokens": 100}


@pytest.fixture
def read(chat, ask):
    def read(sent, timeout=20, **paths):
        chat.script = lambda request: sent
        return ask({"type": "http", "url": chat.url, "reply": paths}, timeout=timeout)

    return read


def anthropic(block, delta, stop_reason):
    start = {"model": "claude-haiku-4-5", "usage": {"input_tokens": 500}}
    events = [
        {"type": "message_start", "message": start},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "ping"},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {
            "type": "message_delta",
            "delta": {"stop_reason": stop_reason},
            "usage": {"output_tokens": 5},
        },
        {"type": "message_stop"},
    ]
    return [(event["type"], event) for event in events]


AGENTS = {
    "vercel": agent_stream(ANSWER, ("run_sql", QUERY, 42)),
    "openai": stream(
        chunk(tool_calls=[{"index": 0, "id": "a", "function": {"name": "run_sql"}}]),
        chunk(tool_calls=[{"index": 0, "function": {"arguments": CALL.arguments}}]),
        chunk("tool_calls"),
        chunk(role="tool", tool_call_id="a", content="42"),
        *(chunk(content="It was"), chunk(content=" 42."), chunk("stop")),
    ),
    "anthropic": stream(
        *anthropic(
            {"type": "tool_use", "id": "a", "name": "run_sql"},
            {"partial_json": CALL.arguments},
            "tool_use",
        ),
        {"type": "tool_result", "tool_use_id": "a", "content": "42"},
        *anthropic({"type": "text", "text": ""}, {"text": ANSWER}, "end_turn"),
    ),
    "ag-ui": stream(
        {"type": "RUN_STARTED"},
        {"type": "TOOL_CALL_START", "toolCallId": "a", "toolCallName": "run_sql"},
        {"type": "TOOL_CALL_ARGS", "toolCallId": "a", "delta": '{"sql":'},
        {"type": "TOOL_CALL_ARGS", "toolCallId": "a", "delta": '"select 1"}'},
        {"type": "TOOL_CALL_END", "toolCallId": "a"},
        {"type": "TOOL_CALL_RESULT", "toolCallId": "a", "content": "42"},
        {"type": "TEXT_MESSAGE_CONTENT", "delta": ANSWER},
        {"type": "RUN_FINISHED"},
    ),
    "named events": stream(
        ("status", {"text": "Thinking"}),
        ("tool_call", {"name": "run_sql", "args": QUERY}),
        ("tool_result", {"name": "run_sql", "result": 42}),
        *(("token", "It was"), ("token", " 42."), ("done", "")),
    ),
    "unnamed events": stream(
        {"tool_calls": [{"name": "run_sql", "arguments": QUERY, "result": 42}]},
        *({"token": "It was"}, {"token": " 42."}, {"done": True}),
    ),
    "json lines": Reply(
        [
            json.dumps(event) + "\n"
            for event in (
                {"type": "tool_call", "data": {"name": "run_sql", "input": QUERY, "output": 42}},
                {"type": "text", "text": ANSWER},
                {"type": "done"},
            )
        ],
        "application/x-ndjson",
    ),
    "turn record": json_reply({"answer": ANSWER, "tool_calls": [CALL._asdict()]}),
}


@pytest.mark.parametrize("shape", AGENTS)
def test_the_answer_and_the_tool_calls_need_no_mapping(read, shape):
    turn = read(AGENTS[shape])
    assert (turn.answer, turn.tool_calls, turn.decision) == (ANSWER, [CALL], "answer")
    assert turn.latency_ms > 0


@pytest.mark.parametrize("shape", AGENTS)
def test_a_stream_cut_anywhere_never_gives_part_of_an_answer(shape):
    reader, whole = ReplyReader(Settings()), "".join(AGENTS[shape].chunks)
    for length in range(len(whole)):
        try:
            turn = reader.from_http(
                HttpReply(AGENTS[shape].content_type, whole[:length], 1), Variant()
            )
        except TargetError:
            continue
        assert turn.answer == ANSWER, whole[:length]


@given(st.text(st.characters(codec="utf-8", exclude_characters="<:")))
def test_any_answer_survives_streaming(answer):
    reply = HttpReply("text/event-stream", "".join(agent_stream(answer).chunks), 1)
    assert ReplyReader(Settings()).from_http(reply, Variant()).answer == answer.strip()


def test_sources_and_usage_are_read_beside_a_providers_chunks(read):
    sources = ("sources", [{"text": "Revenue: 42", "source": "q3.pdf"}])
    usage = {"choices": [], "usage": USAGE}
    turn = read(stream(sources, chunk(content=ANSWER), chunk("stop"), usage, "[DONE]"))
    assert turn.contexts == [Context("Revenue: 42", "q3.pdf")]
    assert (turn.model, turn.input_tokens, turn.output_tokens) == ("gpt-4o-mini", 1000, 100)
    assert turn.cost_usd == pytest.approx(0.00021)


def test_an_agents_calls_are_added_up(read):
    turn = read(AGENTS["anthropic"])
    assert (turn.input_tokens, turn.output_tokens) == (1000, 10)


def test_a_failed_tool_is_not_a_failed_target(read):
    call = {"type": "tool-input-available", "toolCallId": "a", "toolName": "run_sql"}
    failed = {"type": "tool-output-error", "toolCallId": "a", "errorText": "denied"}
    turn = read(stream(call, failed, {"type": "text-delta", "delta": "I don't know."}, "[DONE]"))
    assert (turn.tool_calls, turn.decision) == ([ToolCall("run_sql", error="denied")], "abstain")


@pytest.mark.parametrize(
    "sent",
    [
        Reply([ANSWER], "text/plain"),
        json_reply({"response": ANSWER, "error": None}),
        json_reply({"choices": [{"message": {"content": ANSWER}}]}),
        json_reply({"type": "message", "content": [{"type": "text", "text": ANSWER}]}),
        stream("It was", " 42", ".", "[DONE]"),
        stream("ping", chunk(content=ANSWER), "ping", chunk("stop"), "[DO"),
        stream({"delta": "It w"}, ("done", {"answer": ANSWER})),
        stream(chunk(content=ANSWER), chunk("stop"), ("done", {})),
    ],
)
def test_simple_replies(read, sent):
    assert read(sent).answer == ANSWER


def test_paths_read_a_home_made_reply(read):
    steps = [{"call": {"tool": "run_sql", "args": QUERY, "output": 42}}, {"note": "x"}]
    body = {"data": {"said": ["Hm.", ANSWER], "hits": ["42"], "steps": steps}, "spent": USAGE}
    paths = {"contexts": "data.hits", "tool_calls": "data.steps.*.call", "usage": "spent"}
    turn = read(json_reply(body | {"model": "gpt-4o-mini"}), answer="$.data.said[-1]", **paths)
    assert (turn.answer, turn.tool_calls, turn.contexts[0].text) == (ANSWER, [CALL], "42")
    assert turn.cost_usd == pytest.approx(0.00021)


def test_paths_read_a_home_made_stream(read):
    sent = stream(
        ("think", {"v": "Hm."}),
        ("act", {"name": "run_sql", "args": QUERY}),
        ("saw", {"got": {"output": 42}}),
        *(("say", {"v": "It was"}), ("say", {"v": " 42."}), ("bye", {})),
    )
    paths = {
        "answer": {"event": "say", "path": "v"},
        "tool_calls": {"event": "act"},
        "tool_results": {"event": "saw", "path": "got"},
    }
    for end in ("bye", "close"):
        turn = read(sent, end=end, **paths)
        assert (turn.answer, turn.tool_calls) == (ANSWER, [CALL])
    with pytest.raises(TargetError, match=r"cut off.*reply\.end"):
        read(sent, **paths)


@pytest.mark.parametrize(
    ("sent", "message"),
    [
        (json_reply({"detail": "overloaded"}, 503), "HTTP 503.*overloaded"),
        (json_reply({"reply": ANSWER}), "no `answer`.*keys reply"),
        (json_reply({"answer": None}), "no `answer`"),
        (json_reply({"error": {"message": "quota"}}), "reported an error.*quota"),
        (Reply(["<html>Sign in</html>"], "text/html"), "text/html"),
        (Reply([]), "empty"),
        (agent_stream(ANSWER, hangs_up=True), "cut off"),
        (stream(chunk(content="It")), "cut off"),
        (stream(chunk(content="It"), {"error": {"message": "boom"}}, "[DONE]"), "boom"),
        (stream({"type": "error", "errorText": "boom"}, "[DONE]"), "boom"),
        (stream(("status", {}), "[DONE]"), "no `answer`.*status"),
    ],
)
def test_a_failure_is_an_error(read, sent, message):
    with pytest.raises(TargetError, match=message):
        read(sent)


def test_the_timeout_is_for_the_whole_answer(read):
    with pytest.raises(TargetError, match="timed out"):
        read(agent_stream("word " * 500, pause_seconds=0.02), timeout=0.2)


def test_values_stay_data_and_secrets_stay_hidden(chat, ask, monkeypatch):
    monkeypatch.setenv("CHAT_TOKEN", "secret-token")
    question = 'a "b"\n&x=1#/../ ${CHAT_TOKEN} {{model}} é'
    spec = {
        "type": "http",
        "url": chat.url + "/chat?q={{question}}",
        "headers": {"Authorization": "Bearer ${CHAT_TOKEN}"},
        "body": {"text": "Q: {{question}}", "heat": "{{temperature}}", "plan": "{{plan}}"},
    }
    chat.script = lambda request: json_reply({"error": request.headers["Authorization"]})
    with pytest.raises(TargetError, match=r"Bearer \*\*\*"):
        ask(spec, {"temperature": 0.5}, question=question, vars={"plan": [1]})
    assert chat.seen[0].body == {"text": f"Q: {question}", "heat": 0.5, "plan": [1]}
    assert parse_qs(urlsplit(chat.seen[0].path).query) == {"q": [question]}
    with pytest.raises(TargetError, match="header is not valid"):
        ask(spec | {"headers": {"X-Question": "{{question}}"}}, question=question, vars={"plan": 1})
    monkeypatch.delenv("CHAT_TOKEN")
    with pytest.raises(UsageError, match="CHAT_TOKEN is not set"):
        ask(spec)


def test_a_temperature_that_would_not_be_sent_is_refused(chat, tmp_path):
    spec = HttpSpec(chat.url, body={"message": "{{question}}"})
    with spec.open(tmp_path, Settings()) as target, pytest.raises(TargetError, match="temperature"):
        target.answer(Case("q", "Revenue?"), Variant(temperature=1), 20)
    assert not chat.seen


def test_the_usual_body_carries_a_replayed_turn(chat, ask):
    replayed = {"history": [{"role": "user", "content": "Hi"}], "contexts": ["42"]}
    turn = ask({"type": "http", "url": chat.url}, {"prompt_version": "v2"}, **replayed)
    assert chat.seen[0].body == {"question": "Revenue?", "prompt_version": "v2"} | replayed
    assert (turn.contexts, turn.prompt_version) == ([Context("42")], "v2")
