"""A tool call belongs to the one turn that made it, in every dialect."""

import json

import pytest
from xopen import xopen

from quality_pipeline.records import ToolCall
from quality_pipeline_tests.extract.records import completion, event, extract, texts, user
from quality_pipeline_tests.support import shared


def assistant(content, **fields):
    return {"role": "assistant", "content": content, **fields}


def chat_step(name, result, words=None):
    call = {"id": "c0", "type": "function", "function": {"name": name, "arguments": "{}"}}
    returned = {"role": "tool", "tool_call_id": "c0", "content": result}
    return [assistant(words, tool_calls=[call]), returned]


def anthropic_step(name, result, words):
    call = {"type": "tool_use", "id": "c0", "name": name, "input": {}}
    returned = {"type": "tool_result", "tool_use_id": "c0", "content": result}
    reminder = {"type": "text", "text": "Be brief."}
    return [assistant([{"type": "text", "text": words}, call]), user([returned, reminder])]


def converse_step(name, result, words):
    call = {"toolUse": {"toolUseId": "c0", "name": name, "input": {}}}
    returned = {"toolResult": {"toolUseId": "c0", "content": [{"text": result}]}}
    return [assistant([{"text": words}, call]), user([returned])]


def ollama_step(name, result, words):
    call = {"function": {"name": name, "arguments": {}}}
    return [assistant(words, tool_calls=[call]), {"role": "tool", "content": result}]


def responses_step(name, result, words):
    return [
        assistant(words),
        {"type": "function_call", "call_id": "c0", "name": name, "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c0", "output": result},
    ]


def gemini_says(role, text):
    return {"role": role.replace("assistant", "model"), "parts": [{"text": text}]}


def gemini_step(name, result, words):
    returned = {"functionResponse": {"name": name, "response": {"result": result}}}
    return [
        gemini_says("assistant", words),
        {"role": "model", "parts": [{"functionCall": {"name": name, "args": {}}}]},
        {"role": "user", "parts": [returned]},
    ]


def cohere_says(role, text):
    return {"role": role.replace("assistant", "chatbot").upper(), "message": text}


def cohere_step(name, result, words):
    call = {"name": name, "parameters": {}}
    return [
        cohere_says("assistant", words) | {"tool_calls": [call]},
        {"role": "TOOL", "tool_results": [{"call": call, "outputs": result}]},
    ]


def says(role, text):
    return {"role": role, "content": text}


DIALECTS = {
    "openai chat": ("messages", says, chat_step),
    "anthropic": ("messages", says, anthropic_step),
    "converse": ("messages", lambda role, text: says(role, [{"text": text}]), converse_step),
    "ollama": ("messages", says, ollama_step),
    "responses": ("input", says, responses_step),
    "gemini": ("contents", gemini_says, gemini_step),
    "cohere 1": ("chat_history", cohere_says, cohere_step),
}


@pytest.mark.parametrize(("key", "say", "step"), DIALECTS.values(), ids=DIALECTS)
def test_a_turn_has_its_own_calls_and_the_results_of_all(key, say, step):
    def turn_of(messages):
        return extract({"request": {key: messages, "message": ""}, "response": completion()})

    first = [say("user", "Where is it?"), *step("find", "In Leeds.", "I will look.")]
    second = [*first, say("assistant", "It is in Leeds."), say("user", "And now?")]
    steps = [*step("find", "Error: timed out", "Again."), *step("find", "In York.", "Once more.")]

    assert turn_of(first).tool_calls == [ToolCall("find", "{}", "In Leeds.")]
    assert (turn_of(second).tool_calls, texts(turn_of(second))) == ([], ["In Leeds."])
    turn = turn_of(second + steps)
    assert turn.tool_calls == [
        ToolCall("find", "{}", error="Error: timed out"),
        ToolCall("find", "{}", "In York."),
    ]
    assert turn.earlier_tool_calls == [ToolCall("find", "{}", "In Leeds.")]
    assert texts(turn) == ["In Leeds.", "In York."]


