import pytest

from quality_pipeline.errors import RecordError
from quality_pipeline.formats.records.record import check_record
from quality_pipeline.records import Context, Message, ToolCall
from quality_pipeline_tests.extract.records import SEARCH, event, extract, stream, texts


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([], "must be a JSON object, not a list"),
        ({"question": "Why?", "answer": None}, "needs `answer`.*: question"),
        ({"request": {}}, "needs `request` and `response`"),
        ({"answer": {"a": 1}}, "`answer` must be text, not an object"),
        ({"answer": "a", "contexts": 3}, "`contexts` must be a list"),
        ({"answer": "a", "time": {}}, "`time` must be a date"),
    ],
)
def test_an_unusable_record_says_why(value, message):
    with pytest.raises(RecordError, match=message):
        check_record(value)


@pytest.mark.parametrize(
    ("ids", "record_id"),
    [
        ({"id": 7.0, "trace_id": "t"}, "7"),
        ({"id": " ", "event_id": "e", "trace_id": "t"}, "e"),
        ({"trace_id": "t"}, "t"),
        ({}, None),
    ],
)
def test_the_id_is_the_first_one_logged(ids, record_id):
    assert check_record({"answer": "a", **ids}).record_id == record_id


def test_an_event_with_no_time_takes_that_of_its_response():
    assert check_record(event()).time == 1790000000
    assert check_record(event() | {"time": "2026-11-02"}).time == "2026-11-02"


def test_keys_and_types_are_read_as_they_are_logged():
    turn = extract(
        {
            "Question": [{"type": "text", "text": "How many?"}],
            "ANSWER": 42,
            "userId": 17,
            "prompt-version": 2.0,
            "Latency MS": "812.5",
            "tags": "beta",
            "guard_flags": {"pii": True, "toxic": False},
            "rating": False,
            "model": float("nan"),
        }
    )
    assert (turn.question, turn.answer, turn.user_id) == ("How many?", "42", "17")
    assert (turn.prompt_version, turn.latency_ms, turn.model) == ("2.0", 812.5, None)
    assert (turn.tags, turn.guard_flags, turn.rating) == (["beta"], ["pii"], "down")
    assert turn.metadata is None


def test_unknown_fields_are_kept_as_metadata():
    turn = extract({"answer": "a", "Region": "eu", "metadata": {"plan": "pro"}})
    assert turn.metadata == {"Region": "eu", "plan": "pro"}


def test_half_an_emoji_is_replaced():
    assert extract({"answer": "Done \ud83d"}).answer == "Done \ufffd"


@pytest.mark.parametrize(
    ("logged", "found"),
    [
        (None, None),
        ([], []),
        ([""], []),
        ([" ", None, {"source": "a.md", "text": ""}], []),
        ("One passage.", ["One passage."]),
        ('["One.", "Two."]', ["One.", "Two."]),
        ([["One."], "Two."], ["One.", "Two."]),
        ([{"price": 5}], ['{"price":5}']),
    ],
)
def test_nothing_retrieved_differs_from_not_logged(logged, found):
    assert texts(extract({"answer": "a", "contexts": logged})) == found


def test_a_context_keeps_its_source_title_score_and_other_fields():
    ours = {"source": "a.md", "title": "A", "text": "One.", "score": "0.5"}
    langchain = {"page_content": "Two.", "metadata": {"source": "b.md", "page": 3}}
    assert extract({"answer": "a", "contexts": [ours, langchain]}).contexts == [
        Context("One.", "a.md", "A", 0.5),
        Context("Two.", "b.md", fields={"page": 3}),
    ]


@pytest.mark.parametrize(
    "logged",
    [
        ["Hi", "Hello"],
        [["Hi", "Hello"]],
        [{"question": "Hi", "answer": "Hello"}],
        [{"type": "human", "content": "Hi"}, {"role": "assistant", "content": "Hello"}],
    ],
)
def test_history_in_its_usual_shapes(logged):
    history = extract({"answer": "a", "history": logged}).history
    assert history == [Message("user", "Hi"), Message("assistant", "Hello")]


def test_tool_results_stand_in_for_contexts_that_were_not_logged():
    calls = [
        {"name": "stock", "arguments": {"sku": 1}, "result": {"left": 3}},
        {"name": "price", "error": "timed out"},
    ]
    turn = extract({"answer": "Three are left.", "tool_calls": calls})
    assert turn.tool_calls == [
        ToolCall("stock", '{"sku":1}', '{"left":3}'),
        ToolCall("price", error="timed out"),
    ]
    assert turn.contexts == [Context('{"left":3}', "stock")]


@pytest.mark.parametrize("answer", ["", "  "])
def test_a_blank_answer_is_still_a_turn(answer):
    turn = extract({"answer": answer})
    assert (turn.parse_ok, turn.failure, turn.decision) == (True, None, None)


def test_a_turn_that_ends_in_a_tool_call_has_no_final_answer():
    turn = extract({"answer": "", "tool_calls": [SEARCH]})
    assert (turn.failure, turn.tool_calls[0].name) == ("no_final_answer", "search")


def test_stream_frames_logged_as_the_answer_are_rebuilt():
    assert extract({"answer": stream({"content": "Hel"}, {"content": "lo"})}).answer == "Hello"
    assert extract({"answer": stream({"content": "Hel"}, done=False)}).failure == (
        "incomplete_answer"
    )
    assert extract({"answer": "data: is a URL scheme"}).answer == "data: is a URL scheme"


def test_frames_that_cannot_be_read_never_become_the_answer():
    turn = extract({"answer": 'data: {"token": "Hel"}\n\n', "app": "shop"})
    assert (turn.answer, turn.parse_ok, turn.app) == (None, False, "shop")
    assert "stream frames" in turn.parse_error


def test_status_is_not_a_field_of_a_turn_record():
    turn = extract({"answer": "Your order was not found.", "status": 404})
    assert (turn.answer, turn.failure) == ("Your order was not found.", None)
    assert turn.metadata == {"status": 404}


def test_a_list_with_no_text_is_not_taken_for_a_blank_answer():
    assert (
        extract({"answer": [{"price": 5}]}).parse_error == "`answer` is a list with no text in it"
    )
