import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from xopen import xopen

from quality_pipeline.text.claim_offsets import claim_offsets
from quality_pipeline.text.claims import split_claims
from quality_pipeline.text.markup import mask_markup
from quality_pipeline_tests.support import shared


def marked(answer):
    spans = claim_offsets(answer, split_claims(answer))
    return [span and answer[span[0] : span[1]] for span in spans]


@pytest.mark.parametrize(
    "annotated",
    [
        "| Shipping | Price |\n|---|---|\n| <<Standard | $5>> |\n| <<Express | $40>> |\n\n"
        "<<Every order comes with a free tent.>> <<Prices drop by 50% on Sundays.>>",
        "| Plan | Note |\n|--|--|\n| <<Plan | It is free.>> <<Note the limit.>> |",
        "## Returns are free\n\n<<Returns are free>>",
        "## Returns\n\nHi! <<Returns are **free** for [members](https://a.test/for) [1].>> Bye.",
        "Is it true that shipping is free? <<shipping is free>>",
        "```\nWe open at nine.\n```\n<<We open at nine.>>\r\n<<We open at nine.>>",
        "Sorry for the wait, <<your refund was sent today.>> <<It is $5,>> anything else?",
        "Do this: 1. <<Wash it.>> 2. <<Dry it.>>\n- <<**$5** is the fee (source: fees 2).>>",
        "I don't know the fee, but <<delivery takes two days.>>",
        "你好！<<我们九点开门。>><<周日休息。>>",
    ],
)
def test_each_claim_is_where_it_was_said(annotated):
    answer = re.sub("<<|>>", "", annotated)
    marks = enumerate(re.finditer("<<(.*?)>>", annotated))
    expected = [(mark.start() - 4 * n, mark.end() - 4 * (n + 1)) for n, mark in marks]
    assert claim_offsets(answer, split_claims(answer)) == expected, marked(answer)


def test_a_claim_that_the_answer_does_not_make_is_not_marked():
    claims = ["We open.", "We open at nine."]
    assert claim_offsets("We open at nine.", claims) == [None, (0, 16)]


@given(
    st.lists(
        st.sampled_from([*"ab1 .|-\n\r*#[]()`?", "We open at nine. ", "|--|\n", "[1]", ", but "])
    ).map("".join)
)
def test_places_are_in_order_and_never_overlap(answer):
    ends = [end for span in claim_offsets(answer, split_claims(answer)) if span for end in span]
    assert [0, *ends, len(answer)] == sorted([0, *ends, len(answer)])


@pytest.mark.parametrize("name", ["chat/mtrag_un", "labelled/ragtruth_qa"])
def test_a_mark_on_a_real_answer_holds_its_claim_and_no_other(name):
    def letters(text):
        return "".join(filter(str.isalnum, mask_markup(f"_{text}", " ")))

    with xopen(shared(f"data/{name}.jsonl.zst"), encoding="utf-8", threads=0) as lines:
        answers = [json.loads(line)["answer"] for line in lines]
    pairs = [pair for a in answers for pair in zip(split_claims(a), marked(a), strict=True)]
    assert len(pairs) > 500
    # A table's row gains its columns' names, and a few claims lose a clause.
    inexact = [(claim, mark) for claim, mark in pairs if letters(mark) != letters(claim)]
    assert [pair for pair in inexact if "|" not in pair[1] and ", but " not in pair[0]] == []