@pytest.mark.parametrize(
    ("after", "own"),
    [
        ([user("Hurry up.")], ["find"]),
        ([assistant('{"city":')], ["find"]),
        ([assistant("It is in Leeds.")], []),
        ([assistant("It is in Leeds."), *chat_step("notify", "Sent.")], ["notify"]),
        ([assistant(None, refusal="No."), user("Please?")], []),
    ],
    ids=["interrupted", "prefill", "a second reply", "carrying on unasked", "refusal"],
)
def test_only_a_reply_ends_a_turn(after, own):
    turn = extract(event(user("Where is it?"), *chat_step("find", "In Leeds."), *after))
    assert [call.name for call in turn.tool_calls] == own


def test_an_abandoned_call_does_not_take_the_result_of_a_later_one():
    abandoned = [user("Cancel it."), chat_step("cancel", "")[0], assistant("Sure?")]
    turn = extract(event(*abandoned, user("Where is it?"), *chat_step("find", "In Leeds.")))
    assert turn.tool_calls == [ToolCall("find", "{}", "In Leeds.")]


def test_a_turn_record_may_try_one_call_twice():
    call = {"id": "c0", "name": "find"}
    tries = [call | {"error": "down"}, call | {"result": "Leeds"}, call | {"result": "Leeds"}]
    turn = extract({"answer": "In Leeds.", "tool_calls": tries})
    assert [call.result for call in turn.tool_calls] == [None, "Leeds"]


def test_a_retry_and_a_chained_response_count_each_call_once(bench):
    asked = event(user("Where is it?"), *chat_step("find", "In Leeds."))
    _, call, output = responses_step("find", "In York.", "")
    chained = {"previous_response_id": "r", "input": [output]}
    bench.run(
        [
            asked | {"id": "refused", "status": 429, "response": {"error": "slow down"}},
            asked | {"id": "retried"},
            {"id": "step 1", "request": {"input": "Where?"}, "response": {"output": [call]}},
            {"id": "step 2", "request": chained, "response": {"output": [call]}},
            {"id": "step 3", "request": chained, "response": completion()},
        ]
    )
    counted = "select turn_id, len(tool_calls) from extracted_turns order by 1"
    assert bench.values(counted) == [
        *(("refused", 0), ("retried", 1)),
        *(("step 1", 0), ("step 2", 1), ("step 3", 1)),
    ]


def test_agent_runs_sent_as_events_count_each_call_that_a_reply_follows_once(bench):
    with xopen(shared("data/agents/tau_airline_gpt4o.jsonl.zst"), encoding="utf-8") as lines:
        runs = [json.loads(line) for line in lines]
    events, expected, made = [], {}, 0
    for run in runs:
        messages, since_reply = run["messages"][1:], []
        for at, message in enumerate(messages):
            if message["role"] != "assistant":
                continue
            name, calls = f"{run['id']} {at}", message.get("tool_calls") or []
            response = completion(message["content"], tool_calls=calls)
            events.append(event(*messages[:at], response=response) | {"id": name})
            for call, result in zip(calls, messages[at + 1 :], strict=False):
                since_reply.append((*(call["function"][k] for k in ("name", "arguments")), result))
            made += len(calls)
            expected[name], since_reply = ([], since_reply) if calls else (since_reply, [])
    bench.configure("[judge]\nenabled = false")

    bench.run(events)

    for name, calls in bench.values("select turn_id, tool_calls from extracted_turns"):
        stored = [(c["name"], c["arguments"], c["error"] or c["result"]) for c in calls]
        assert stored == [(*call, result["content"]) for *call, result in expected[name]], name
    counted = "select sum(len(tool_calls)), sum(len(tool_outcomes)) from stored.extracted_turns"
    assert (made, bench.values(counted)) == (282, [(269, 269)])


def test_one_failed_call_in_a_long_conversation_opens_no_incident(bench):
    assert bench.quality("run", shared("cases/one-tool-error.jsonl")).status == 0
    assert bench.values("select count(*), sum(len(tool_calls)) from extracted_turns") == [(20, 1)]
    assert bench.rows("from warnings") == bench.rows("from incidents") == []


def test_an_earlier_turns_call_does_not_pass_a_gate(bench):
    printed = bench.quality("eval", "run", shared("cases/wrong-tool.yaml"))
    assert (printed.status, "get_order" in printed.out) == (1, True), printed
