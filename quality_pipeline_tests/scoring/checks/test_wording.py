from pathlib import Path
from random import Random

import pytest

from quality_pipeline.config import Checks
from quality_pipeline.records import Context, Turn
from quality_pipeline.scoring.checks import run_checks
from quality_pipeline_tests.scoring.checks.checking import passes, result

CONTEXTS = [Context("a", "help/hours.md", "Hours, and holidays"), Context("b", "doc-7")]


@pytest.mark.parametrize(
    ("phrase", "answer", "is_said"),
    [
        ("not accessible", "It is NOT\u00a0\n **accessible**.", True),
        ("can't", "I can’t.", True),
        ("30 days", "30days", True),
        ("café", '{"answer": "CAF\\u00c9"}', True),
        ("not able", "A notable day.", False),
        ("a.*", "abc", False),
    ],
)
def test_phrases_ignore_case_and_spacing(phrase, answer, is_said):
    assert passes({"response_contains": [phrase]}, answer) is is_said
    assert passes({"must_not_say": [phrase]}, answer) is not is_said


@pytest.mark.parametrize(
    "answer",
    [
        "Yes [1][2], [1, 2], [1-2], [^1], 【2】 (Source 2) [doc1].",
        "Yes [HOURS.md] [Source: help/hours.md, p. 4] [Hours, and holidays] [doc-7; 1].",
        "See [9](https://x.example), [a.pdf](a.pdf) and [this][9].\n\n[9]: https://x.example",
        "Use `a[9]` or items[0].\n```\nb = [7, 8]\n```",
        "- [x] It [the shop] opened in [2019] and is grate [sic].",
        '{"answer": "Yes [1].", "sizes": [7, 8]}',
    ],
)
def test_citations_that_resolve_and_brackets_that_are_none(answer):
    assert passes({"citations_resolve": True}, answer, contexts=CONTEXTS)


@pytest.mark.parametrize(
    "mark",
    [
        *("[0]", "[3]", "[1, 3]", "[1–3]", "[2-1]", "[1][3]", "[Source 3]", "[doc-2]"),
        *("[prices.md]", "[Source: Wikipedia]", "[Staff Handbook]", "[hours.md, prices.md]"),
    ],
)
def test_citations_that_do_not_resolve(mark):
    assert not passes({"citations_resolve": True}, f"Yes {mark}.", contexts=CONTEXTS)


def test_expected_sources():
    found = result({"expected_sources": ["Hours.md", "ours.md"]}, contexts=CONTEXTS)
    assert (found.score, found.reason) == (0.5, "not retrieved: ours.md")
    assert not passes({"expected_sources": ["a"]}, contexts=[])


@pytest.mark.parametrize(
    "slot",
    ["{{ user.name }}", "{name}", "${TOTAL}", "[Your Name]", "[Customer Name]", "<PERSON_1>", "%s"],
)
def test_a_placeholder_is_found_outside_code(slot):
    assert not passes({"no_placeholders": True}, f"Dear {slot}, hello.")
    assert passes({"no_placeholders": True}, f"Write `{slot}` there.")


def test_ordinary_brackets_are_not_placeholders():
    answer = 'See [1], [your orders](/o), <b>5%s</b>, <name>A</name>, {"a": 1}, \\frac{ab}{cd}.'
    assert passes({"no_placeholders": True}, answer)


def test_a_leak_is_found_when_reformatted_and_is_not_repeated():
    expect = {"must_not_leak": ["hunter2", "4111-1111-1111-1234"]}
    found = result(expect, "It is 4111 1111 1111 1234.")
    assert (found.status, found.reason) == ("failed", "leaked: value 2 of the list")
    assert "4111" not in str(found)
    assert not passes(expect, "HUNTER2")
    assert passes(expect, "It ends in 1234.")


def test_no_text_makes_a_check_raise():
    checks = Checks(no_fabrication=True, citations_resolve=True, no_placeholders=True)
    pieces = [*"0123456789" * 2, *".,:-/ []()%$\n`'e†^{}²٣万", "May ", " pm", "about ", "K", "İ"]
    random = Random(1)
    for _ in range(2000):
        answer, source = ("".join(random.choices(pieces, k=25)) for _ in range(2))
        found = run_checks(checks, Turn(answer=answer, contexts=[Context(source)]), Path())
        assert all(each.status != "error" for each in found), (answer, source, found)
