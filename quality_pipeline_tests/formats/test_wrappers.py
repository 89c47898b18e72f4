import json

import pytest

from quality_pipeline.config import MarkerSettings
from quality_pipeline.extract.turns import Extractor
from quality_pipeline.formats import wrappers
from quality_pipeline.formats.registry import read_records
from quality_pipeline_tests.extract.records import completion, user
from quality_pipeline_tests.support import shared

QUESTION = [user("When?")]
PAYLOAD = {
    **{"id": "c1", "call_type": "acompletion", "response_cost": 0.5, "model": "alias"},
    **{"startTime": 1772445600.0, "endTime": 1772445601.25, "status": "success"},
    **{"messages": QUESTION, "response": completion(), "prompt_tokens": 12, "completion_tokens": 4},
}
INVOCATION = {
    "schemaType": "ModelInvocationLog",
    "requestId": "r1",
    "timestamp": "2026-03-02T10:00:00Z",
    "modelId": "arn:aws:bedrock:us-east-1:1:inference-profile/us.amazon.nova-lite-v1:0",
    "input": {"inputBodyJson": {"messages": QUESTION}, "inputTokenCount": 4},
}
ASKED = {"custom_id": "a", "url": "/v1/chat/completions", "body": {"messages": QUESTION}}
ANSWERED = {"id": "b1", "custom_id": "a", "response": {"status_code": 200, "body": completion()}}


def records(*values):
    return [record for value in values for record in read_records(value, {})]


def turn_of(*values):
    parts = sorted(records(*values), key=lambda record: record.part_id or "")
    return Extractor(MarkerSettings()).extract("event", *(part.fields for part in parts))


@pytest.mark.parametrize(
    "file",
    [
        "litellm/standard_logging_payload.json",
        "litellm/spend_log_no_content.json",
        "litellm/spend_log_with_content.jsonl",
        "openai-chat/batch_input.jsonl",
        "openai-chat/batch_output.jsonl",
        "openai-responses/batch_output.jsonl",
        "bedrock/model_invocation_log.jsonl",
    ],
)
def test_real_files_give_what_is_expected(file):
    rows = map(json.loads, shared("formats/expected.jsonl").read_text().splitlines())
    (expected,) = (row for row in rows if row["file"] == file)
    text = shared(f"formats/{file}").read_text()
    turn = turn_of(
        json.loads(text.split("\n")[expected["record"] - 1] if "jsonl" in file else text)
    )
    for found, wanted in ((turn.question, "question_contains"), (turn.answer, "answer_contains")):
        assert expected[wanted] in found if expected[wanted] else not found
    for key in ("model", "input_tokens", "output_tokens"):
        assert getattr(turn, key) == expected[key]


@pytest.mark.parametrize("as_table", [False, True])
def test_litellm_fields_are_kept_and_secrets_are_not(as_table):
    metadata = {"user_api_key_hash": "SECRET", "team": "red", "headers": {"x": "SECRET"}}
    row = PAYLOAD | {"end_user": "ann", "session_id": "s", "request_tags": ["beta"]}
    row |= {"api_key": "SECRET", "metadata": metadata, "messages": {}}
    row["proxy_server_request"] = {"messages": QUESTION, "metadata": {"user_api_key": "SECRET"}}
    if as_table:
        row = {key: v if isinstance(v, str) else json.dumps(v) for key, v in row.items()}
    turn = turn_of(row)
    assert (turn.question, turn.answer, turn.model) == ("When?", "It ships today.", "small-2026")
    assert (turn.cost_usd, turn.latency_ms, turn.user_id) == (0.5, 1250, "ann")
    assert (turn.session_id, turn.tags, turn.metadata["team"]) == ("s", ["beta"], "red")
    assert "SECRET" not in str(records(row))


def test_litellm_error_text_is_not_an_answer():
    """As in BerriAI/litellm#4605."""
    turn = turn_of(PAYLOAD | {"status": "failure", "error_str": "Timed out", "response": "Oops"})
    assert (turn.failure, turn.answer) == ("provider_error", None)
    assert "Timed out" in turn.provider_error


