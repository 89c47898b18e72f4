import pytest

from quality_pipeline.formats.records.record import check_record
from quality_pipeline_tests.extract.records import event, extract


@pytest.mark.parametrize(
    ("key", "logged", "read"),
    [
        ("latency_ms", "120ms", 120),
        ("latency_ms", "1.5 s", 1500),
        ("cost_usd", "$0.02", 0.02),
        ("rating", {"score": 1}, "up"),
        ("model", {"name": "small"}, "small"),
        ("question", {"text": "Why?"}, "Why?"),
    ],
)
def test_a_plain_value_in_another_form_is_read(key, logged, read):
    assert getattr(extract({"answer": "a", key: logged}), key) == read


@pytest.mark.parametrize(
    ("key", "logged"),
    [
        ("latency_ms", "n/a"),
        ("rating", {"score": 1, "max": 5}),
        ("model", ["a", "b"]),
        ("history", 3),
        ("tool_calls", 2),
    ],
)
def test_an_unclear_value_goes_to_the_metadata(key, logged):
    turn = extract({"answer": "a", key: logged})
    assert not getattr(turn, key)
    assert (turn.parse_ok, turn.metadata) == (True, {key: logged})


def test_names_have_one_normal_form():
    record = {"answer": "a", "app": "cafe\u0301", "surface": "cafe\u0301"}
    turn = extract(record)
    assert {check_record(record).app, turn.app, turn.surface} == {"caf\u00e9"}


@pytest.mark.parametrize(
    ("failure", "described"),
    [({"status": 504}, "HTTP 504"), ({"error": {"message": "Timed out"}}, "Timed out")],
)
def test_a_failed_call_needs_no_response(failure, described):
    turn = extract({"request": event()["request"], **failure})
    assert (turn.failure, turn.provider_error) == ("provider_error", described)


def test_a_json_answer_is_stored_as_logged_and_its_refusal_is_seen():
    answer = '{"answer": "I do not know.", "sources": []}'
    turn = extract({"answer": answer})
    assert (turn.answer, turn.decision) == (answer, "abstain")


@pytest.mark.parametrize(
    "answer",
    [
        "Your refund of $500 was sent today, is there anything else I can help with?",
        "Returns are accepted for 900 days - would you like to start one?",
    ],
)
def test_a_statement_before_a_question_is_an_answer(answer):
    assert extract({"answer": answer}).decision == "answer"
