import json

import pytest

from quality_pipeline.records import Context
from quality_pipeline_tests.extract.records import extract

USER = {"rating": "dislike", "content": "Wrong hours", "from_source": "user"}
ADMIN = {"rating": "like", "content": None, "from_source": "admin"}
RESOURCE = {"position": 1, "document_name": "hours.md", "score": 0.9, "content": "We open at nine."}


@pytest.mark.parametrize(
    ("fields", "rating", "reason"),
    [
        ({"rating": "like"}, "up", None),
        ({"rating": "Dislike", "feedback": "Too slow"}, "down", "Too slow"),
        ({"feedback": "dislike"}, "down", None),
        ({"feedback": {"rating": "like"}}, "up", None),
        ({"feedback": [USER, ADMIN]}, "down", "Wrong hours"),
        ({"feedbacks": [ADMIN]}, "up", None),
        ({"feedback": json.dumps([USER])}, "down", "Wrong hours"),
        ({"rating": "up", "feedback": [USER]}, "up", None),
        ({"feedback": []}, None, None),
        ({"feedback": {"rating": None}}, None, None),
        ({"feedback": {"rating": 1}}, None, None),
        ({"feedback": "I like it"}, None, None),
    ],
)
def test_likes_and_dislikes_are_ratings(fields, rating, reason):
    turn = extract({"answer": "At nine."} | fields)
    assert (turn.rating, turn.rating_reason) == (rating, reason)


def test_retrieved_resources_are_contexts():
    turn = extract({"answer": "At nine.", "retriever_resources": [RESOURCE]})
    assert turn.contexts == [Context("We open at nine.", "hours.md", score=0.9)]
    assert extract({"answer": "At nine.", "retriever_resources": []}).contexts is None


def test_a_page_of_messages_and_both_exports_of_feedback_are_read(bench):
    message = {"query": "When?", "answer": "At nine.", "feedback": {"rating": "dislike"}}
    row = {"user_query": "When?", "ai_response": "At ten.", "feedback_rating": "👎"}
    row |= {"feedback_comment": "Wrong", "message_date": "2026-03-02 10:00:00"}
    bench.drop([{"limit": 20, "has_more": False, "data": [message | {"created_at": 1772445600}]}])
    bench.drop([{"export_info": {}, "feedback_data": [row | {"ai_response": "At one."}]}])
    table = f"{','.join(row)}\n{','.join(row.values())}\n"
    (bench.directory / "incoming/feedback.csv").write_text(table, encoding="utf-8")
    found = bench.quality("inspect", "incoming", "--format", "jsonl").rows
    assert {(turn["question"], turn["rating"], turn["day"]) for turn in found} == {
        ("When?", "down", "2026-03-02")
    }
    assert [turn["rating_reason"] for turn in found] == ["Wrong", None, "Wrong"]
