from typing import get_args

import pytest

from quality_pipeline.records import Cause
from quality_pipeline.reports.advice import next_step, title
from quality_pipeline.reports.replies import candidates
from quality_pipeline_tests.insights.fixes.frames import frame, some

LINE = {"kind": "topic", "topic": "gifts", "is_gap": False, "answered_by": None, "source": None}


@pytest.mark.parametrize("words", [title, next_step])
def test_each_cause_reads_differently(words):
    assert len({words(LINE | {"cause": cause}) for cause in get_args(Cause)}) == 5


@pytest.mark.parametrize(
    "fields",
    [{"cause": "retrieval", "answered_by": "a.md"}, {"cause": "generation", "source": "a.md"}],
)
def test_a_document_is_named_in_the_title_and_the_next_step(fields):
    assert "a.md" in title(LINE | fields)
    assert "a.md" in next_step(LINE | fields)


def test_a_gap_with_a_harmful_document_has_both_steps():
    step = next_step(LINE | {"cause": "retrieval", "is_gap": True, "source": "a.md"})
    assert step.startswith("Write a document")
    assert "a.md" in step


def test_examples_show_the_lines_document_and_cause_first():
    rows = (
        some(60, 1, "tool") + some(2, 1, "generation") + some(1, 1, "generation", sources=["a.md"])
    )
    first = candidates(frame(rows), "generation", "a.md").head(3)
    assert first["cause"].to_list() == ["generation"] * 3
    assert first["sources"].to_list() == [["a.md"], [], []]
