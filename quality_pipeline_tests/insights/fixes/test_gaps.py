import pytest

from quality_pipeline.insights.gaps import SAMPLE, judge_gap, sample_of
from quality_pipeline_tests.insights.fixes.frames import frame, some

GIFTS = [
    f"{opening} {subject}?"
    for opening in ("How do I redeem", "Where can I buy", "Can I return", "Who sells")
    for subject in ("a gift voucher", "gift vouchers", "my gift voucher")
]
PARCELS = [
    f"{opening} {subject}?"
    for opening in ("When will you deliver", "How do I track", "Who lost", "Where is")
    for subject in ("a delayed parcel", "delayed parcels", "my delayed parcel")
]
FOUND = {"sources": ["faq.md", "post.md"], "useful_sources": ["post.md"]}


def asked(questions, cause=None, **fields):
    fields = ({} if cause else FOUND) | fields
    return [some(1, 1, cause, question=question, **fields)[0] for question in questions]


def verdict(rows):
    return judge_gap(sample_of(frame(rows), stands_out=False))[:2]


def test_a_subject_that_always_fails_makes_a_gap_only_if_it_is_most_of_its_topic():
    assert verdict(asked(GIFTS, "retrieval") * 2 + asked(PARCELS)) == (True, None)
    assert verdict(asked(GIFTS, "retrieval") + asked(PARCELS) * 2) == (False, None)


def test_with_no_judge_the_document_is_one_that_the_failed_turns_missed():
    failed = asked(PARCELS, "retrieval", sources=["faq.md"])
    assert verdict(failed + asked(PARCELS, useful_sources=None)) == (False, "post.md")


def test_a_user_id_that_everyone_shares_hides_no_gap():
    assert verdict(asked(GIFTS, "retrieval", person=1)) == (True, None)


@pytest.mark.parametrize("copies", [1, 5, 40])
def test_questions_that_fail_half_of_the_time_have_a_document(copies):
    assert verdict((asked(PARCELS, "retrieval") + asked(PARCELS)) * copies) == (False, "post.md")


@pytest.mark.parametrize("copies", range(20, 26))
def test_all_copies_of_a_question_speak_for_it(copies):
    rows = asked(PARCELS[:1], "retrieval") * 2 + asked(PARCELS[:1])
    assert verdict(rows * copies) == (False, "post.md")


def test_an_ignored_answer_shows_that_the_document_exists():
    rows = asked(PARCELS, "retrieval") + asked(PARCELS, "generation", **FOUND)
    assert verdict(rows) == (False, "post.md")


def test_a_question_asked_back_is_no_answer():
    assert verdict(asked(GIFTS, "retrieval") + asked(GIFTS, asks_back=True)) == (True, None)


def test_a_gap_takes_several_people_and_a_large_part_of_the_topic():
    turns = frame(asked(GIFTS, "retrieval", person=1) + some(100, 2)).filter(topic_id=1)
    assert not judge_gap(sample_of(turns, stands_out=True)).is_gap
    assert verdict(asked(GIFTS, "retrieval") + asked(PARCELS) * 10) == (False, None)


def test_other_causes_make_no_gap():
    assert verdict(asked(GIFTS, "tool") + asked(GIFTS, "unclear")) == (False, None)


def test_with_no_text_the_share_decides():
    assert verdict(asked([None] * 18, "retrieval") + asked([None] * 2)) == (True, None)
    assert verdict(asked([None] * 10, "retrieval") + asked([None] * 10)) == (False, "post.md")


def test_a_large_topic_is_judged_by_a_sample():
    assert sample_of(frame(asked(GIFTS, "retrieval") * 100), stands_out=True).height == SAMPLE


def test_refusals_with_no_clear_cause_found_no_answer_either():
    declined = asked(GIFTS, "unclear", problem="refused")
    assert verdict(asked(GIFTS, "retrieval") + declined + asked(GIFTS[:2])) == (True, None)
    assert verdict(asked(GIFTS[:5], "retrieval") + declined * 3) == (False, None)


def test_one_conversation_has_no_witnesses():
    assert verdict(asked(GIFTS, "retrieval", conversation=1, person=1)) == (False, None)
