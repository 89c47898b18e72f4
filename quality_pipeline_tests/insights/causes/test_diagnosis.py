import json
import random

import pytest
from xopen import xopen

from quality_pipeline.insights.causes.diagnosis import BadTurn, diagnose
from quality_pipeline.insights.causes.reasons import CAUSE_BY_REASON
from quality_pipeline.records import Context, Message, ToolCall, ToolResult, Turn
from quality_pipeline.scoring.backends.builtin import BuiltinJudge
from quality_pipeline_tests.support import shared

JUDGE = BuiltinJudge()
QUESTION = "How long is the warranty on tents?"
TELLING = "Tents have a warranty of two years."
WARRANTY = Context(f"We stand behind what we sell. {TELLING}", "warranty.md")
NEAR = Context("Dry your tents before you store them.", "care.md")
TEA = Context("Green tea grows on terraced hills in the south of the island.", "tea.md")
ORDER = ToolResult('{"id": "A1", "state": "packed"}', "get_order")
REFUSAL, ASTRAY = "I don't know.", "Penguins deliver every parcel by submarine."
MADE_UP = "The warranty on tents runs for a whole lifetime, and covers theft and floods."
FAILED, WORKED = ToolCall("search", error="timed out"), ToolCall("search", result="ok")
CRASH = "KeyError: 'documents'"
FALLBACK = ToolCall("get_order", result=ORDER.text)


def ended_by(error, *calls):
    return {"failure": "provider_error", "provider_error": error, "tool_calls": [*calls]}


def finding(problem, answer, contexts, question=QUESTION, useful=None, contradicted=(), **fields):
    turn = Turn(question=question, answer=answer, contexts=contexts, **fields)
    return diagnose(BadTurn(turn, problem, useful, contradicted), JUDGE)


@pytest.mark.parametrize(
    ("problem", "answer", "contexts", "fields", "reason"),
    [
        ("failed", None, [WARRANTY], {"failure": "provider_error"}, "provider_error"),
        ("failed", "Tents", [TEA], {"failure": "incomplete_answer"}, "cut_off"),
        ("failed", None, [WARRANTY], {"failure": "no_final_answer"}, "no_answer"),
        ("failed", None, None, {"tool_calls": [FAILED]}, "call_failed"),
        ("refused", REFUSAL, [], {}, "nothing_retrieved"),
        ("refused", REFUSAL, None, {}, "not_logged"),
        ("refused", REFUSAL, [TEA], {}, "off_the_question"),
        ("refused", REFUSAL, [NEAR], {}, "weak_evidence"),
        ("refused", REFUSAL, [TEA, WARRANTY], {}, "needless_refusal"),
        ("refused", REFUSAL, [WARRANTY], {"question": "Tents?"}, "weak_evidence"),
        ("refused", REFUSAL, [], {"question": "Thank you!"}, "no_question"),
        ("refused", REFUSAL, [TEA], {"question": "Great, have a nice day"}, "no_question"),
        ("refused", REFUSAL, [ORDER], {}, "records_only"),
        ("refused", REFUSAL, [TEA], {"tool_calls": [WORKED, FAILED]}, "call_failed"),
        ("refused", REFUSAL, [TEA], {"tool_calls": [FAILED, WORKED]}, "off_the_question"),
        ("refused", REFUSAL, [WARRANTY], {"tool_calls": [FAILED]}, "needless_refusal"),
        ("ungrounded", MADE_UP, [TEA], {}, "off_the_question"),
        ("ungrounded", MADE_UP, [NEAR], {}, "weak_evidence"),
        ("ungrounded", MADE_UP, [WARRANTY], {}, "ignored"),
        ("ungrounded", ASTRAY, [WARRANTY], {}, "ignored"),
        ("ungrounded", "Forever.", [NEAR], {}, "weak_evidence"),
        ("ungrounded", "Tents have a warranty of many years.", [WARRANTY], {}, "bent"),
        ("ungrounded", MADE_UP, [WARRANTY], {"contradicted": [TELLING]}, "contradicted"),
        ("ungrounded", MADE_UP, [TEA], {"contradicted": [TEA.text]}, "off_the_question"),
        ("ungrounded", ASTRAY, [TEA], {"question": "Summarise the following."}, "no_question"),
        ("ungrounded", ASTRAY, [TEA], {"question": None}, "no_question"),
        ("ungrounded", MADE_UP, [TEA], {"useful": [True]}, "ignored"),
        ("ungrounded", MADE_UP, [WARRANTY], {"useful": [False]}, "none_useful"),
        ("failed", None, None, ended_by(CRASH), "own_error"),
        ("failed", None, None, ended_by("TypeError: fetch failed"), "provider_error"),
        ("failed", None, None, ended_by("ToolException: search timed out", FAILED), "call_failed"),
        ("failed", None, None, ended_by("HTTP 504: Request timed out", FAILED), "provider_error"),
        ("rated_down", "A1 is packed.", [ORDER], {"tool_calls": [FALLBACK, FAILED]}, "call_failed"),
        (
            "rated_down",
            "A1 is packed.",
            [ORDER],
            {"tool_calls": [FAILED, FALLBACK]},
            "records_only",
        ),
        ("refused", REFUSAL, [ORDER], {"tool_calls": [FAILED, FALLBACK]}, "call_failed"),
        ("refused", REFUSAL, [Context("doc_17"), Context("care.md")], {}, "not_logged"),
        ("refused", REFUSAL, [TEA], {"question": "I want to talk to a human"}, "no_question"),
        ("refused", REFUSAL, [], {"question": "How do I talk to an agent?"}, "nothing_retrieved"),
        ("refused", REFUSAL, [], {"instructions": WARRANTY.text}, "in_instructions"),
        ("refused", REFUSAL, [], {"instructions": "You sell tents."}, "nothing_retrieved"),
        ("ungrounded", MADE_UP, [], {"contradicted": [TELLING]}, "contradicted_elsewhere"),
        ("ungrounded", MADE_UP, [], {"contradicted": [TEA.text]}, "nothing_retrieved"),
        ("rated_down", TELLING, [WARRANTY], {}, "looks_sound"),
        ("rated_down", TEA.text, [TEA], {}, "off_the_question"),
    ],
)
def test_the_reason(problem, answer, contexts, fields, reason):
    assert finding(problem, answer, contexts, **fields).reason == reason


