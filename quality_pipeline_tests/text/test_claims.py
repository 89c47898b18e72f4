import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xopen import xopen

from quality_pipeline.text.claims import split_claims
from quality_pipeline.text.sentences import split_sentences
from quality_pipeline_tests.support import shared


@pytest.mark.parametrize(
    ("answer", "claims"),
    [
        ("We open at nine. We close at five", ["We open at nine.", "We close at five"]),
        ("店は九時に開きます。日曜は休みです。", ["店は九時に開きます。", "日曜は休みです。"]),
        ("商店九点开门！周日休息", ["商店九点开门！", "周日休息"]),
        ("You need:\n- a tent\n* a stove\n3. two mats", ["a tent", "a stove", "two mats"]),
        ("Do this: 1. Wash it. 2. Dry it.", ["Wash it.", "Dry it."]),
        ("## Fees\n**Delivery** is _free_ [1].", ["Delivery is free."]),
        ("See [the policy](https://example.com/a.b) online.", ["See the policy online."]),
        ("Run it.\n```sh\nmake all\n```\nIt is quick.", ["Run it.", "It is quick."]),
        ("| Plan | Price |\n| --- | --- |\n| Basic | $5 |", ["Plan: Basic; Price: $5"]),
        ("Dr. Lee paid $4.50 in the U.S. last May.", ["Dr. Lee paid $4.50 in the U.S. last May."]),
        ("It is in Goleta, CA. It is small.", ["It is in Goleta, CA.", "It is small."]),
        ("Es beginnt am 3. Mai um neun.", ["Es beginnt am 3. Mai um neun."]),
        ("Sure! Tents cost $90. Anything else? Hope this helps!", ["Tents cost $90."]),
        ("Yes, you are correct. Tents cost $90.", ["Tents cost $90."]),
        ("I don't know the size, but tents cost $90.", ["tents cost $90."]),
        ("Tents cost $90, but the size is not mentioned.", ["Tents cost $90"]),
        ("Sorry for the wait, your refund of $90 was sent.", ["your refund of $90 was sent."]),
        ("We do not provide refunds.", ["We do not provide refunds."]),
        ("I have checked and your order shipped today.", ["your order shipped today."]),
        ("Sure, here is your refund of $500.", ["here is your refund of $500."]),
        ("I hear you, and the mast is down until noon.", ["the mast is down until noon."]),
        ("Of course, banks use strong ciphers for that.", ["banks use strong ciphers for that."]),
        ("I can't waive it because the fare is fixed.", ["because the fare is fixed."]),
        ("It is free {{ref:2}}. It is fast⟦3⟧ [Price list].", ["It is free.", "It is fast."]),
        ("It is free.²\n\n**Sources:**\n1. Price list\n2. FAQ", ["It is free."]),
        ("The plot has 90 m² (2021).", ["The plot has 90 m² (2021)."]),
        ("Please provide:\n- your name\n- your order number\n\nIt is free.", ["It is free."]),
    ],
)
def test_finds_the_claims(answer, claims):
    assert split_claims(answer) == claims


@pytest.mark.parametrize(
    "answer",
    [
        "",
        " \n ",
        "---",
        "I don't know.",
        "Which order do you mean?",
        "The passages do not mention the price.",
        "However I do not have information about the cost.",
        "I apologize if my answer caused any confusion.",
        "わかりません。",
        "If you have any more questions or need further assistance, feel free to ask!",
        "That must have been really stressful for you.",
        "I'm Kit, the virtual assistant for Northbound Rail.",
        "Let me pull up your booking.",
        "To get started, please share your booking reference.",
        "Our help articles don't seem to cover bicycles.",
        "If you think this is an error, I recommend contacting a human agent.",
    ],
)
def test_some_answers_assert_nothing(answer):
    assert split_claims(answer) == []


@pytest.mark.parametrize(
    "answer",
    [
        "I have cancelled your booking.",
        "We will refund you $500.",
        "Please restart the router.",
        "Give us a ring on 0300 555 0142.",
        "Dogs are welcome in the garden rooms.",
        "The tea can be taken with honey for stress relief.",
        "A second robot was sent, indicating that the first had failed.",
        "We will check your ticket at the gate.",
        "If no tag is specified, the newest is used.",
        "Soy sauce",
        "We are happy to waive the fee.",
        "I can upgrade you to business class for free.",
        "I know you are eligible for a full refund.",
        "Please select Settings, then Delete Account.",
        "There is no indication of damage in your scan.",
    ],
)
def test_an_assertion_may_sound_like_small_talk(answer):
    assert split_claims(answer) == [answer]


def test_documents_assert_nearly_all_that_they_say():
    with xopen(shared("data/labelled/ragtruth_summary.jsonl.zst"), threads=0) as lines:
        answers = [json.loads(line)["answer"] for line in lines]
    sentences = [s for answer in answers for s in split_sentences(answer) if s.endswith(".")]
    kept = sum(len("".join(split_claims(sentence))) for sentence in sentences)
    assert kept / len("".join(sentences)) > 0.995


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(alphabet="aB1 .!?。\n\"'"))
def test_sentences_lose_nothing_but_space(text):
    assert "".join("".join(split_sentences(text)).split()) == "".join(text.split())


@settings(derandomize=True, database=None, deadline=None)
@given(st.text() | st.text(alphabet="ab1 .|-*#`[]()\n:"))
def test_every_claim_has_a_word(text):
    assert all(any(map(str.isalnum, claim)) for claim in split_claims(text))