@pytest.mark.parametrize("response", ["{}", completion("redacted-by-litellm")])
def test_litellm_content_that_was_not_stored_is_no_answer(response):
    turn = turn_of(PAYLOAD | {"response": response})
    assert (turn.answer, turn.cost_usd) == (None, 0.5)
    assert "store_prompts_in_spend_logs" in str(turn)


def test_litellm_zero_is_a_cost_only_when_the_call_was_free():
    assert turn_of(PAYLOAD | {"response_cost": 0, "cache_hit": "None"}).cost_usd is None
    assert turn_of(PAYLOAD | {"response_cost": 0, "cache_hit": "True"}).cost_usd == 0


def test_embedding_calls_make_no_turn():
    found = records(
        PAYLOAD | {"call_type": "aembedding"},
        INVOCATION | {"modelId": "amazon.titan-embed-text-v2:0"},
        ASKED | {"url": "/v1/embeddings"},
        ANSWERED | {"response": {"status_code": 200, "body": {"object": "list", "data": []}}},
    )
    assert [record.makes_turn for record in found] == [False] * 4


def test_invocation_logs_are_the_same_inside_cloudwatch():
    event = {"timestamp": 1, "message": json.dumps(INVOCATION)}
    listed = [{"message": "Permissions are correctly set"}, event]
    envelopes = [event, {"@message": event["message"]}, {"logEvents": listed}, {"events": listed}]
    assert records(*envelopes) == records(INVOCATION) * 4


def test_invocation_errors_and_pointers_are_told():
    turn = turn_of(INVOCATION | {"errorCode": "ThrottlingException"})
    assert (turn.failure, turn.model) == ("provider_error", "us.amazon.nova-lite-v1:0")
    assert "ThrottlingException" in turn.provider_error
    (record,) = records(INVOCATION | {"output": {"outputBodyS3Path": "s3://b/k"}})
    assert "s3://b/k" in record.fields["missing_body"]


@pytest.mark.parametrize("lines", [(ASKED, ANSWERED), (ANSWERED, ASKED)])
def test_batch_lines_join_across_runs(bench, lines):
    for line in lines:
        bench.run([line])
    found = bench.values("select turn_id, question, answer from extracted_turns")
    assert found == [("a", "When?", "It ships today.")]


@pytest.mark.parametrize(
    "outcome",
    [
        {"response": None, "error": {"code": "batch_expired", "message": "It expired"}},
        {"response": {"status_code": 400, "body": {"error": {"message": "It expired"}}}},
        {"result": {"type": "expired"}},
        {"result": {"type": "errored", "error": {"error": {"message": "It expired"}}}},
    ],
)
def test_a_failed_batch_line_is_a_provider_error(outcome):
    turn = turn_of(ASKED, {"custom_id": "a"} | outcome)
    assert (turn.question, turn.failure) == ("When?", "provider_error")
    assert "expired" in turn.provider_error


def test_anthropic_and_bedrock_batches_pair_their_lines():
    body = {"messages": QUESTION}
    reply = {"type": "message", "content": [{"type": "text", "text": "Now."}], "stop_reason": "x"}
    anthropic = records(
        {"custom_id": "a", "result": {"type": "succeeded", "message": reply}},
        {"custom_id": "a", "params": body},
    )
    assert anthropic == records({"recordId": "a", "modelInput": body, "modelOutput": reply})
    assert [part.fields[part.part_id] for part in anthropic] == [reply, body]


def test_a_bare_response_is_an_answer_with_no_question():
    (record,) = records(completion() | {"id": "c9"})
    assert (record.record_id, record.time) == ("c9", completion()["created"])
    turn = turn_of(completion())
    assert (turn.question, turn.answer, turn.input_tokens) == (None, "It ships today.", 12)


@pytest.mark.parametrize(
    "row",
    [
        {"custom_id": "1", "user_input": "When?", "response": "Now."},
        {"input": "When?", "output": "Now.", "choices": ["a"], "message": "Hi", "events": [1]},
        {"key": "k", "response": "Now.", "call_type": "phone"},
    ],
)
def test_other_rows_are_left_alone(row):
    assert not any(known.recognises(row) for known in wrappers.FORMATS)