@pytest.mark.slow  # it loads the detector
@pytest.mark.parametrize(
    "question", ["¿Cuánto dura la garantía de las tiendas de campaña?", "帐篷的保修期是多久？"]
)
def test_words_cannot_blame_retrieval_across_languages(question):
    assert finding("refused", REFUSAL, [WARRANTY], question).reason == "other_language"


def test_retrieval_is_not_blamed_when_the_answer_shares_its_contexts_other_words():
    bent, asked = "Tents have a warranty of nine years.", "Are shelters guaranteed?"
    assert finding("ungrounded", bent, [WARRANTY], asked).reason == "weak_evidence"


def test_generation_is_not_blamed_for_filling_in_what_the_contexts_lack():
    filled, asked = "The tent warranty has a deductible.", "Any tent warranty deductible?"
    assert finding("ungrounded", filled, [WARRANTY], asked).reason == "weak_evidence"


def test_it_points_to_the_passage_that_answers():
    found = finding("refused", REFUSAL, [NEAR, WARRANTY])
    assert (found.source, found.place) == ("warranty.md", 1)
    assert WARRANTY.text[found.quote_start : found.quote_end] == TELLING


def test_a_follow_up_is_read_with_what_came_before():
    history = [Message("user", QUESTION), Message("assistant", "Two years.")]
    asked = {"question": "Tell me more", "history": history}
    assert finding("ungrounded", ASTRAY, [WARRANTY], **asked).reason == "ignored"
    assert finding("ungrounded", ASTRAY, [TEA], **asked).reason == "off_the_question"
    assert finding("ungrounded", ASTRAY, [TEA], "Tell me more").reason == "no_question"


def test_any_text_gets_a_reason_and_places_within_it():
    chance = random.Random(0)
    pieces = ["", " ", "tents", "warranty", "{", '{"a": "tents"}', "|a|b|\n", "帐篷", "9.5", ". "]
    for _ in range(300):
        question, answer, *texts = ("".join(chance.choices(pieces, k=3)) for _ in range(4))
        problem = chance.choice(["refused", "ungrounded", "rated_down"])
        contexts = [chance.choice([Context, ToolResult])(text) for text in texts]
        found = finding(problem, answer, contexts, question, chance.choice([[True, False], [0, 0]]))
        assert found.reason in CAUSE_BY_REASON
        if found.quote_end:
            assert found.quote_start < found.quote_end <= len(texts[found.place])


@pytest.mark.slow
@pytest.mark.parametrize(("part", "cause"), [("contexts", "retrieval"), ("answer", "generation")])
def test_a_swap_in_real_chat_gets_its_cause(part, cause):
    with xopen(shared("data/chat/mtrag_un.jsonl.zst"), threads=0) as lines:
        chat = [turn for turn in map(json.loads, lines) if turn["answerability"] == "answerable"]
    found = []
    for turn, other in zip(chat, chat[7:] + chat[:7], strict=True):
        turn = turn | {part: other[part]}
        contexts = [Context(context["text"]) for context in turn["contexts"]]
        history = [Message(**message) for message in turn["history"]]
        made = finding("ungrounded", turn["answer"], contexts, turn["question"], history=history)
        found.append(CAUSE_BY_REASON[made.reason])
    assert found.count(cause) >= 0.85 * len(found)
    assert found.count(cause) + found.count("unclear") >= 0.97 * len(found)
