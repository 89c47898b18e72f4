"""What answers to one question are taken to agree on."""

from collections import Counter

from quality_pipeline.generation.expectations import expectations
from quality_pipeline.generation.traffic import Answer
from quality_pipeline.records import Context, EarlierEvidence, ToolCall, Turn


def answer(text="It is open.", given="ab", used="a", calls=(), **fields):
    contexts = [Context("It is open for 12 hours.", source) for source in given]
    fields = {"decision": "answer", "tool_calls": [*map(ToolCall, calls)]} | fields
    return Answer("key", Turn(answer=text, contexts=contexts, **fields), Counter(used), True)


def expected(*answers, writing=(), barred=""):
    return expectations(answers, writing, lambda source: source not in barred)


def test_a_source_is_expected_if_all_were_given_it_and_most_drew_on_it():
    usual = [answer()] * 3

    assert expected(*usual, answer(used="b"))["expected_sources"] == ["a"]
    assert "expected_sources" not in expected(answer(), answer(used="b"))
    assert "expected_sources" not in expected(*usual, answer(given="b", used="b"))
    assert "expected_sources" not in expected(*usual, barred="a")
    assert expected(answer(used="abb"))["expected_sources"] == ["b"]


def test_tools_are_expected_if_all_called_them_and_writes_are_forbidden_if_none_did():
    found = expected(
        answer(calls=["find[0]", "cancel"]), answer(calls=["find[0]"]), writing=["cancel", "book"]
    )

    assert found["must_call_tools"] == ["find[[]0]"]
    assert found["must_not_call_tools"] == ["book"]


def test_a_check_that_one_good_answer_fails_is_not_expected():
    earlier = [EarlierEvidence("It costs $40.")]

    assert "no_fabrication" in expected(answer("It is open for 12 hours."))
    assert "no_fabrication" not in expected(answer(), answer("That makes 24 hours."))
    assert "no_fabrication" not in expected(answer("It costs $40.", other_evidence=earlier))
    assert "citations_resolve" not in expected(answer(), answer("It is open [7]."))
    assert "decision" not in expected(answer(), answer("Which shop?", decision="clarify"))


def test_an_answer_is_not_demanded_where_a_refusal_or_a_question_would_be_as_right():
    partial = answer("I do not have information on Sundays. It is open for 12 hours.")
    opening = answer("I may be able to offer a voucher.", given="")

    assert "decision" not in expected(partial)
    assert "decision" not in expected(opening, writing=["cancel"])
    assert expected(opening)["decision"] == "answer"
    assert expected(answer(), writing=["cancel"])["decision"] == "answer"


def test_a_figure_is_expected_only_if_many_answers_give_it_and_it_was_not_asked():
    many = [answer("For 12 hours.")] * 12

    assert expected(*many)["response_contains"] == ["12"]
    assert "response_contains" not in expected(*many, answer())
    assert "response_contains" not in expected(*[answer("For 12.", question="For 12?")] * 12)
