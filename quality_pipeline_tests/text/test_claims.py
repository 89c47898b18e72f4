import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quality_pipeline.text.claims import split_claims
from quality_pipeline.text.sentences import split_sentences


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
    ],
)
def test_some_answers_assert_nothing(answer):
    assert split_claims(answer) == []


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(alphabet="aB1 .!?。\n\"'"))
def test_sentences_lose_nothing_but_space(text):
    assert "".join("".join(split_sentences(text)).split()) == "".join(text.split())


@settings(derandomize=True, database=None, deadline=None)
@given(st.text() | st.text(alphabet="ab1 .|-*#`[]()\n:"))
def test_every_claim_has_a_word(text):
    assert all(any(map(str.isalnum, claim)) for claim in split_claims(text))
