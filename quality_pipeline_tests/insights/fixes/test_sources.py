import random

import pytest

from quality_pipeline.insights.sources import harmful_sources
from quality_pipeline_tests.insights.fixes.frames import background, frame, some


def harmful(rows):
    return harmful_sources(frame(background(sources=["help.md"]) + rows))["source"].to_list()


@pytest.mark.parametrize(
    ("cause", "problem", "expected"),
    [
        ("generation", "ungrounded", ["a.md"]),
        ("unclear", "rated_down", ["a.md"]),
        ("retrieval", "ungrounded", []),
        ("generation", "refused", []),
        ("tool", "ungrounded", []),
        ("provider", "failed", []),
    ],
)
def test_only_bad_answers_count_against_a_document(cause, problem, expected):
    assert harmful(some(30, 1, cause, problem=problem, sources=["a.md"])) == expected


def test_a_fallback_is_not_blamed_for_the_turns_whose_cause_is_unclear():
    rows = some(40, 1, "retrieval", sources=["a.md"]) + some(15, 1, "unclear", sources=["a.md"])
    assert harmful(rows) == []


def test_a_document_is_not_blamed_for_its_company():
    together = some(4000, 1, "generation", sources=["a.md", "z.md"])
    assert harmful(together + some(40, 1, sources=["a.md"]) + some(20_000)) == ["z.md"]


def test_of_two_that_always_come_together_the_contradicted_one_is_blamed():
    rows = some(30, 1, "generation", sources=["a.md", "z.md"], contradicted_sources=["z.md"])
    assert harmful(rows) == ["z.md"]


def test_two_harmful_documents_are_both_named():
    rows = some(20, 1, "generation", sources=["a.md"]) + some(30, 2, "unclear", sources=["b.md"])
    assert harmful(rows) == ["b.md", "a.md"]


def test_among_many_documents_none_is_harmful_by_luck():
    draw, names = random.Random(0), [f"{n}.md" for n in range(300)]
    causes = (["generation"] + [None] * 4) * 400
    assert harmful_sources(
        frame([some(1, 1, c, sources=draw.sample(names, 3))[0] for c in causes])
    ).is_empty()
